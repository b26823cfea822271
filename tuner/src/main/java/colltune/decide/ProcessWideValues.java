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
 * Chooses the values of a collective's process-wide parameters, for the {@link Proposer}. A rule cannot carry such a
 * parameter, for example broadcast's radix: one MCA variable sets it for all calls. It thus also changes what the
 * default runs, even where nothing was measured. So these parameters keep their stock values, unless one other
 * combination gains much and is nowhere slower than the stock values.
 *
 * @param table the set's rules so far. A value that one of these rules needs cannot change any more
 * @param blocks the collective's measured blocks
 * @param experiments the experiments whose losses count against a value
 */
record ProcessWideValues(
        Fit fit, Collective collective, RuleTable table, List<Block> blocks, List<String> experiments) {

    /**
     * Chooses the values, and returns a test of whether a choice agrees with them.
     *
     * @param fitting fits a block with only the choices that pass a test
     */
    Predicate<Choice> settle(BiFunction<Block, Predicate<Choice>, BlockFit> fitting) {
        Map<Parameter, Integer> settled = new EnumMap<>(Parameter.class);
        table.choices(collective).forEach(choice -> settled.putAll(values(choice)));
        List<SearchTimes> profiles = blocks.stream()
                .flatMap(block -> block.layouts().stream())
                .map(SearchTimes.class::cast)
                .toList();
        Map<Map<Parameter, Integer>, List<Choice>> changed = profiles.stream()
                .flatMap(profile -> profile.choices().stream())
                .distinct()
                .sorted()
                .filter(choice -> !fit.platform().keepsVariables(collective, choice) && agrees(choice, settled))
                .collect(groupingBy(this::values, LinkedHashMap::new, Collectors.toList()));
        changed.values()
                .removeIf(choices -> choices.stream()
                        .anyMatch(choice -> profiles.stream().anyMatch(profile -> mayLose(profile, choice))));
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
    static List<Long> sizesToShow(SearchTimes profile, Choice choice) {
        return Stream.concat(
                        profile.sizes().stream().filter(size -> Long.bitCount(size) == 1),
                        Stream.of(choice.segsize() * 9L / 8))
                .filter(size -> size >= profile.sizes().first()
                        && size <= profile.sizes().last()
                        && !profile.isDefaultAt(size, choice))
                .toList();
    }

    private boolean mayLose(SearchTimes profile, Choice choice) {
        Choice stock = fit.platform().withStockParameters(collective, choice);
        Steps<Boolean> slower =
                fit.losses(profile.series(), experiments, _ -> true).getOrDefault(choice, Steps.of(false));
        long enough = (long) Thresholds.SEGMENTS_TO_EXTRAPOLATE * Math.max(choice.segsize(), stock.segsize());
        return profile.sizes().stream().anyMatch(size -> slower.at(size) && profile.isDefaultAt(size, stock))
                || (HanChoices.isOwn(choice)
                        && (profile.sizes().last() < enough
                                || sizesToShow(profile, choice).stream()
                                        .anyMatch(size ->
                                                !profile.measured(size, choice).isKnown())));
    }
}
