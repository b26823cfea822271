package colltune.site;

import static java.util.stream.Collectors.toCollection;

import colltune.algorithms.Collective;
import colltune.decide.Duel;
import colltune.decide.Selection;
import colltune.decide.SetPlan;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.StagingArea;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import colltune.tune.Session;
import colltune.tune.Sets;
import colltune.tune.Settings;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Decides whether the sets of a night's run become the next release, and words the reason for the history and the log.
 * The run started from the deployed sets and judged each change against them, so its sets are normally taken as they
 * are. Only if the run chose other transport settings must its top-level set still beat the deployed top-level set, in
 * further launches. This class publishes nothing: the night makes the promoted sets current, or the candidate.
 *
 * @param settings the settings of the run
 * @param deployed the sets that the run had to beat: the candidate's if one waits, and else the current release's
 * @param incumbent the name of the deployed sets in messages, such as "release 00007" or "the default"
 * @param rolledBack what the last rollbacks took away
 */
record Promotion(
        Settings settings,
        Session.Outcome run,
        ReleaseSets deployed,
        String incumbent,
        List<RolledBackRules> rolledBack) {
    /**
     * Whether to publish new sets, and why.
     *
     * @param promoted the sets to publish; empty if the deployed sets stay
     * @param removed in words, the deployed rules that are dropped although the run has not judged them
     * @param inDoubt the collectives with a new rule that looks worth a change but got no verdict. Another night may
     *     settle it
     * @param cutShort the rank counts that there was no time to tune and judge to the end
     */
    record Decision(
            Optional<ReleaseSets> promoted,
            List<String> removed,
            String reason,
            Set<Collective> inDoubt,
            Set<Integer> cutShort) {
        Decision promoting(ReleaseSets sets, String why) {
            return new Decision(Optional.of(sets), removed, why, inDoubt, cutShort);
        }

        static Decision keep(String reason, Set<Integer> cutShort) {
            return new Decision(Optional.empty(), List.of(), reason, Set.of(), cutShort);
        }
    }

    /**
     * Decides on a run that has the deployed transport settings. The run is promoted if it has changed any set.
     *
     * @param allTimed whether the night has timed all deployed rules
     */
    Decision withTheSameTransport(ServedLayouts layouts, boolean allTimed) {
        Sets tonight = run.sets();
        List<String> changed = tonight.plans().stream()
                .map(SetPlan::folder)
                .filter(folder ->
                        !tonight.table(folder).equals(deployed.get(folder).table()))
                .toList();
        List<String> reasons = Arrays.stream(Collective.values())
                .flatMap(collective -> reason(collective, changed).stream())
                .toList();
        return new Decision(
                changed.isEmpty() ? Optional.empty() : Optional.of(layouts.promoted(tonight, changed, allTimed)),
                List.of(),
                // Only a run that has finished can show that there is nothing to gain.
                reasons.isEmpty() && run.unfinished().isEmpty()
                        ? "tonight's rules showed no difference from " + incumbent
                        : String.join("; ", reasons),
                tonight.outcome().decisions().stream()
                        .filter(Promotion::isInDoubt)
                        .map(each -> each.rule().collective())
                        .collect(toCollection(TreeSet::new)),
                run.unfinished());
    }

    /** Whether a rule got no verdict although it seems to gain {@link Thresholds#WORTH_A_CHANGE} or more. */
    private static boolean isInDoubt(Selection.Decision decision) {
        return decision.verdict() == Verdict.UNKNOWN && decision.gain().value() < -Thresholds.WORTH_A_CHANGE;
    }

    /**
     * Explains the decision for one collective. If its rules changed, this gives the largest gain. Otherwise it says
     * what kept new rules out: a rollback, or a gain that stayed in doubt. Empty if there is nothing to say.
     */
    private Optional<String> reason(Collective collective, List<String> changed) {
        String rules = "tonight's " + collective + " rules ";
        // A layout that gains nothing from a separate set gets no folder, so the message must not name one.
        Set<String> written = deployed.with(run.sets()).all().keySet();
        List<String> sets = changed.stream()
                .filter(written::contains)
                .filter(folder -> deployed.differs(folder, run.sets().table(folder), collective))
                .toList();
        if (!sets.isEmpty()) {
            return Optional.of(rules + "in " + Removals.names(sets) + " "
                    + largestGain(collective, Selection.Decision::kept).orElse("follow those that they depend on"));
        }
        return rolledBack.stream()
                .filter(earlier -> settings.collectives().contains(collective) && earlier.steers(collective))
                .map(earlier -> rules + "are no better than release " + earlier.release() + ", which was rolled back")
                .findFirst()
                .or(
                        () -> largestGain(collective, Promotion::isInDoubt)
                                .map(
                                        gain -> rules + gain
                                                + ", which the launches left in doubt: keep other work off the hosts and their network"));
    }

    private Optional<String> largestGain(Collective collective, Predicate<Selection.Decision> among) {
        return run.sets().outcome().decisions().stream()
                .filter(each -> each.rule().collective() == collective && among.test(each))
                .min(Comparator.comparingDouble(each -> each.gain().value()))
                .map(each -> "are " + asFast(each.gain()) + " where they differ most, on "
                        + each.series().orElseThrow().shape());
    }

    private String asFast(Estimate gain) {
        return Texts.factor(gain.speedup(), gain.speedupLow(), gain.speedupHigh()) + " as fast as " + incumbent;
    }

    /**
     * Decides on a run that has other transport settings than the deployed sets. A transport affects all collectives
     * and cannot be switched within a launch, so the two top-level sets are compared as wholes, in alternating
     * launches.
     */
    Decision withAnotherTransport(Testbed testbed, StagingArea staging, double deadline, Progress progress) {
        Sets tonight = run.sets();
        for (RolledBackRules earlier : rolledBack) {
            if (earlier.transport().equals(Optional.of(tonight.top().transport()))) {
                return Decision.keep(
                        "tonight's set has the transport of release " + earlier.release() + ", which was rolled back",
                        run.unfinished());
            }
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
                staging.stage(tonight.top()),
                staging.stage(deployed.top()),
                points,
                List.of());
        boolean finished = new Rounds(testbed, progress, "comparing with the release on").run(duel, deadline);
        Set<Integer> cutShort = finished ? run.unfinished() : settings.rankCounts();
        Duel.Outcome outcome = duel.outcome();
        String reason = "with its other transport settings, tonight's set is " + asFast(outcome.gain())
                + outcome.worst()
                        .filter(_ -> outcome.verdict().showsHarm())
                        .map(worst -> ", and loses at " + worst.point())
                        .orElse("");
        if (!outcome.isWorthAChange()) {
            return Decision.keep(reason, cutShort);
        }
        // No old rule is carried over to another transport. The rules that tonight did not tune again are reported as
        // removed.
        ReleaseSets next = deployed.resetTo(tonight.top()).with(tonight).alsoFor(tonight.audiences());
        Removals removals = new Removals();
        deployed.all().forEach((folder, set) -> {
            RuleTable gone = set.table().except(next.get(folder).table());
            removals.add(
                    folder,
                    gone.except(gone.part(settings.collectives(), settings.rankCounts())),
                    "it was measured with other transport settings than the new rules");
        });
        return new Decision(Optional.of(next), removals.describe(), reason, Set.of(), cutShort);
    }
}
