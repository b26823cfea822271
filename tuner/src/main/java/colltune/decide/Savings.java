package colltune.decide;

import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Demand;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Program;
import colltune.model.Program.Use;
import colltune.model.Series;
import colltune.model.Style;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Term;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Predicts what a set saves profiled programs. It loads the set as a job would, and times it against the default at the
 * programs' own sizes and calling styles, in launches that decide nothing. A call's work is taken to shrink by the
 * measured ratio. Waiting does not shrink, and neither does what a call took beyond the default's measured time.
 */
public final class Savings implements Experiment {
    /** Seconds of a program's wall time, with the ends of their interval. */
    public record Saved(double seconds, double low, double high) {}

    private final Conditions conditions;
    private final PairedComparison comparison;
    private final EvidenceCache cache;
    private final Map<Use, Point> points = new LinkedHashMap<>();

    /** {@code loading} loads the set that has this table. */
    public Savings(Conditions conditions, McaSet base, McaSet loading, RuleTable table, List<Program> programs) {
        String purpose = "savings-" + Integer.toHexString(table.toString().hashCode());
        this.conditions = conditions;
        comparison = new PairedComparison(purpose, conditions, base, loading);
        cache = new EvidenceCache(purpose);
        Map<List<Object>, Point> shared = new HashMap<>();
        for (Use use : programs.stream()
                .flatMap(conditions.grid().demand()::covered)
                .sorted(Comparator.comparingDouble(Use::work).reversed())
                .toList()) {
            point(use)
                    .filter(point -> isSteered(table, point))
                    .ifPresent(point -> points.put(
                            use,
                            shared.computeIfAbsent(
                                    List.of(
                                            point.workload(),
                                            use.halfOctave(),
                                            table.lookup(conditions.call(point.series(), point.bytes()))),
                                    _ -> point)));
        }
    }

    /** In the layout that is nearest to its own, if its rank count was measured. */
    private Optional<Point> point(Use use) {
        long bytes = Demand.size(use, conditions.grid().type());
        return conditions.shapes().reversed().stream()
                .filter(shape -> shape.ranks() == use.ranks())
                .min(Comparator.comparingInt(shape ->
                        use.ppn() == 0 ? 0 : Math.abs(conditions.perHost().applyAsInt(shape) - use.ppn())))
                .map(shape -> new Series(use.collective(), shape))
                .map(series -> Point.of(
                        series,
                        conditions.styles(series, bytes).contains(use.style()) ? use.style() : Style.PLAIN,
                        bytes));
    }

    /** By a rule of its own, or by those of the calls that it may make. */
    private boolean isSteered(RuleTable table, Point point) {
        Series series = point.series();
        return !table.lookup(conditions.call(series, point.bytes())).isDefault()
                || series.collective().inner().stream()
                        .anyMatch(inner -> table.hasRules(inner, series.shape().ranks()))
                || (conditions.han().owns(series) && !table.layer(false).isEmpty());
    }

    @Override
    public int usualRounds() {
        return Thresholds.LEAST_LAUNCHES;
    }

    @Override
    public List<Request> next(Journal journal) {
        return comparison
                .timing(List.copyOf(points.values()), Thresholds.LEAST_LAUNCHES)
                .next(journal);
    }

    /** What was not timed counts as no gain. */
    public Saved of(Journal journal, Program program) {
        double saved = 0;
        List<Term> terms = new ArrayList<>();
        for (Use use : program.uses()) {
            Point point = points.get(use);
            if (point != null && comparison.launches(journal, point) > 0) {
                double usec = Math.exp(cache.of(journal, point.workload())
                        .orElseThrow()
                        .times(point.bytes(), Candidate.DEFAULT)
                        .median());
                double before = Math.min(use.work(), use.calls() * usec / 1e6);
                double after = before / comparison.mean(journal, List.of(point)).speedup();
                saved += before - after;
                // A small error in the logarithm changes the seconds by this many times as much.
                terms.addAll(comparison.terms(journal, point, after));
            }
        }
        Estimate spread = Estimate.of(terms);
        double reach = Estimate.quantile(spread.freedom()) * spread.error();
        return new Saved(saved, saved - reach, saved + reach);
    }
}
