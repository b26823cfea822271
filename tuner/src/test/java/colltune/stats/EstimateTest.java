package colltune.stats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.data.Offset.offset;

import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The estimator and the verdicts, on made-up normal noise. */
class EstimateTest {
    private static final Noise NOISE = new Noise(0.1, 0.1);

    private final Random random = new Random(1);
    private int nextLaunch;

    private static Sample sample(int firstLaunch, double... values) {
        return new Sample(
                IntStream.range(firstLaunch, firstLaunch + values.length).toArray(), values);
    }

    /** So many sizes in the same new launches, each launch with its own luck. */
    private List<Term> sizes(int count, int launches, double truth, double weight, Noise real) {
        double[] luck = random.doubles(launches)
                .map(_ -> real.between() * random.nextGaussian())
                .toArray();
        int first = nextLaunch;
        nextLaunch += launches;
        return IntStream.range(0, count)
                .mapToObj(_ -> new Term(
                        weight / count,
                        sample(
                                first,
                                Arrays.stream(luck)
                                        .map(shared -> truth + shared + real.within() * random.nextGaussian())
                                        .toArray()),
                        NOISE))
                .toList();
    }

    private Estimate separate(double truth, int launches) {
        return Estimate.of(
                Stream.concat(sizes(10, launches, truth, 1, NOISE).stream(), sizes(10, launches, 0, -1, NOISE).stream())
                        .toList());
    }

    @Test
    void timesOfDifferentLaunchesAreNeverPaired() {
        assertThat(sample(0, 1, 2, 3).minus(sample(3, 1, 2, 3)).count()).isZero();
        assertThat(sample(0, 1, 2, 7).minus(sample(2, 4, 5)).values()).containsExactly(3.0);
    }

    @Test
    void moreSizesDoNotAverageOutTheLuckOfALaunch() {
        assertThat(IntStream.range(0, 200)
                        .mapToDouble(
                                _ -> Estimate.of(sizes(100, 4, 0, 1, NOISE)).error())
                        .average()
                        .orElseThrow())
                .isBetween(0.045, 0.055);
    }

    @Test
    void intervalsFromSeparateLaunchesHoldTheTruthNineTimesInTen() {
        assertThat(IntStream.range(0, 1000)
                        .mapToObj(_ -> separate(-Math.log(2), 3))
                        .filter(each -> each.speedupLow() <= 2 && 2 <= each.speedupHigh())
                        .count())
                .isBetween(880L, 960L);
    }

    @Test
    void oneOddLaunchCannotCarryTheMeanOff() {
        assertThat(Estimate.of(List.of(new Term(1, sample(0, -0.7, -0.7, 1.5), NOISE)))
                        .value())
                .isBetween(-0.7, -0.6);
    }

    @Test
    void manySeriesAndManyLooksGiveFewFalseWins() {
        long runs = IntStream.range(0, 60)
                .filter(_ -> IntStream.rangeClosed(3, 8)
                        .anyMatch(launches -> Verdict.ofFamily(IntStream.range(0, 100)
                                        .mapToObj(_ -> separate(0, launches))
                                        .toList())
                                .contains(Verdict.WINS)))
                .count();
        assertThat(runs).isLessThanOrEqualTo(3);
    }

    @Test
    void realWinnersStillWinAmongMany() {
        List<Verdict> verdicts = Verdict.ofFamily(IntStream.range(0, 280)
                .mapToObj(i -> separate(i < 50 ? -0.7 : 0, 4))
                .toList());
        assertThat(verdicts.subList(0, 50)).containsOnly(Verdict.WINS);
    }

    @ParameterizedTest
    @CsvSource({
        "-0.5,0.05,3,WINS",
        "-0.5,0.05,2,HARMLESS",
        "-0.015,0.001,8,HARMLESS",
        "0.04,0.001,8,HARMLESS",
        "0.04,0.05,8,UNKNOWN",
        "0.09,0.01,3,LOSES",
        "0,0,0,UNKNOWN",
        "0.3,0.2,3,UNKNOWN",
        "0.7,0.01,2,UNKNOWN"
    })
    void aVerdictNeedsSizeCertaintyAndThreeLaunches(double value, double error, int launches, Verdict expected) {
        assertThat(Verdict.of(new Estimate(value, error, 8, launches))).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"0.02,0.2", "0.2,0"})
    void theNoiseModelTellsTheTwoKindsApart(double within, double between) {
        NavigableMap<Long, Sample> curve = new TreeMap<>();
        sizes(40, 16, 0, 1, new Noise(within, between))
                .forEach(term -> curve.put(1024 + 64L * curve.size(), term.sample()));
        Noise found = new NoiseModel(List.of(curve), Thresholds.PAIRED_NOISE).at(2048);
        assertThat(found.within()).isCloseTo(within, offset(0.03));
        assertThat(found.between()).isCloseTo(between, offset(0.07));
    }
}
