package colltune.fit;

import java.util.Arrays;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.apache.commons.math3.stat.descriptive.rank.Median;

/** The logarithm of a time over a reference time, judged across launches. Below 0 is faster. */
public record Estimate(double value, double error, int launches) {
    /** What is known to run the very same code as the reference. */
    public static final Estimate SAME = new Estimate(0, 0, Integer.MAX_VALUE);

    /** A few launches say little about their own spread, so what is known of the noise counts as this many more. */
    private static final int PRIOR_LAUNCHES = 3;

    /**
     * The mean of the middle half, which one launch that went the other way cannot carry off.
     *
     * @param noise the standard deviation expected of one value
     */
    public static Estimate of(double[] logRatios, double noise) {
        double[] sorted = logRatios.clone();
        Arrays.sort(sorted);
        int n = sorted.length;
        double trim = n < 3 ? 0 : Math.max(1, n / 4.0);
        double sum = 0;
        for (int i = 0; i < n; i++) {
            sum += sorted[i] * Math.max(0, Math.min(i + 1, n - trim) - Math.max(i, trim));
        }
        double value = sum / (n - 2 * trim);
        double squares = 0;
        for (double ratio : sorted) {
            double deviation = Math.min(Math.abs(ratio - value), 3 * noise);
            squares += deviation * deviation;
        }
        double variance = (PRIOR_LAUNCHES * noise * noise + squares) / (PRIOR_LAUNCHES + n - 1);
        return new Estimate(value, Math.sqrt(variance / n), n);
    }

    /** The typical standard deviation within groups of repeated values, if some group has three. */
    public static OptionalDouble noise(Stream<double[]> groups) {
        return typical(groups.filter(group -> group.length >= 3)
                .mapToDouble(Estimate::deviation)
                .toArray());
    }

    static OptionalDouble typical(double[] deviations) {
        // The median of a few small-sample deviations runs about a sixth low, and no clock is better than 1%.
        return deviations.length == 0
                ? OptionalDouble.empty()
                : OptionalDouble.of(Math.max(0.01, 1.15 * median(deviations)));
    }

    static double deviation(double[] values) {
        double mean = Arrays.stream(values).average().orElse(0);
        double squares = 0;
        for (double value : values) {
            squares += (value - mean) * (value - mean);
        }
        return Math.sqrt(squares / (values.length - 1));
    }

    public static double median(double[] values) {
        return new Median().evaluate(values);
    }

    /** The value plus so many standard errors. */
    public double bound(double errors) {
        return value + errors * error;
    }

    public double speedup() {
        return Math.exp(-value);
    }
}
