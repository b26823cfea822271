package colltune.site;

import static java.util.stream.Collectors.toMap;

import colltune.decide.Audit;
import colltune.decide.Baseline;
import colltune.decide.EvidenceCache;
import colltune.decide.Lineup;
import colltune.decide.Scope;
import colltune.decide.SetPlan;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.tune.Communicators;
import colltune.tune.Settings;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Times a site's deployed sets and a sample of the default, and finds the rules that no longer hold. */
final class Lookout {
    /**
     * What a look showed.
     *
     * @param speedup that of the top-level set, over all sizes of the sampled series
     * @param whole whether the time reached every rule
     */
    record View(Map<String, Map<Long, Double>> baseline, double speedup, boolean whole) {}

    private final Testbed testbed;
    private final ReleaseSets sets;
    private final Grid grid;
    private final Lineup lineup;
    private final EvidenceCache cache;
    private final Audit audit;

    /** Every rule of every set is watched in the communicators that the set's jobs have. {@code earlier} are the series of earlier nights. */
    Lookout(Testbed testbed, Settings settings, List<Shape> jobs, ReleaseSets sets, Set<Series> earlier, long seed) {
        this.testbed = testbed.with(sets.top().transport());
        this.sets = sets;
        grid = settings.grid();
        Communicators communicators = Communicators.of(testbed, settings, jobs, earlier);
        Conditions conditions = communicators.conditions(testbed.executor()::fits);
        Scope scope = new Scope(conditions, communicators::of, true, earlier);
        lineup = new Lineup(conditions, seed);
        cache = new EvidenceCache(testbed.executor().journal());
        audit = new Audit(lineup, cache, "watch", Thresholds.FEW_LAUNCHES);
        sets.all().forEach((folder, set) -> {
            SetPlan plan = communicators.plan(folder);
            audit.add(folder, set.table(), scope.watched(plan, set.table().steered()), plan::uses);
        });
    }

    View look(List<Series> sampled, double deadline, Progress progress) {
        RuleTable top = sets.top().table();
        Baseline baseline = new Baseline(lineup, cache, top, sampled);
        boolean whole = rounds(progress).runAndStay(List.of(audit, baseline), deadline);
        testbed.executor().endLaunch();
        Estimate gain = audit.gains()
                .mean(
                        top,
                        RuleTable.EMPTY,
                        sampled.stream().collect(toMap(series -> series, series -> grid.of(series.collective()))));
        return new View(Drift.baseline(baseline.profiles(), grid), Texts.rounded(gain.speedup()), whole);
    }

    /**
     * The rules that lost, and lose at the same sizes in two further looks. Among many points on a year of nights, some lose twice by
     * chance. A suspect that the time does not reach is not cleared.
     */
    List<Audit.Finding> losing(double deadline, Progress progress) {
        Audit last = audit;
        for (int left = 2; left > 0; left--) {
            Audit again = last.again("look-" + left);
            double now = testbed.executor().now();
            last = rounds(progress).run(again, now + (deadline - now) / left) ? again : last;
        }
        return last.losing();
    }

    private Rounds rounds(Progress progress) {
        return new Rounds(testbed, progress, "checking the deployed rules on");
    }
}
