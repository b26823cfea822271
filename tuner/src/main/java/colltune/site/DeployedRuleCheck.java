package colltune.site;

import static java.util.stream.Collectors.toMap;

import colltune.decide.Audit;
import colltune.decide.Baseline;
import colltune.decide.EvidenceCache;
import colltune.decide.Lineup;
import colltune.decide.Scope;
import colltune.decide.SetPlan;
import colltune.execute.Executor;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import colltune.stats.Budgets;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.tune.Communicators;
import colltune.tune.Settings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The nightly check that the deployed rules still hold, and its result. Every night makes this check before it tunes
 * anything. The check times every deployed rule against the default. In the series that are not yet due to be tuned, it
 * also times the default at all message sizes.
 *
 * <p>The rules that lose are then withdrawn, and their collectives become due. The default's times go into the history,
 * where they show drift, which also makes a collective due.
 *
 * @param baseline the default's times in the series that are not yet due, in microseconds, by series and message size
 * @param speedup the top-level set's mean speed-up over the default in the same series. A night that tunes nothing
 *     reports this speed-up
 * @param allTimed whether the budget was enough to time every rule. If not, no new layout gets the deployed rules
 *     tonight
 * @param losing the rules that no longer hold, of the current release and of any candidate
 */
record DeployedRuleCheck(
        Map<String, Map<Long, Double>> baseline, double speedup, boolean allTimed, List<Audit.Finding> losing) {

    /**
     * Times every rule of every set, in the communicators that the set's jobs have. The candidate's rules are timed
     * too, if the candidate has the transport of the current release.
     */
    static DeployedRuleCheck run(
            Testbed withoutTransport,
            Settings settings,
            List<Shape> jobs,
            ReleaseSets sets,
            Optional<ReleaseSets> candidate,
            TuningQueue queue,
            long seed,
            Progress progress) {
        Testbed testbed = withoutTransport.with(sets.top().transport());
        Executor executor = testbed.executor();
        Set<Series> earlier = queue.past().measured();
        Communicators communicators = Communicators.of(testbed, settings, jobs, earlier);
        Conditions conditions = communicators.conditions(executor::fits);
        Scope scope = new Scope(conditions, communicators::of, true, earlier);
        Lineup lineup = new Lineup(conditions, seed);
        EvidenceCache cache = new EvidenceCache(executor.journal());
        Audit audit = new Audit(lineup, cache, "watch", Thresholds.FEW_LAUNCHES);
        Stream.concat(Stream.of(sets), candidate.filter(sets::hasTheTransportOf).stream())
                .flatMap(release -> release.all().entrySet().stream())
                .distinct()
                .forEach(set -> {
                    SetPlan plan = communicators.plan(set.getKey());
                    RuleTable table = set.getValue().table();
                    audit.add(set.getKey(), table, scope.watched(plan, table.steered()), plan::uses);
                });

        // The other series are due to be tuned, and the tuning run times their default anyway.
        List<Series> sampled = queue.settled();
        RuleTable top = sets.top().table();
        Baseline baseline = new Baseline(lineup, cache, top, sampled);
        double share = sampled.equals(queue.wanted()) ? Budgets.NIGHT_TUNED : Budgets.LOOKING;
        boolean allTimed = rounds(testbed, progress).runAndStay(List.of(audit, baseline), share * settings.budget());
        executor.endLaunch();
        Grid grid = settings.grid();
        Estimate gain = audit.gains()
                .mean(
                        top,
                        RuleTable.EMPTY,
                        sampled.stream().collect(toMap(series -> series, series -> grid.of(series.collective()))));

        return new DeployedRuleCheck(
                Drift.baseline(baseline.allTimes(), grid),
                Texts.rounded(gain.speedup()),
                allTimed,
                losingAgain(audit, testbed, Budgets.LOOKING / 2 * settings.budget(), progress));
    }

    /**
     * Times the rules that lost in the first audit again, in fresh launches, and returns the rules that keep losing. A
     * rule must lose {@link Thresholds#LOOKS_TO_WITHDRAW} times in all. If the time runs out before a repeat ends, the
     * rules that lost before the repeat still count as losing.
     */
    private static List<Audit.Finding> losingAgain(Audit first, Testbed testbed, double seconds, Progress progress) {
        double deadline = testbed.executor().now() + seconds;
        Audit last = first;
        for (int left = Thresholds.LOOKS_TO_WITHDRAW - 1; left > 0; left--) {
            Audit again = last.again("look-" + left);
            double now = testbed.executor().now();
            last = rounds(testbed, progress).run(again, now + (deadline - now) / left) ? again : last;
        }
        return last.losing();
    }

    private static Rounds rounds(Testbed testbed, Progress progress) {
        return new Rounds(testbed, progress, "checking the deployed rules on");
    }
}
