package colltune.decide;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Style;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.stats.Term;
import colltune.stats.Thresholds;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Times what han's default gains from tuned's rules, which its steps obey. The {@link Assessment} has those rules on both
 * sides, so it cannot see this part of a job's speed-up. These launches decide nothing either.
 */
public final class StepGains implements Experiment {
    /** One pair of communicators serves all sizes, so a launch's luck does not average out as it does over several rules. */
    private static final int LAUNCHES = 2 * Thresholds.FIGURE_LAUNCHES;

    private final PairedComparison comparison;
    private final Map<Series, List<Point>> points = new TreeMap<>();

    /** {@code loading} loads the rules for tuned, and none for han. */
    public StepGains(
            Conditions conditions, Collection<Collective> collectives, RuleTable rules, McaSet base, McaSet loading) {
        comparison = new PairedComparison(
                "assess-steps-" + Integer.toHexString(rules.toString().hashCode()), conditions, base, loading);
        for (Collective collective : collectives) {
            for (Series series : conditions.series(collective, true)) {
                if (!IndirectEffectCheck.causes(conditions, series, rules, rules)
                        .isEmpty()) {
                    points.put(
                            series,
                            conditions
                                    .grid()
                                    .of(collective)
                                    .lattice(collective, new Steps.Step<>(0, Steps.END, Choice.DEFAULT), 1)
                                    .stream()
                                    .map(size -> Point.of(series, Style.PLAIN, size))
                                    .toList());
                }
            }
        }
    }

    @Override
    public int leastRounds() {
        return 1;
    }

    @Override
    public int usualRounds() {
        return LAUNCHES;
    }

    @Override
    public List<Request> next(Journal journal) {
        return comparison
                .timing(points.values().stream().flatMap(List::stream).toList(), LAUNCHES)
                .next(journal);
    }

    /** For each series, the terms of its mean over all sizes. What was not timed counts as no gain. */
    public Map<Series, List<Term>> terms(Journal journal) {
        Map<Series, List<Term>> terms = new TreeMap<>();
        points.forEach((series, own) -> terms.put(
                series,
                own.stream()
                        .flatMap(point -> comparison.terms(journal, point, 1.0 / own.size()).stream())
                        .toList()));
        return terms;
    }
}
