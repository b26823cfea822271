package colltune.decide;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.decide.Proposer.Block;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Chooses the values of a collective's process-wide parameters, each time the {@link Proposer} fits the collective's
 * rules. The rules may then name only choices that agree with these values.
 *
 * <p>A rule cannot carry such a parameter, for example broadcast's radix: one MCA variable sets it for all calls. The
 * variable thus also changes what the default runs, even where nothing was measured. So these parameters keep their
 * stock values, unless one other combination gains much and is nowhere slower than the stock values.
 *
 * @param table the set's rules so far. A value that one of these rules needs cannot change any more
 * @param blocks the collective's measured blocks
 * @param experiments the experiments whose losses count against a value
 */
record ProcessWideValues(
        FitData fit, Collective collective, RuleTable table, List<Block> blocks, List<String> experiments) {

    /**
     * Chooses the values, and returns a test of whether a choice agrees with them.
     *
     * @param fitting fits a block with only the choices that pass a test
     */
    Predicate<Choice> settle(BiFunction<Block, Predicate<Choice>, BlockFit> fitting) {
        Map<Parameter, Integer> settled = new EnumMap<>(Parameter.class);
        table.choices(collective).forEach(choice -> settled.putAll(values(choice)));
        List<SearchTimes> allTimes = blocks.stream()
                .flatMap(block -> block.layouts().stream())
                .map(SearchTimes.class::cast)
                .toList();
        Map<Map<Parameter, Integer>, List<Choice>> changed = allTimes.stream()
                .flatMap(times -> times.choices().stream())
                .distinct()
                .sorted()
                .filter(choice -> !fit.platform().keepsVariables(collective, choice) && agrees(choice, settled))
                .collect(groupingBy(this::values, LinkedHashMap::new, Collectors.toList()));
        changed.values()
                .removeIf(choices -> choices.stream()
                        .anyMatch(choice -> allTimes.stream().anyMatch(times -> mayLose(times, choice))));
        Map<Parameter, Integer> best = Map.of();
        double least = changed.isEmpty() ? 0 : cost(fitting, settled, best);
        for (Map<Parameter, Integer> values : changed.keySet()) {
            double cost = cost(fitting, settled, values);
            if (cost < least) {
                best = values;
                least = cost;
            }
        }
        return having(settled, best);
    }

    /** Returns the total cost of the blocks' fits under some values, plus a price if any value is changed. */
    private double cost(
            BiFunction<Block, Predicate<Choice>, BlockFit> fitting,
            Map<Parameter, Integer> settled,
            Map<Parameter, Integer> values) {
        List<BlockFit> fits = blocks.stream()
                .map(block -> fitting.apply(block, having(settled, values)))
                .toList();
        return fits.stream().mapToDouble(BlockFit::cost).sum()
                + (values.isEmpty()
                        ? 0
                        : Thresholds.PROCESS_WIDE_PRICE * fits.getFirst().weight());
    }

    /**
     * Returns a test of whether a choice has the right value for each process-wide parameter: the value that existing
     * rules have settled, or else the chosen value, or else the stock value.
     */
    private Predicate<Choice> having(Map<Parameter, Integer> settled, Map<Parameter, Integer> chosen) {
        return choice -> values(choice).entrySet().stream()
                .allMatch(value -> value.getValue()
                        .equals(settled.getOrDefault(
                                value.getKey(),
                                chosen.getOrDefault(
                                        value.getKey(), fit.platform().stock(collective, value.getKey())))));
    }

    private boolean agrees(Choice choice, Map<Parameter, Integer> settled) {
        return having(settled, values(choice)).test(choice);
    }

    private Map<Parameter, Integer> values(Choice choice) {
        return Catalog.parameters(collective, choice).stream()
                .filter(Parameter::processWide)
                .collect(toMap(each -> each, each -> each.of(choice)));
    }

    /**
     * Returns the sizes at which a choice must be timed before its parameters may replace those of han's default. They
     * are each power of two, and a size just over one segment, where the second segment costs the most.
     */
    static List<Long> sizesToShow(SearchTimes times, Choice choice) {
        return Stream.concat(
                        times.sizes().stream().filter(size -> Long.bitCount(size) == 1),
                        Stream.of(choice.segsize() * 9L / 8))
                .filter(size -> size >= times.sizes().first()
                        && size <= times.sizes().last()
                        && !times.isDefaultAt(size, choice))
                .toList();
    }

    /**
     * Whether a choice's values could slow down calls that no rule steers. They could if the choice was slower at a
     * size where the default runs the same algorithm with stock values. For han's own algorithms, they also could if a
     * size of {@link #sizesToShow} was not timed, or if the largest timed message has too few segments to speak for
     * larger ones.
     */
    private boolean mayLose(SearchTimes times, Choice choice) {
        Choice stock = fit.platform().withStockParameters(collective, choice);
        Steps<Boolean> slower =
                fit.losses(times.series(), experiments, _ -> true).getOrDefault(choice, Steps.of(false));
        long enough = (long) Thresholds.SEGMENTS_TO_EXTRAPOLATE * Math.max(choice.segsize(), stock.segsize());
        return times.sizes().stream().anyMatch(size -> slower.at(size) && times.isDefaultAt(size, stock))
                || (HanChoices.isOwn(choice)
                        && (times.sizes().last() < enough
                                || sizesToShow(times, choice).stream()
                                        .anyMatch(size ->
                                                !times.measured(size, choice).isKnown())));
    }
}
