package colltune.decide;

import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How setup B compares with setup A, such as the two sides of {@code compare}. Neither setup is the default, so
 * "faster" and "slower" need the same proof.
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

    Difference and(Difference other) {
        return this == SAME || this == other ? other : other == SAME ? this : MIXED;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
