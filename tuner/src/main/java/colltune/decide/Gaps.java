package colltune.decide;

import static java.util.Objects.requireNonNull;

import colltune.model.Conditions;
import colltune.model.Shape;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.function.IntFunction;

/** The rank counts between the measured ones, in stretches that share their rules, and the counts at which to check those. */
public final class Gaps {
    /** The counts of a stretch differ by at most an octave over this. */
    private static final int STRETCHES_IN_AN_OCTAVE = 8;

    /** Counts that are alike, in order, with the measured ones around them and the count that is checked in their stead. */
    public record Stretch(List<Integer> counts, int below, int above, int checked) {}

    /** Counts of one kind lie in one band, such as 8 to 15, and share a check. */
    private record Kind(int band, boolean powerOfTwo, boolean wholeHosts) {}

    private Gaps() {}

    /**
     * Splits the gaps next to some of the measured counts.
     *
     * @param layouts the shapes of a rank count, with the most packed one last
     */
    public static List<Stretch> of(
            Conditions conditions,
            NavigableSet<Integer> measured,
            Set<Integer> nextTo,
            IntFunction<List<Shape>> layouts) {
        Map<Kind, Map<List<Object>, List<Integer>>> kinds = new LinkedHashMap<>();
        for (int ranks = measured.first(); ranks < measured.last(); ranks++) {
            int below = requireNonNull(measured.floor(ranks));
            List<Shape> shapes = layouts.apply(ranks);
            if (below < ranks
                    && !shapes.isEmpty()
                    && (nextTo.contains(below) || nextTo.contains(measured.higher(ranks)))) {
                List<List<Boolean>> traits = shapes.stream()
                        .map(shape -> List.of(
                                conditions.perHost().applyAsInt(shape) < shape.ranks(),
                                conditions.han().serves(shape),
                                isEven(conditions, shape)))
                        .toList();
                kinds.computeIfAbsent(
                                new Kind(
                                        Integer.highestOneBit(ranks),
                                        Integer.bitCount(ranks) == 1,
                                        isEven(conditions, shapes.getLast())),
                                _ -> new LinkedHashMap<>())
                        .computeIfAbsent(
                                List.of(below, traits, (int) (STRETCHES_IN_AN_OCTAVE * Math.log(ranks) / Math.log(2))),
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

    /** Whether all hosts have as many ranks. Only han cares. */
    private static boolean isEven(Conditions conditions, Shape shape) {
        return !conditions.han().serves(shape) || conditions.han().even().test(shape);
    }
}
