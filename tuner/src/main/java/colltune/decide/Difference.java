package colltune.decide;

import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How setup B compares with setup A: the verdict of {@code compare} on collectives, benchmark files or whole jobs. It
 * also decides whether two benchmark files are too unlike to be pooled. Neither setup is the default, so "faster" and
 * "slower" need the same proof.
 */
public enum Difference {
    FASTER,
    SLOWER,
    /** Faster at some points and slower at others. */
    MIXED,
    /** No difference was shown. */
    SAME;

    /**
     * Judges several estimates of B's time over A's together. The bar is raised for their number, and for testing both
     * directions, since any false verdict would mislead.
     *
     * @param least the log ratio that a difference must exceed beyond doubt
     */
    static List<Difference> ofFamily(List<Estimate> family, double least) {
        // Verdict only tests for a gain of over LEAST_GAIN. So each estimate is tested twice, the second time with its
        // sign turned, and is shifted so that the bar becomes least.
        List<Verdict> verdicts = Verdict.ofFamily(Stream.of(1, -1)
                .flatMap(sign -> family.stream()
                        .map(each -> new Estimate(
                                sign * each.value() + least - Thresholds.LEAST_GAIN,
                                each.error(),
                                each.freedom(),
                                each.launches())))
                .toList());
        return IntStream.range(0, family.size())
                .mapToObj(i -> verdicts.get(i) == Verdict.WINS
                        ? FASTER
                        : verdicts.get(family.size() + i) == Verdict.WINS ? SLOWER : SAME)
                .toList();
    }

    /** Combines the verdicts of two points: SAME gives way to any other verdict, and FASTER with SLOWER is MIXED. */
    Difference and(Difference other) {
        return this == SAME || this == other ? other : other == SAME ? this : MIXED;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
