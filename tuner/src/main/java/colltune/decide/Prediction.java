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
 * The blocks of one set at the rank counts that were not measured. Each is fitted like a measured one, from interpolated ratios. One
 * count of each kind is then judged like a measured one too. The others get a choice only at the sizes where it has passed at that
 * count or at a measured neighbour, and has failed at none of the three.
 */
final class Prediction {
    private final Conditions conditions;
    private final Scope scope;
    private final Fit fit;
    private final SetPlan plan;

    Prediction(Conditions conditions, Scope scope, Fit fit, SetPlan plan) {
        this.conditions = conditions;
        this.scope = scope;
        this.fit = fit;
        this.plan = plan;
    }

    List<Block> checked() {
        List<Block> blocks = new ArrayList<>();
        scope.stretches()
                .forEach((section, stretches) -> stretches.stream()
                        .filter(stretch -> stretch.counts().contains(stretch.checked()))
                        .forEach(stretch -> block(section, stretch, List.of(stretch.checked()), _ -> Steps.of(false))
                                .ifPresent(blocks::add)));
        return blocks;
    }

    /** The other counts, given the rules that have passed and those that have failed. Counts that differ in their base are fitted apart. */
    List<Block> between(RuleTable passed, RuleTable failed, RuleTable base) {
        List<Block> blocks = new ArrayList<>();
        scope.stretches().forEach((section, stretches) -> {
            for (Gaps.Stretch stretch : stretches) {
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

    private static Stream<Integer> witnesses(Gaps.Stretch stretch) {
        return Stream.of(stretch.below(), stretch.checked(), stretch.above());
    }

    /** The sizes at which a table has a choice for any of some calls. */
    private static Steps<Boolean> where(List<Call> calls, RuleTable table, Choice choice) {
        return calls.stream()
                .map(call -> table.bySize(call).map(choice::equals))
                .reduce(Steps.of(false), Losses::either);
    }

    /** Nothing if the set's jobs have no such communicator, or if one of its layouts has no measured neighbour. */
    private Optional<Block> block(
            Section section, Gaps.Stretch stretch, List<Integer> counts, Function<Choice, Steps<Boolean>> unsupported) {
        // The ends, and a count of the other parity.
        List<Series> samples = Stream.concat(counts.stream().limit(2), Stream.of(counts.getLast()))
                .distinct()
                .flatMap(ranks -> series(section, ranks))
                .toList();
        List<Predicted> layouts = new ArrayList<>();
        // A loss on one host says nothing about a count that always spans hosts, so only the neighbours in its layouts
        // speak.
        Set<Series> witnesses = series(section, stretch.checked()).collect(Collectors.toCollection(TreeSet::new));
        for (Series series : samples) {
            List<Profile> neighbours = neighbours(series, section.owner());
            if (neighbours.isEmpty() || !conditions.fits().test(series.shape())) {
                return Optional.empty();
            }
            neighbours.forEach(profile -> witnesses.add(profile.series()));
            layouts.add(new Predicted(series, conditions.call(series, 0), fit.standard(), neighbours));
        }
        return layouts.isEmpty()
                ? Optional.empty()
                : Optional.of(new Block(counts, layouts, List.copyOf(witnesses), unsupported));
    }

    private Stream<Series> series(Section section, int ranks) {
        return scope.series(section, ranks).stream().filter(series -> plan.uses(series.shape()));
    }

    /** The nearest measured counts below and above that have the same ranks a host, and also span hosts or do not. */
    private List<Profile> neighbours(Series series, Owner owner) {
        NavigableMap<Integer, Profile> alike = new TreeMap<>();
        for (Shape shape : conditions.shapes()) {
            if (shape.ppn() == series.shape().ppn() && spansHosts(shape) == spansHosts(series.shape())) {
                fit.profile(new Series(series.collective(), shape))
                        .filter(profile ->
                                profile.owner() == owner && !profile.sizes().isEmpty())
                        .ifPresent(profile -> alike.put(shape.ranks(), profile));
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
