package colltune.site;

import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.decide.Experiment;
import colltune.execute.Rounds;
import colltune.execute.Proof;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Phase;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import colltune.tune.Sets;
import colltune.tune.Settings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides which of a night's rules replace the deployed ones: each set and each collective by itself. It changes nothing. */
final class Promotion {

    /**
     * The outcome.
     *
     * @param promoted the sets to publish, if any of tonight's rules are taken, and the rules that went for them
     * @param unsettled the collectives that another night may settle
     * @param hurried whether the time ran out before all rules were judged
     */
    record Decision(Optional<Merge.Result> promoted, String reason, Set<Collective> unsettled, boolean hurried) {}

    private record Part(String folder, Collective collective) {}

    private final Site site;
    private final Testbed testbed;
    private final Settings settings;
    private final Map<String, String> identity;
    private final Sets sets;
    private final ReleaseSets tonight;
    private final Conditions conditions;
    private final Journal journal = new Journal();
    private final Set<Collective> unsettled = new TreeSet<>();
    private final List<String> reasons = new ArrayList<>();
    private boolean hurried;

    Promotion(Site site, Testbed testbed, Settings settings, Map<String, String> identity, Sets sets) {
        this.site = site;
        this.testbed = testbed;
        this.settings = settings;
        this.identity = identity;
        this.sets = sets;
        tonight = new ReleaseSets(sets.top(), sets.optIn());
        conditions = testbed.conditions(
                        settings.grid(),
                        sets.fit().profiles().stream()
                                .map(profile -> profile.series().shape())
                                .distinct()
                                .sorted()
                                .toList())
                .withRealSizeUpTo(sets.realSizeUpTo());
    }

    /** {@code earlier} are the series that were measured for the deployed rules. Only a run that {@code finished} can show that there is nothing to gain. */
    Decision decide(ReleaseSets deployed, Set<Series> earlier, boolean finished, double deadline, Progress progress)
            throws IOException {
        String against = deployed.isEmpty() ? "the default" : "release " + site.currentId();
        Map<String, ReleaseSets> rejected = new Rejections(site, identity).over(deployed);
        BiPredicate<String, Collective> taken;
        boolean any;
        if (deployed.top().transport().equals(sets.top().transport())) {
            Set<Part> better = betterParts(deployed, against, rejected, deadline, progress);
            taken = (folder, collective) -> better.contains(new Part(folder, collective));
            any = !better.isEmpty();
        } else {
            taken = (_, _) -> true;
            any = transportWins(deployed.top(), against, rejected, deadline, progress);
        }
        return new Decision(
                any ? Optional.of(merge(deployed, earlier, taken)) : Optional.empty(),
                reasons.isEmpty() && finished && !hurried
                        ? "tonight's rules showed no difference from " + against
                        : String.join("; ", reasons),
                unsettled,
                hurried);
    }

    private Contest.Match match(String folder, ReleaseSets other) {
        return new Contest.Match(
                tonight.get(folder).table(),
                other.get(folder).table(),
                conditions.shapes().stream()
                        .filter(shape -> folder.equals(ReleaseSets.TOP)
                                || Sets.serves(folder, shape)
                                || sets.steps().contains(shape))
                        .toList());
    }

    private Set<Part> betterParts(
            ReleaseSets deployed,
            String against,
            Map<String, ReleaseSets> rejected,
            double deadline,
            Progress progress) {
        Set<Contest.Match> matches = new LinkedHashSet<>();
        // A night with one layout has no folder for it, but a deployed one would hide its top-level rules from those
        // jobs.
        Set<String> folders = new TreeSet<>(tonight.all().keySet());
        deployed.optIn().keySet().stream()
                .filter(folder -> settings.shapes().stream().anyMatch(shape -> Sets.serves(folder, shape)))
                .forEach(folders::add);
        folders.forEach(folder -> Stream.concat(Stream.of(deployed), rejected.values().stream())
                .forEach(other -> matches.add(match(folder, other))));
        List<Phase> phases = Phase.of(settings.collectives(), conditions.shapes(), conditions.han());
        List<Contest> contests = new ArrayList<>();
        for (Phase phase : phases) {
            Contest contest = new Contest(
                    conditions, phase, site.staging().stage(phase.below(sets.top(), testbed.platform())), matches);
            double now = testbed.executor().now();
            run(
                    testbed.with(sets.top().transport()),
                    contest,
                    now + (deadline - now) / (phases.size() - contests.size()),
                    progress);
            contests.add(contest);
        }
        Set<Part> better = new HashSet<>();
        for (Collective collective : settings.collectives()) {
            Map<String, List<String>> said = new LinkedHashMap<>();
            for (String folder : folders) {
                Function<ReleaseSets, Stream<Contest.Score>> scores = other -> contests.stream()
                        .flatMap(contest -> contest.scores(journal, match(folder, other)).stream())
                        .filter(score ->
                                score.series().collective() == collective && score.outcome() != Contest.Outcome.ALIKE);
                Function<ReleaseSets, Optional<Contest.Score>> deciding = other -> scores.apply(other)
                        .min(Comparator.comparing((Contest.Score score) -> score.outcome() != Contest.Outcome.WORSE)
                                .thenComparing(score -> score.outcome() != Contest.Outcome.BETTER)
                                .thenComparingDouble(score -> score.gain().value()));
                deciding.apply(deployed).ifPresent(score -> {
                    // A rolled-back release speaks only for what it changed.
                    Optional<String> again = rejected.entrySet().stream()
                            .filter(release -> !release.getValue()
                                            .get(folder)
                                            .table()
                                            .only(Set.of(collective))
                                            .equals(deployed.get(folder).table().only(Set.of(collective)))
                                    && deciding.apply(release.getValue())
                                            .filter(other -> other.outcome() == Contest.Outcome.BETTER)
                                            .isEmpty())
                            .map(Map.Entry::getKey)
                            .findFirst();
                    if (score.outcome() != Contest.Outcome.BETTER
                            && scores.apply(deployed).anyMatch(each -> each.outcome() != Contest.Outcome.WORSE)) {
                        unsettled.add(collective);
                    }
                    if (score.outcome() == Contest.Outcome.BETTER && again.isEmpty()) {
                        better.add(new Part(folder, collective));
                    }
                    said.computeIfAbsent(
                                    again.map(id -> "no better than release " + id + ", which was rolled back")
                                            .orElseGet(() -> describe(score, against)),
                                    _ -> new ArrayList<>())
                            .add(Removals.name(folder));
                });
            }
            said.forEach((text, names) ->
                    reasons.add("tonight's " + collective + " rules in " + Texts.list(names) + " are " + text));
        }
        return better;
    }

    private static String describe(Contest.Score score, String against) {
        Estimate gain = score.gain();
        return Texts.factor(gain.speedup(), gain.speedupLow(), gain.speedupHigh()) + " as fast as " + against
                + " where they differ on " + score.series().shape()
                + (score.outcome() == Contest.Outcome.OPEN
                        ? ", which the launches left in doubt: keep other work off the hosts and their network"
                        : score.outcome() == Contest.Outcome.WORSE ? ", so they are not taken" : "");
    }

    /** A transport serves all collectives and cannot be forced, so the two whole sets take turns. */
    private boolean transportWins(
            Deployment deployed,
            String against,
            Map<String, ReleaseSets> rejected,
            double deadline,
            Progress progress) {
        Optional<String> again = rejected.entrySet().stream()
                .filter(release ->
                        release.getValue().top().transport().equals(sets.top().transport()))
                .map(Map.Entry::getKey)
                .findFirst();
        if (again.isPresent()) {
            reasons.add("tonight's set has the transport of release " + again.get() + ", which was rolled back");
            return false;
        }
        PairedComparison comparison = new PairedComparison(
                        "transport", conditions, testbed.base(), site.staging().stage(sets.top()))
                .against(site.staging().stage(deployed));
        List<Point> points = settings.collectives().stream()
                .flatMap(collective -> settings.shapes().stream()
                        .flatMap(shape -> settings.grid().sizes(new Series(collective, shape)).stream()
                                .map(size -> Point.of(new Series(collective, shape), Style.PLAIN, size))))
                .toList();
        run(testbed, comparison.deciding(points, List.of()), deadline, progress);
        Estimate gain = comparison.mean(journal, points);
        Optional<Point> loss = points.stream()
                .filter(point -> Set.of(Verdict.LOSES, Verdict.BROKEN).contains(comparison.judge(journal, point)))
                .findFirst();
        reasons.add("with its other transport settings, tonight's set is "
                + Texts.factor(gain.speedup(), gain.speedupLow(), gain.speedupHigh()) + " as fast as " + against
                + loss.map(point -> ", and loses at " + point).orElse(""));
        return loss.isEmpty() && Verdict.of(gain) == Verdict.WINS && gain.value() < -Thresholds.WORTH_A_CHANGE;
    }

    private void run(Testbed under, Experiment experiment, double deadline, Progress progress) {
        hurried |= !new Rounds(under, journal).run(experiment, deadline, progress, "comparing with the release on");
    }

    private Merge.Result merge(ReleaseSets deployed, Set<Series> earlier, BiPredicate<String, Collective> taken) {
        // What the run measured, which a short budget makes less than it was asked to.
        List<Merge.Range> judged = sets.fit().profiles().stream()
                .filter(profile -> !profile.sizes().isEmpty()
                        && testbed.executor().fits(profile.series().shape()))
                .flatMap(profile -> sets.fit().demand().bands(profile.series()).steps().stream()
                        .filter(Steps.Step::value)
                        .map(band -> new Merge.Range(
                                profile.series(),
                                Math.max(band.from(), profile.sizes().getFirst()),
                                Math.min(band.to(), profile.sizes().getLast() + 1))))
                .filter(range -> range.from() < range.to())
                .toList();
        ReleaseSets before = deployed.isEmpty()
                ? new ReleaseSets(deployed.top(), deployed.optIn())
                : UntimedLayouts.setAside(
                        deployed,
                        earlier.stream().map(Series::shape).toList(),
                        settings.shapes(),
                        folder -> settings.collectives().stream().anyMatch(each -> taken.test(folder, each)));
        Merge.Result merged = Merge.promote(
                before,
                tonight,
                judged,
                earlier,
                sets.coverage().entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, own -> own.getValue().predicted())),
                taken);
        Deployment top = merged.sets().top();
        if (!top.equals(sets.top()) && !top.equals(deployed.top())) {
            var _ = new Proof(testbed.with(top.transport()), settings.grid(), site.staging())
                    .prove(List.of(new Proof.Subject(
                            top,
                            site.staging().stage(top),
                            settings.shapes(),
                            settings.collectives().stream()
                                    .filter(each -> top.site().keepsOrder(each, top.target()))
                                    .toList())));
        }
        return new Merge.Result(
                merged.sets()
                        .alsoFor(before.audiences())
                        .alsoFor(sets.audiences())
                        .alsoFor(Sets.audiences(
                                deployed.optIn().keySet().stream()
                                        .filter(folder -> settings.collectives().stream()
                                                .anyMatch(each -> taken.test(folder, each)))
                                        .toList(),
                                settings.shapes(),
                                conditions.perHost())),
                merged.removed());
    }
}
