package colltune.stats;

import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * The values measured at one point, one for each launch, as logarithms of times or of ratios. Each value has the number
 * of its launch, and the values are in the order of those numbers.
 *
 * <p>The journal gives a sample for each candidate and size. {@link #minus} turns the samples of two candidates into
 * their ratios, in which the speed of each launch cancels out. An {@link Estimate} is computed from samples.
 */
public final class Sample {
    private final int[] launches;
    private final double[] values;

    public Sample(int[] launches, double[] values) {
        this.launches = launches;
        this.values = values;
    }

    public int count() {
        return values.length;
    }

    public int launch(int index) {
        return launches[index];
    }

    public double value(int index) {
        return values[index];
    }

    public DoubleStream values() {
        return Arrays.stream(values);
    }

    public double median() {
        return median(values);
    }

    public static double median(double[] values) {
        double[] sorted = values.clone();
        Arrays.sort(sorted);
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    /** Subtracts another sample launch by launch. A launch that only one of the samples has is left out. */
    public Sample minus(Sample other) {
        int[] shared = new int[Math.min(count(), other.count())];
        double[] differences = new double[shared.length];
        int n = 0;
        for (int i = 0, j = 0; i < count() && j < other.count(); ) {
            int order = Integer.compare(launches[i], other.launches[j]);
            if (order == 0) {
                shared[n] = launches[i];
                differences[n++] = values[i] - other.values[j];
            }
            i += order <= 0 ? 1 : 0;
            j += order >= 0 ? 1 : 0;
        }
        return new Sample(Arrays.copyOf(shared, n), Arrays.copyOf(differences, n));
    }

    /** Returns the values whose launch numbers pass a test. */
    public Sample only(IntPredicate launch) {
        int[] kept = IntStream.range(0, count())
                .filter(i -> launch.test(launches[i]))
                .toArray();
        return new Sample(
                Arrays.stream(kept).map(i -> launches[i]).toArray(),
                Arrays.stream(kept).mapToDouble(i -> values[i]).toArray());
    }
}
