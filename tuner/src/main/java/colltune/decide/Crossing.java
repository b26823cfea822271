package colltune.decide;

import colltune.algorithms.Choice;
import colltune.decide.BlockFit.Boundary;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.ToDoubleFunction;
import org.apache.commons.math3.stat.regression.SimpleRegression;

/** Finds where two choices change places, from a line through their log ratios over the logarithm of size. */
final class Crossing {
    /** How far beyond the two sizes the line may reach: first widely, and if a jump or a bend spoils that, less far. */
    private static final double[] REACHES = {2.6, 1.45, 1};

    /** One size in so many may be left out of a line. */
    private static final int SIZES_FOR_A_STRAY = 6;

    private Crossing() {}

    static Crossover locate(Ratios ratios, Boundary boundary) {
        long left = boundary.left();
        long right = boundary.right();
        Choice below = boundary.below();
        Choice above = boundary.above();
        NavigableSet<Long> switches =
                new TreeSet<>(below.isDefault() || above.isDefault() ? ratios.switches() : List.of());
        for (long at : switches.subSet(left, false, right, true)) {
            boolean exact = at - left <= ratios.call(0).type().bytes()
                    || ratios.isDefaultAt(below.isDefault() ? left : right, below.isDefault() ? above : below);
            return exact ? new Crossover(below, above, at, at, at, Crossover.Kind.SWITCH) : step(boundary);
        }
        for (double reach : REACHES) {
            long from = Math.max(Objects.requireNonNullElse(switches.floor(left), 1L), (long) (left / reach));
            long to = Math.min(
                    Objects.requireNonNullElse(switches.higher(right), Long.MAX_VALUE) - 1, (long) (right * reach));
            NavigableMap<Long, Estimate> gaps = new TreeMap<>();
            ratios.sizes()
                    .subSet(Math.min(from, to), true, to, true)
                    .forEach(size -> gaps.put(size, ratios.gap(size, below, above)));
            gaps.values().removeIf(gap -> !gap.isKnown() || gap.error() == 0);
            Optional<Crossover> found = gaps.floorKey(left) == null || gaps.ceilingKey(right) == null
                    ? Optional.empty()
                    : solve(ratios, boundary, gaps);
            // Two sizes always lie on a line, which shows nothing if they are close.
            if (found.isPresent() && (gaps.size() > 2 || right > Thresholds.HALF_OCTAVE * left)) {
                return found.get();
            }
        }
        return step(boundary);
    }

    private static Crossover step(Boundary boundary) {
        return new Crossover(
                boundary.below(),
                boundary.above(),
                boundary.below().isDefault() || !boundary.above().isDefault() ? boundary.right() : boundary.left() + 1,
                boundary.left() + 1,
                boundary.right(),
                Crossover.Kind.STEP);
    }

    private static SimpleRegression line(NavigableMap<Long, Estimate> gaps) {
        SimpleRegression line = new SimpleRegression();
        gaps.forEach((size, gap) -> line.addData(Math.log((double) size), gap.value()));
        return line;
    }

    /** The size that lies furthest off a line, if noise does not explain that. */
    private static Optional<Long> stray(NavigableMap<Long, Estimate> gaps, SimpleRegression line) {
        ToDoubleFunction<Map.Entry<Long, Estimate>> excess =
                gap -> Math.abs(gap.getValue().value() - line.predict(Math.log((double) gap.getKey())))
                        - 4 * gap.getValue().error();
        return gaps.entrySet().stream()
                .filter(gap -> excess.applyAsDouble(gap) > Thresholds.LEAST_GAIN)
                .max(Comparator.comparingDouble(excess))
                .map(Map.Entry::getKey);
    }

    private static Optional<Crossover> solve(Ratios ratios, Boundary boundary, NavigableMap<Long, Estimate> gaps) {
        // A few strays are disturbed times. A jump or a bend takes many sizes off the line.
        for (int spare = gaps.size() / SIZES_FOR_A_STRAY; spare > 0; spare--) {
            stray(gaps, line(gaps)).ifPresent(gaps::remove);
        }
        SimpleRegression line = line(gaps);
        double root = -line.getIntercept() / line.getSlope();
        if (!(line.getSlope() > 0
                        && Math.log((double) gaps.firstKey()) <= root
                        && root <= Math.log((double) gaps.lastKey()))
                || stray(gaps, line).isPresent()) {
            return Optional.empty();
        }
        // The line's value at the root is a weighted sum of the ratios, whose error also holds the luck of their
        // launches.
        double centre = gaps.keySet().stream()
                .mapToDouble(size -> Math.log((double) size))
                .average()
                .orElseThrow();
        Estimate atRoot = Estimate.of(gaps.keySet().stream()
                .flatMap(size -> ratios
                        .terms(
                                size,
                                boundary.below(),
                                boundary.above(),
                                1.0 / gaps.size()
                                        + (root - centre) * (Math.log((double) size) - centre) / line.getXSumSquares())
                        .stream())
                .toList());
        double at = Math.exp(root);
        double width = Math.exp(Math.min(3, Estimate.quantile(atRoot.freedom()) * atRoot.error() / line.getSlope()));
        return Optional.of(new Crossover(
                boundary.below(),
                boundary.above(),
                Math.round(at),
                (long) (at / width),
                (long) Math.ceil(at * width),
                gaps.values().stream().anyMatch(gap -> gap.launches() > 1)
                        ? Crossover.Kind.CROSSING
                        : Crossover.Kind.ROUGH));
    }
}
