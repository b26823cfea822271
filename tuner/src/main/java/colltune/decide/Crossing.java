package colltune.decide;

import colltune.algorithms.Choice;
import colltune.decide.BlockFit.Boundary;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.commons.math3.stat.regression.SimpleRegression;

/**
 * Finds the size at which one choice becomes faster than another. It fits a line to the logarithm of their time ratio
 * over the logarithm of size, and takes the size at which the line crosses 0. If no line fits, the change counts as a
 * step between two timed sizes.
 *
 * <p>The result sets the boundary between two fitted rules, and is the crossover that a run's summary reports. If the
 * result is a step, the search times further sizes to close in on the step.
 */
final class Crossing {
    /** How often {@link #line} repeats its fit, which is enough for the line to settle. */
    private static final int REFITS = 5;

    private Crossing() {}

    /**
     * Returns the crossover near a boundary of a fit. If the default is one of the two choices and changes its
     * algorithm between the boundary's two sizes, that change is taken as the cause, and no line is fitted.
     */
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
        // First fit the line to sizes far beyond both sides of the boundary. If a jump or a bend spoils that fit, try
        // narrower ranges.
        for (double reach : List.of(Thresholds.LINE_REACH, Thresholds.HALF_OCTAVE, 1.0)) {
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
            // Any two points lie on a line, so a line through only two sizes shows nothing if they are close.
            if (found.isPresent() && (gaps.size() > 2 || right > Thresholds.HALF_OCTAVE * left)) {
                return found.get();
            }
        }
        return step(boundary);
    }

    /**
     * Returns a change somewhere between the boundary's two sizes. The untimed sizes between them go to the default if
     * it is one of the two choices, and otherwise to the choice below.
     */
    private static Crossover step(Boundary boundary) {
        return new Crossover(
                boundary.below(),
                boundary.above(),
                boundary.below().isDefault() || !boundary.above().isDefault() ? boundary.right() : boundary.left() + 1,
                boundary.left() + 1,
                boundary.right(),
                Crossover.Kind.STEP);
    }

    /**
     * Fits a line that outliers cannot carry off, by Huber's method. The fit is repeated, each time with every ratio
     * pulled to within {@link Thresholds#OUTLIER_PULL} standard errors of the last line.
     */
    private static SimpleRegression line(NavigableMap<Long, Estimate> gaps) {
        SimpleRegression line = new SimpleRegression();
        gaps.forEach((size, gap) -> line.addData(Math.log((double) size), gap.value()));
        for (int i = 0; i < REFITS; i++) {
            double[][] pulled = gaps.entrySet().stream()
                    .map(gap -> {
                        double x = Math.log((double) gap.getKey());
                        double reach = Thresholds.OUTLIER_PULL * gap.getValue().error();
                        return new double[] {
                            x, Math.clamp(gap.getValue().value(), line.predict(x) - reach, line.predict(x) + reach)
                        };
                    })
                    .toArray(double[][]::new);
            line.clear();
            line.addData(pulled);
        }
        return line;
    }

    /**
     * Returns where the line through the log ratios in {@code gaps} crosses 0. Empty if the line does not rise, crosses
     * outside the given sizes, or misses too many of the ratios.
     */
    private static Optional<Crossover> solve(Ratios ratios, Boundary boundary, NavigableMap<Long, Estimate> gaps) {
        SimpleRegression line = line(gaps);
        long strays = gaps.entrySet().stream()
                .filter(gap -> Math.abs(gap.getValue().value() - line.predict(Math.log((double) gap.getKey())))
                        > Thresholds.OUTLIER * gap.getValue().error() + Thresholds.LEAST_GAIN)
                .count();
        double root = -line.getIntercept() / line.getSlope();
        if (!(line.getSlope() > 0
                        && Math.log((double) gaps.firstKey()) <= root
                        && root <= Math.log((double) gaps.lastKey()))
                || strays > Thresholds.STRAYS * gaps.size()) {
            return Optional.empty();
        }
        // The interval of the crossing follows from the line's error at its root. The line's value there is a weighted
        // sum of the ratios, so Estimate gives that error, with the noise between launches included.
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
