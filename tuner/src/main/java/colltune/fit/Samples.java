package colltune.fit;

import java.util.Arrays;
import java.util.stream.IntStream;

/** The times of one choice at one size, at eight bytes each: the launch, then the logarithm of the time as a float. */
public final class Samples {
    static final Samples NONE = new Samples();

    private long[] packed = new long[1];
    private int count;
    private boolean sorted = true;

    /** The same launch's times of two choices, as logarithms. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and there are millions of times.
    record Pairs(int[] launches, double[] first, double[] second) {
        double[] logRatios() {
            double[] ratios = new double[launches.length];
            Arrays.setAll(ratios, i -> first[i] - second[i]);
            return ratios;
        }
    }

    void add(int launch, double usec) {
        if (count == packed.length) {
            packed = Arrays.copyOf(packed, count + 1 + count / 2);
        }
        packed[count++] = (long) launch << 32 | Integer.toUnsignedLong(Float.floatToIntBits((float) Math.log(usec)));
        sorted &= count == 1 || packed[count - 2] <= packed[count - 1];
    }

    public int count() {
        return count;
    }

    /** Microseconds, in ascending order. */
    public double[] times() {
        return IntStream.range(0, count)
                .mapToDouble(i -> Math.exp(log(i)))
                .sorted()
                .toArray();
    }

    /** Pairs by launch. Files that never ran the two together are paired in order instead. */
    Pairs with(Samples other) {
        sort();
        other.sort();
        int most = Math.min(count, other.count);
        int[] launches = new int[most];
        double[] first = new double[most];
        double[] second = new double[most];
        int n = 0;
        for (int i = 0, j = 0; i < count && j < other.count; ) {
            int order = Integer.compare(launch(i), other.launch(j));
            if (order == 0) {
                launches[n] = launch(i);
                first[n] = log(i);
                second[n++] = other.log(j);
            }
            i += order <= 0 ? 1 : 0;
            j += order >= 0 ? 1 : 0;
        }
        if (n == 0) {
            Arrays.setAll(launches, i -> i);
            Arrays.setAll(first, this::log);
            Arrays.setAll(second, other::log);
            n = most;
        }
        return new Pairs(Arrays.copyOf(launches, n), Arrays.copyOf(first, n), Arrays.copyOf(second, n));
    }

    private void sort() {
        if (!sorted) {
            Arrays.sort(packed, 0, count);
            sorted = true;
        }
    }

    private int launch(int index) {
        return (int) (packed[index] >> 32);
    }

    private double log(int index) {
        return Float.intBitsToFloat((int) packed[index]);
    }
}
