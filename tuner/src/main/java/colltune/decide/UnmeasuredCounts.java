package colltune.decide;

import static java.util.Objects.requireNonNull;

import colltune.model.Layout;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Predicate;

/**
 * Divides up the rank counts that lie between the measured ones, so that a tuning run can give them predicted rules and
 * time only a few of them. Nearby counts that are alike form a stretch, and share their rules. Each stretch has a count
 * at which the judge checks the rules, in the verification and in a night's check of the deployed rules. For example,
 * with 32 and 64 ranks measured on one host, 35 to 38 ranks form a stretch that is checked at 45.
 */
public final class UnmeasuredCounts {

    /**
     * Rank counts that share their predicted rules.
     *
     * @param counts the rank counts, in rising order
     * @param below the nearest measured count below them
     * @param above the nearest measured count above them
     * @param checked the count that is timed in their stead. Several stretches can share it, so it need not be among
     *     {@code counts}
     */
    public record Stretch(List<Integer> counts, int below, int above, int checked) {}

    /**
     * What the rank counts that share a check have in common.
     *
     * @param band the power of two at which their octave begins, such as 8 for 8 to 15
     * @param wholeHosts false only if han outranks tuned and the most packed layout fills the hosts unevenly
     * @param alone the rank count if it needs a check of its own, and otherwise 0
     */
    private record Kind(int band, boolean powerOfTwo, boolean wholeHosts, int alone) {}

    private UnmeasuredCounts() {}

    /**
     * Splits the rank counts between the measured ones into stretches.
     *
     * @param layouts gives the layouts of a rank count, with the most packed layout last
     * @param hanFirst whether han has a higher priority than tuned
     * @param alone the rank counts that must be checked themselves
     */
    static List<Stretch> of(
            NavigableSet<Integer> measured, IntFunction<List<Layout>> layouts, boolean hanFirst, Set<Integer> alone) {
        Map<Kind, Map<List<Object>, List<Integer>>> kinds = new LinkedHashMap<>();
        // Only han cares whether all hosts have the same number of ranks.
        Predicate<Layout> even = layout -> !hanFirst || !layout.suitsHan() || layout.even();
        for (int ranks = measured.isEmpty() ? 0 : measured.first(); measured.higher(ranks) != null; ranks++) {
            int below = requireNonNull(measured.floor(ranks));
            List<Layout> layoutsOfCount = layouts.apply(ranks);
            if (below < ranks && !layoutsOfCount.isEmpty()) {
                List<List<Boolean>> traits = layoutsOfCount.stream()
                        .map(layout -> List.of(layout.hosts() > 1, layout.perHost() > 1, even.test(layout)))
                        .toList();
                kinds.computeIfAbsent(
                                new Kind(
                                        Integer.highestOneBit(ranks),
                                        Integer.bitCount(ranks) == 1,
                                        even.test(layoutsOfCount.getLast()),
                                        alone.contains(ranks) ? ranks : 0),
                                _ -> new LinkedHashMap<>())
                        .computeIfAbsent(
                                List.of(below, traits, (int)
                                        (Thresholds.STRETCHES_IN_AN_OCTAVE * Math.log(ranks) / Math.log(2))),
                                _ -> new ArrayList<>())
                        .add(ranks);
            }
        }
        List<Stretch> stretches = new ArrayList<>();
        for (Map<List<Object>, List<Integer>> kind : kinds.values()) {
            // Check the hardest count. Odd counts are hard for most algorithms, and among them the prediction is
            // weakest at the count furthest from any measured count.
            int checked = kind.values().stream()
                    .flatMap(List::stream)
                    .max(Comparator.comparing((Integer ranks) -> ranks % 2)
                            .thenComparingDouble(ranks -> Math.min(
                                    (double) ranks / requireNonNull(measured.lower(ranks)),
                                    (double) requireNonNull(measured.higher(ranks)) / ranks)))
                    .orElseThrow();
            kind.values()
                    .forEach(counts -> stretches.add(new Stretch(
                            counts,
                            requireNonNull(measured.lower(counts.getFirst())),
                            requireNonNull(measured.higher(counts.getFirst())),
                            checked)));
        }
        return stretches;
    }
}
