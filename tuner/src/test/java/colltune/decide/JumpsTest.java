package colltune.decide;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JumpsTest {
    private static final int FILES = 2000;

    /** Latency plus bandwidth, with the bend anywhere, and one size made slower by {@code peak}. */
    private static double shareWithASpike(double noise, int launches, double peak) {
        Random random = new Random(17);
        long found = IntStream.range(0, FILES)
                .filter(_ -> {
                    double bend = Math.pow(2, random.nextDouble(6, 18));
                    long odd = 1L << random.nextInt(3, 24);
                    NavigableMap<Long, List<Double>> curve = new TreeMap<>();
                    for (long size = 4; size <= 1 << 24; size *= 2) {
                        double usec = 10 * (1 + size / bend) * (size == odd ? peak : 1);
                        curve.put(
                                size,
                                Stream.generate(() -> usec * Math.max(0.1, 1 + noise * random.nextGaussian()))
                                        .limit(launches)
                                        .toList());
                    }
                    return !Jumps.overSizes(curve, curve.size()).isEmpty();
                })
                .count();
        System.out.println(
                "noise " + noise + ", " + launches + " launches, peak " + peak + ": " + found + " of " + FILES);
        return (double) found / FILES;
    }

    @ParameterizedTest
    @CsvSource({"0.1,1", "0.1,2", "0.1,3", "0.1,10", "0.02,1"})
    void smoothCurvesRarelyShowASpike(double noise, int launches) {
        assertThat(shareWithASpike(noise, launches, 1)).isLessThanOrEqualTo(0.05);
    }

    @ParameterizedTest
    @CsvSource({"1,3,0.9", "3,3,0.95"})
    void aPeakIsFoundInTheSameNoise(int launches, double peak, double share) {
        assertThat(shareWithASpike(0.1, launches, peak)).isGreaterThan(share);
    }
}
