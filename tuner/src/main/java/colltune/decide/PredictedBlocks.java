package colltune.decide;

import static java.util.stream.Collectors.groupingBy;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.decide.Proposer.Block;
import colltune.decide.Scope.Section;
import colltune.model.Conditions;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Gives the {@link Proposer} the blocks of one set at the rank counts that a tuning run did not measure. Such a block
 * is fitted like a measured block, but to interpolated ratios ({@link PredictedRatios}).
 *
 * <p>Among the rank counts that are alike, {@link UnmeasuredCounts} picks one to check. The verification judges the
 * rules of the checked count like those of a measured count. The other counts get their rules afterwards, and are never
 * timed. For example, if 16 and 24 ranks were measured and 19 were checked, 20 ranks get a choice only at the sizes
 * where it has passed at 16, 19 or 24 ranks, and has failed at none of the three.
 */
final class PredictedBlocks {
    private final Conditions conditions;
    private final Scope scope;
    private final FitData fit;
    private final SetPlan plan;

    PredictedBlocks(Conditions conditions, Scope scope, FitData fit, SetPlan plan) {
        this.conditions = conditions;
        this.scope = scope;
        this.fit = fit;
        this.plan = plan;
    }

    /** Returns the blocks of the rank counts that the judge checks. */
    List<Block> checked() {
        List<Block> blocks = new ArrayList<>();
        scope.stretches()
                .forEach((section, stretches) -> stretches.stream()
                        .filter(stretch -> stretch.counts().contains(stretch.checked()))
                        .forEach(stretch -> block(section, stretch, List.of(stretch.checked()), _ -> Steps.of(false))
                                .ifPresent(blocks::add)));
        return blocks;
    }

    /**
     * Returns the blocks of the rank counts that are neither measured nor checked. Counts that have different rules in
     * {@code base} are fitted apart.
     *
     * @param passed the rules that the judge has let stand
     * @param failed the rules that were taken out
     */
    List<Block> between(RuleTable passed, RuleTable failed, RuleTable base) {
        List<Block> blocks = new ArrayList<>();
        scope.stretches().forEach((section, stretches) -> {
            for (UnmeasuredCounts.Stretch stretch : stretches) {
                List<Call> calls = witnesses(stretch)
                        .map(ranks -> conditions
                                .call(new Series(section.collective(), new Shape(ranks, 0)), 0)
                                .in(section.owner()))
                        .toList();
                Function<Choice, Steps<Boolean>> unsupported = choice -> Losses.either(
                        where(calls, passed, choice).map(has -> !has),
                        choice.isDefault() ? Steps.of(false) : where(calls, failed, choice));
                stretch.counts().stream()
                        .filter(ranks -> ranks != stretch.checked())
                        .collect(groupingBy(
                                ranks -> base.blocks(section.collective(), section.owner())
                                        .at(ranks),
                                LinkedHashMap::new,
                                Collectors.toList()))
                        .values()
                        .forEach(counts ->
                                block(section, stretch, counts, unsupported).ifPresent(blocks::add));
            }
        });
        return blocks;
    }

    /** Returns the three rank counts whose verdicts speak for a stretch, which is a run of counts that share rules. */
    private static Stream<Integer> witnesses(UnmeasuredCounts.Stretch stretch) {
        return Stream.of(stretch.below(), stretch.checked(), stretch.above());
    }

    /** Returns the sizes at which a table has this choice for any of the calls. */
    private static Steps<Boolean> where(List<Call> calls, RuleTable table, Choice choice) {
        return calls.stream()
                .map(call -> table.bySize(call).map(choice::equals))
                .reduce(Steps.of(false), Losses::either);
    }

    /**
     * Returns the block of some rank counts of a stretch. It is empty if the set's jobs have no such communicator, or
     * if one of its layouts has no measured neighbour or does not fit on the hosts.
     */
    private Optional<Block> block(
            Section section,
            UnmeasuredCounts.Stretch stretch,
            List<Integer> counts,
            Function<Choice, Steps<Boolean>> unsupported) {
        // Predict only the first and the last count, and the second, which usually has the other parity.
        List<Series> samples = Stream.concat(counts.stream().limit(2), Stream.of(counts.getLast()))
                .distinct()
                .flatMap(ranks -> series(section, ranks))
                .toList();
        List<PredictedRatios> layouts = new ArrayList<>();
        // A loss on one host says nothing about a rank count that always spans hosts. So only the losses of the checked
        // count, and of the neighbours in the block's own layouts, close a choice.
        Set<Series> witnesses = series(section, stretch.checked()).collect(Collectors.toCollection(TreeSet::new));
        for (Series series : samples) {
            List<SearchTimes> neighbours = neighbours(series, section.owner());
            if (neighbours.isEmpty() || !conditions.fits().test(series.shape())) {
                return Optional.empty();
            }
            neighbours.forEach(times -> witnesses.add(times.series()));
            layouts.add(new PredictedRatios(series, conditions.call(series, 0), fit.standard(), neighbours));
        }
        return layouts.isEmpty()
                ? Optional.empty()
                : Optional.of(new Block(counts, layouts, List.copyOf(witnesses), unsupported));
    }

    private Stream<Series> series(Section section, int ranks) {
        return scope.series(section, ranks).stream().filter(series -> plan.uses(series.shape()));
    }

    /**
     * Returns the times of the nearest measured rank counts below and above a series. They must have the same ranks
     * a host and the same list of rules, and span hosts if and only if the series does.
     */
    private List<SearchTimes> neighbours(Series series, Owner owner) {
        NavigableMap<Integer, SearchTimes> alike = new TreeMap<>();
        for (Shape shape : conditions.shapes()) {
            if (shape.ppn() == series.shape().ppn() && spansHosts(shape) == spansHosts(series.shape())) {
                fit.timesOf(new Series(series.collective(), shape))
                        .filter(times ->
                                times.owner() == owner && !times.sizes().isEmpty())
                        .ifPresent(times -> alike.put(shape.ranks(), times));
            }
        }
        int ranks = series.shape().ranks();
        return Stream.of(alike.lowerEntry(ranks), alike.higherEntry(ranks))
                .filter(Objects::nonNull)
                .map(Map.Entry::getValue)
                .toList();
    }

    private boolean spansHosts(Shape shape) {
        return conditions.layout(shape).hosts() > 1;
    }
}
