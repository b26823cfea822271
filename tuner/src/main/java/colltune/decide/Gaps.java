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

/** The rank counts between the measured ones, in stretches that share their rules, and the counts at which to check those. */
public final class Gaps {

    /** Counts that are alike, in order, with the measured ones around them and the count that is checked in their stead. */
    public record Stretch(List<Integer> counts, int below, int above, int checked) {}

    /** Counts of one kind lie in one band, such as 8 to 15, and share a check. */
    private record Kind(int band, boolean powerOfTwo, boolean wholeHosts, int alone) {}

    private Gaps() {}

    /**
     * Splits the gaps between the measured counts.
     *
     * @param layouts those of a rank count, with the most packed one last
     * @param alone the counts that must be checked themselves
     */
    static List<Stretch> of(
            NavigableSet<Integer> measured, IntFunction<List<Layout>> layouts, boolean hanFirst, Set<Integer> alone) {
        Map<Kind, Map<List<Object>, List<Integer>>> kinds = new LinkedHashMap<>();
        // Only han cares whether all hosts have as many ranks.
        Predicate<Layout> even = layout -> !hanFirst || !layout.suitsHan() || layout.even();
        for (int ranks = measured.isEmpty() ? 0 : measured.first(); measured.higher(ranks) != null; ranks++) {
            int below = requireNonNull(measured.floor(ranks));
            List<Layout> own = layouts.apply(ranks);
            if (below < ranks && !own.isEmpty()) {
                List<List<Boolean>> traits = own.stream()
                        .map(layout -> List.of(layout.hosts() > 1, layout.perHost() > 1, even.test(layout)))
                        .toList();
                kinds.computeIfAbsent(
                                new Kind(
                                        Integer.highestOneBit(ranks),
                                        Integer.bitCount(ranks) == 1,
                                        even.test(own.getLast()),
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
            // Odd counts are the hard ones for most algorithms, and so are those far from any that was measured.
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
