package colltune.decide;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Parameter;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Chooses the parameters that one variable sets for a whole process. They also change what the default runs, where
 * nothing was measured too. So they keep their stock values, unless one other combination pays well and loses to them nowhere.
 */
final class ProcessWideValues {
    /** From this many segments on, a pipeline's time grows evenly, so the largest measured size speaks for all larger ones. */
    private static final int SEGMENTS_TO_EXTRAPOLATE = 4;

    private ProcessWideValues() {}

    /** The policy with one value for each, for the profiles of one collective, grouped by rank count. */
    static Policy settle(Policy open, Collection<List<Profile>> byRanks) {
        List<Profile> all = byRanks.stream().flatMap(List::stream).toList();
        Collective collective = all.getFirst().series().collective();
        Map<Parameter, Integer> settled = new EnumMap<>(Parameter.class);
        for (Algorithm algorithm : open.platform().candidates(all.getFirst().call(0))) {
            List<Parameter> parameters = algorithm.parameters().stream()
                    .filter(each -> each.processWide() && !settled.containsKey(each))
                    .toList();
            if (parameters.isEmpty()) {
                continue;
            }
            Map<Parameter, Integer> stock = values(parameters, open.platform().forced(collective, algorithm));
            Map<Map<Parameter, Integer>, List<Choice>> tried = all.stream()
                    .flatMap(profile -> profile.choices().stream())
                    .distinct()
                    .sorted()
                    .filter(choice -> choice.algorithm() == algorithm.id())
                    .collect(Collectors.groupingBy(
                            choice -> values(parameters, choice), LinkedHashMap::new, Collectors.toList()));
            tried.values()
                    .removeIf(choices -> choices.stream()
                            .anyMatch(choice -> all.stream().anyMatch(profile -> mayLose(profile, choice, stock))));
            ToDoubleFunction<Map<Parameter, Integer>> cost = values -> {
                Map<Parameter, Integer> together = new EnumMap<>(settled);
                together.putAll(values);
                return (values.equals(stock) ? 0 : Thresholds.PROCESS_WIDE_PRICE)
                        + byRanks.stream()
                                .mapToDouble(layouts -> new Partition(layouts, open.with(together)).cost())
                                .sum();
            };
            settled.putAll(Stream.concat(Stream.of(stock), tried.keySet().stream())
                    .distinct()
                    .min(Comparator.comparingDouble(cost))
                    .orElseThrow());
        }
        return open.with(settled);
    }

    private static Map<Parameter, Integer> values(List<Parameter> parameters, Choice choice) {
        return parameters.stream().collect(Collectors.toMap(each -> each, each -> each.of(choice)));
    }

    /**
     * The sizes at which a choice must be timed before its parameters may replace those of han's default: every octave,
     * and just over one segment, where a second one costs the most.
     */
    static List<Long> sizesToShow(Profile profile, Choice choice) {
        return Stream.concat(
                        profile.sizes().stream().filter(size -> Long.bitCount(size) == 1),
                        Stream.of(choice.segsize() * 9L / 8))
                .filter(size -> size >= profile.sizes().first()
                        && size <= profile.sizes().last()
                        && !profile.isDefaultAt(size, choice))
                .toList();
    }

    private static boolean mayLose(Profile profile, Choice choice, Map<Parameter, Integer> stockValues) {
        Choice stock = stockValues.entrySet().stream()
                .reduce(choice, (each, value) -> each.with(value.getKey(), value.getValue()), (first, _) -> first);
        Function<Long, Optional<Estimate>> against =
                size -> profile.compare(size, choice, profile.timedAs(size, stock));
        long enough = (long) SEGMENTS_TO_EXTRAPOLATE * Math.max(choice.segsize(), stock.segsize());
        return (HanChoices.isOwn(choice)
                        && (profile.sizes().tailSet(enough, true).isEmpty()
                                || sizesToShow(profile, choice).stream()
                                        .anyMatch(size -> against.apply(size).isEmpty())))
                || profile.sizes().stream()
                        .flatMap(size -> against.apply(size).stream())
                        .anyMatch(estimate -> estimate.value() > Thresholds.LEAST_LOSS
                                && (estimate.launches() < Thresholds.LEAST_LAUNCHES
                                        || Verdict.of(estimate) == Verdict.LOSES));
    }
}
