package colltune.site;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Collective;
import colltune.decide.Duel;
import colltune.decide.Selection;
import colltune.decide.SetPlan;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import colltune.tune.Sets;
import colltune.tune.Settings;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Makes the next release from a night's run. The run has started from the deployed sets and has judged each change against them, so
 * its sets are taken as they are. Only a set with another transport has yet to beat the deployed one.
 */
final class Promotion {
    /**
     * The outcome.
     *
     * @param promoted the sets to publish, if they differ from the deployed ones
     * @param removed the deployed rules that go although the run has not judged them
     * @param unsettled the collectives that another night may settle
     * @param hurried whether the time ran out before the transport was judged
     */
    record Decision(
            Optional<ReleaseSets> promoted,
            List<String> removed,
            String reason,
            Set<Collective> unsettled,
            boolean hurried) {}

    private final Site site;
    private final Testbed testbed;
    private final Settings settings;
    private final Sets tonight;
    private final ReleaseSets deployed;
    private final Map<String, ReleaseSets> rejected;
    private final String against;

    /** {@code rejected} are the releases that were rolled back, by name. */
    Promotion(
            Site site,
            Testbed testbed,
            Settings settings,
            Sets tonight,
            ReleaseSets deployed,
            Map<String, ReleaseSets> rejected)
            throws IOException {
        this.site = site;
        this.testbed = testbed;
        this.settings = settings;
        this.tonight = tonight;
        this.deployed = deployed;
        this.rejected = rejected;
        against = deployed.isEmpty() ? "the default" : "release " + site.currentId();
    }

    /** {@code earlier} are the layouts that were measured for the deployed rules. Only a run that {@code finished} can show that there is nothing to gain. Unless the deployed rules were {@code allTimed} tonight, no new layout gets them. */
    Decision decide(Collection<Shape> earlier, boolean allTimed, boolean finished, double deadline, Progress progress) {
        if (!deployed.top().transport().equals(tonight.top().transport())) {
            return withOtherTransport(deadline, progress);
        }
        List<String> changed = tonight.plans().stream()
                .filter(plan -> plan.isWritten()
                        && !tonight.table(plan.folder())
                                .equals(deployed.get(plan.folder()).table()))
                .map(SetPlan::folder)
                .toList();
        List<String> reasons = Arrays.stream(Collective.values())
                .flatMap(collective -> reason(collective, changed).stream())
                .toList();
        return new Decision(
                changed.isEmpty()
                        ? Optional.empty()
                        : Optional.of(over(
                                UntimedLayouts.setAside(deployed, earlier, settings.shapes(), changed::contains),
                                allTimed ? tonight.audiences() : inServedLayouts())),
                List.of(),
                reasons.isEmpty() && finished
                        ? "tonight's rules showed no difference from " + against
                        : String.join("; ", reasons),
                tonight.outcome().decisions().stream()
                        .filter(Promotion::isInDoubt)
                        .map(each -> each.rule().collective())
                        .collect(toCollection(TreeSet::new)),
                false);
    }

    private static boolean isInDoubt(Selection.Decision decision) {
        return decision.verdict() == Verdict.UNKNOWN && decision.gain().value() < -Thresholds.WORTH_A_CHANGE;
    }

    /** Tells of the change that gains most or, if there is none, of what kept one out. */
    private Optional<String> reason(Collective collective, List<String> changed) {
        List<String> folders = changed.stream()
                .filter(folder -> differ(tonight.table(folder), deployed.get(folder), collective))
                .toList();
        String rules = "tonight's " + collective + " rules ";
        Optional<String> gain = tonight.outcome().decisions().stream()
                .filter(each ->
                        each.rule().collective() == collective && (folders.isEmpty() ? isInDoubt(each) : each.kept()))
                .min(Comparator.comparingDouble(each -> each.gain().value()))
                .map(each -> "are "
                        + Texts.factor(
                                each.gain().speedup(),
                                each.gain().speedupLow(),
                                each.gain().speedupHigh()) + " as fast as " + against + " where they differ most, on "
                        + each.series().orElseThrow().shape());
        if (!folders.isEmpty()) {
            return Optional.of(rules + "in "
                    + Texts.list(folders.stream().map(Removals::name).toList()) + " "
                    + gain.orElse("follow those that they depend on"));
        }
        return rejected.entrySet().stream()
                .filter(_ -> settings.collectives().contains(collective))
                .filter(release -> release.getValue().all().entrySet().stream()
                        .anyMatch(set -> differ(set.getValue().table(), deployed.get(set.getKey()), collective)))
                .map(release -> rules + "are no better than release " + release.getKey() + ", which was rolled back")
                .findFirst()
                .or(() -> gain.map(text -> rules + text
                        + ", which the launches left in doubt: keep other work off the hosts and their network"));
    }

    private static boolean differ(RuleTable table, Deployment set, Collective collective) {
        return !table.only(Set.of(collective)).equals(set.table().only(Set.of(collective)));
    }

    /** Tonight's sets, and the earlier ones for other layouts. Job scripts may name a folder, so every folder stays. */
    private ReleaseSets over(ReleaseSets before, Map<String, Audience> audiences) {
        SortedMap<String, Deployment> optIn = new TreeMap<>(before.optIn());
        optIn.replaceAll((folder, set) ->
                tonight.outcome().tables().containsKey(folder) ? tonight.top().with(tonight.table(folder)) : set);
        optIn.putAll(tonight.optIn());
        return new ReleaseSets(tonight.top(), optIn, before.audiences()).alsoFor(audiences);
    }

    /** Tonight's jobs, as far as some job of the same layout gets the deployed rules already. */
    private Map<String, Audience> inServedLayouts() {
        List<Shape> jobs = tonight.fit().profiles().stream()
                .map(profile -> profile.series().shape())
                .filter(settings.shapes()::contains)
                .distinct()
                .toList();
        Set<Integer> served = jobs.stream()
                .filter(job -> deployed.audience(SetPlan.TOP)
                        .fits(testbed.layout(job).hosts(), testbed.layout(job).perHost()))
                .map(Shape::ppn)
                .collect(toSet());
        return Sets.audiences(
                tonight.audiences().keySet(),
                jobs.stream()
                        .filter(job -> deployed.isEmpty() || served.contains(job.ppn()))
                        .toList(),
                job -> testbed.layout(job).perHost());
    }

    /** A transport serves all collectives and cannot be forced, so the two whole sets take turns. */
    private Decision withOtherTransport(double deadline, Progress progress) {
        Optional<String> again = rejected.entrySet().stream()
                .filter(release -> release.getValue()
                        .top()
                        .transport()
                        .equals(tonight.top().transport()))
                .map(Map.Entry::getKey)
                .findFirst();
        if (again.isPresent()) {
            return new Decision(
                    Optional.empty(),
                    List.of(),
                    "tonight's set has the transport of release " + again.get() + ", which was rolled back",
                    Set.of(),
                    false);
        }
        Conditions conditions = testbed.conditions(settings.grid(), settings.collectives(), settings.shapes());
        List<Point> points = conditions.series().stream()
                .flatMap(series ->
                        settings.grid().sizes(series).stream().map(size -> Point.of(series, Style.PLAIN, size)))
                .toList();

        Duel duel = new Duel(
                conditions,
                testbed.executor().journal(),
                "transport",
                site.staging().stage(tonight.top()),
                site.staging().stage(deployed.top()),
                points,
                List.of());
        boolean hurried = !new Rounds(testbed, progress, "comparing with the release on").run(duel, deadline);
        Duel.Outcome outcome = duel.outcome();
        Estimate gain = outcome.gain();
        String reason = "with its other transport settings, tonight's set is "
                + Texts.factor(gain.speedup(), gain.speedupLow(), gain.speedupHigh()) + " as fast as " + against
                + outcome.worst()
                        .filter(_ -> outcome.verdict().showsHarm())
                        .map(worst -> ", and loses at " + worst.point())
                        .orElse("");
        if (!outcome.isWorthAChange()) {
            return new Decision(Optional.empty(), List.of(), reason, Set.of(), hurried);
        }
        ReleaseSets next = over(
                new ReleaseSets(deployed.top(), deployed.optIn()).map((_, _) -> tonight.top()), tonight.audiences());
        Removals removals = new Removals();
        deployed.all().forEach((folder, set) -> {
            RuleTable gone = set.table().except(next.get(folder).table());
            removals.add(
                    folder,
                    gone.except(gone.part(settings.collectives(), settings.rankCounts())),
                    "it was measured with other transport settings than the new rules");
        });
        return new Decision(Optional.of(next), removals.describe(), reason, Set.of(), hurried);
    }
}
