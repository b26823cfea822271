package colltune.decide;

import colltune.stats.Sample;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.OptionalDouble;
import java.util.function.BiFunction;

/**
 * Finds spikes: the steps in a curve of times that neither growth nor noise explains. {@code investigate} looks for
 * them in benchmark files and in the times that it measures. {@code colltune fit} warns of a spike of the default that
 * no rule removes.
 *
 * <p>A time may grow in proportion to the message size, and in proportion to the number of other ranks, as a linear
 * algorithm's time does. It may never fall. So from 10 us at 1 KiB to 60 us at 2 KiB is a step of factor 3.
 *
 * <p>A step counts as a jump if its factor is at least 1.5, and beyond the largest error that so many comparisons would
 * show by chance. That error is {@code sqrt(2 ln(comparisons / risk))} standard errors, by the Gaussian tail bound.
 */
public final class Jumps {
    /** The median of absolute deviations is this share of a normal distribution's standard deviation. */
    private static final double MEDIAN_DEVIATION = 0.6745;
    /** The median of a few values has this many times the standard error of their mean. */
    private static final double MEDIAN_ERROR = 1.25;

    /**
     * A step between two neighbouring sizes or rank counts. Times are medians, in microseconds.
     *
     * @param factor how much more the time changes than growth explains
     * @param chance the largest such factor that noise would explain
     * @param launches the number of launches on the side that has fewer
     */
    public record Jump(
            long below, long above, double timeBelow, double timeAbove, double factor, double chance, int launches) {
        public boolean rises() {
            return timeAbove > timeBelow;
        }

        public long slowSide() {
            return rises() ? above : below;
        }

        public boolean isFarBeyondNoise() {
            return factor >= chance * chance;
        }
    }

    /** The time at one size or rank count: the median of the launches' logarithms, with its standard error. */
    private record Level(long at, double log, double error, int launches) {}

    private Jumps() {}

    /**
     * Returns the jumps between neighbouring sizes, in the order of the sizes.
     *
     * @param curve the times of each size, one for each launch
     * @param points the number of points in all curves that are searched together. More points raise the bar
     */
    public static List<Jump> overSizes(NavigableMap<Long, List<Double>> curve, long points) {
        return find(curve, points, Jumps::withSize);
    }

    /**
     * Returns the steps that would count on a quiet machine, but that this curve's noise could explain. The largest
     * come first.
     */
    public static List<Jump> withinNoise(NavigableMap<Long, List<Double>> curve, long points) {
        return steps(curve, points, Jumps::withSize).stream()
                .filter(step -> step.factor() < step.chance())
                .sorted(Comparator.comparingDouble(Jump::factor).reversed())
                .toList();
    }

    /**
     * Returns the jumps between neighbouring rank counts, as {@link #overSizes} does for sizes. Rank counts that lie
     * far apart differ in too much else, and are not compared.
     */
    public static List<Jump> overRanks(NavigableMap<Long, List<Double>> curve, long points) {
        return find(
                curve,
                points,
                (below, above) -> above - below <= Math.max(1, below * Thresholds.NEARBY_RANKS)
                        ? OptionalDouble.of((above - 1.0) / (below - 1))
                        : OptionalDouble.empty());
    }

    private static List<Jump> find(
            NavigableMap<Long, List<Double>> curve, long points, BiFunction<Long, Long, OptionalDouble> growth) {
        return steps(curve, points, growth).stream()
                .filter(step -> step.factor() >= step.chance())
                .toList();
    }

    /**
     * Returns the steps that are large enough for a spike, whether or not noise could explain them. {@code growth}
     * gives the factor by which the time may rise between two neighbours, or nothing if they are not to be compared.
     */
    private static List<Jump> steps(
            NavigableMap<Long, List<Double>> curve, long points, BiFunction<Long, Long, OptionalDouble> growth) {
        List<Level> levels = curve.tailMap(0L, false).entrySet().stream()
                .map(point -> level(point.getKey(), point.getValue()))
                .toList();
        double roughness = roughness(levels);
        // Each point is compared with the next, for a rise and for a fall.
        double errors = Math.sqrt(2 * Math.log(2 * points / Thresholds.RISK));
        List<Jump> jumps = new ArrayList<>();
        for (int i = 1; i < levels.size(); i++) {
            Level below = levels.get(i - 1);
            Level above = levels.get(i);
            OptionalDouble allowed = growth.apply(below.at(), above.at());
            if (allowed.isEmpty()) {
                continue;
            }
            double change = above.log() - below.log();
            double excess = change > 0 ? change - Math.log(allowed.getAsDouble()) : -change;
            double chance = Math.max(
                    Thresholds.LEAST_SPIKE,
                    errors * Math.hypot(Math.max(roughness, below.error()), Math.max(roughness, above.error())));
            if (excess >= Thresholds.LEAST_SPIKE) {
                jumps.add(new Jump(
                        below.at(),
                        above.at(),
                        Math.exp(below.log()),
                        Math.exp(above.log()),
                        Math.exp(excess),
                        Math.exp(chance),
                        Math.min(below.launches(), above.launches())));
            }
        }
        return jumps;
    }

    private static OptionalDouble withSize(long below, long above) {
        return OptionalDouble.of((double) above / below);
    }

    private static Level level(long at, List<Double> times) {
        double[] logs = times.stream().mapToDouble(Math::log).toArray();
        double median = Sample.median(logs);
        double noise = Math.max(
                Thresholds.BENCHMARK_NOISE,
                Sample.median(Arrays.stream(logs)
                                .map(log -> Math.abs(log - median))
                                .toArray())
                        / MEDIAN_DEVIATION);
        return new Level(at, median, noise * Math.min(1, MEDIAN_ERROR / Math.sqrt(logs.length)), logs.length);
    }

    /** A point's error, judged by how far points typically lie off the line between their neighbours. */
    private static double roughness(List<Level> levels) {
        if (levels.size() < Thresholds.POINTS_FOR_ROUGHNESS) {
            return 0;
        }
        double[] misses = new double[levels.size() - 2];
        for (int i = 0; i < misses.length; i++) {
            Level left = levels.get(i);
            Level right = levels.get(i + 2);
            double share =
                    Math.log((double) levels.get(i + 1).at() / left.at()) / Math.log((double) right.at() / left.at());
            double line = left.log() + share * (right.log() - left.log());
            misses[i] =
                    Math.abs(levels.get(i + 1).log() - line) / Math.sqrt(1 + share * share + (1 - share) * (1 - share));
        }
        return Sample.median(misses) / MEDIAN_DEVIATION;
    }
}
