package colltune.stats;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * What an {@link Estimate} proves about a challenger, such as a new rule, against its reference. This is the only
 * definition of winning, of being slower and of losing.
 *
 * <p>A new rule must win, and be harmless wherever else calls reach it. A deployed rule is withdrawn only if it loses
 * or is broken. The same verdicts decide between transports, between the sides of {@code compare}, and on the fixes
 * that {@code investigate} tries.
 */
public enum Verdict {
    /** The challenger is faster by more than {@link Thresholds#LEAST_GAIN}, beyond doubt. */
    WINS,
    /** No win is shown, but a slowdown of {@link Thresholds#HARM} or more is ruled out. */
    HARMLESS,
    /** The challenger is slower, beyond doubt. */
    LOSES,
    /** The times prove nothing. This is not a tie: the challenger may not have been timed at all. */
    UNKNOWN,
    /** The challenger hung, crashed or gave a wrong result where the default did not. */
    BROKEN;

    /**
     * The accepted chance of a false win or loss in one test. A comparison is tested again after each launch, so the
     * whole risk is divided among these looks.
     */
    private static final double RISK_OF_A_LOOK = Thresholds.RISK / Thresholds.LOOKS;

    /**
     * Whether the challenger looks slower, however uncertain the estimate is. This is enough to keep a new rule out,
     * while a deployed rule is withdrawn only if it {@link #LOSES}.
     */
    public static boolean isSlower(Estimate estimate) {
        return estimate.value() > Thresholds.LEAST_LOSS;
    }

    /** Whether the estimated gain is large enough that more launches could prove a win. */
    public static boolean promises(Estimate estimate) {
        return estimate.value() < -Thresholds.LEAST_GAIN;
    }

    /**
     * Whether the challenger may still be faster by {@link Thresholds#HARM} or more. Until such a gain is ruled out,
     * the two sides are not known to tie.
     */
    public static boolean mayHideAGain(Estimate estimate) {
        return estimate.isKnown() && 1 - estimate.pValueBelow(-Thresholds.HARM) > Thresholds.RISK;
    }

    public static Verdict of(Estimate estimate) {
        return ofFamily(List.of(estimate)).getFirst();
    }

    /**
     * Judges several comparisons together, by Benjamini and Hochberg's procedure, and returns their verdicts in order.
     * If no challenger is truly faster, the chance of any win stays below {@link Thresholds#RISK}, however many
     * comparisons there are. Real winners make the test no harder for the others.
     */
    public static List<Verdict> ofFamily(List<Estimate> family) {
        double[] pValues = family.stream()
                .mapToDouble(each -> each.launches() < Thresholds.LEAST_LAUNCHES || !promises(each)
                        ? 1
                        : each.pValueBelow(-Thresholds.LEAST_GAIN))
                .toArray();
        double[] sorted = Arrays.stream(pValues).sorted().toArray();
        int wins = sorted.length;
        while (wins > 0 && sorted[wins - 1] > RISK_OF_A_LOOK * wins / sorted.length) {
            wins--;
        }
        double winningLimit = RISK_OF_A_LOOK * wins / sorted.length;
        return IntStream.range(0, pValues.length)
                .mapToObj(i -> pValues[i] <= winningLimit ? WINS : withoutAWin(family.get(i)))
                .toList();
    }

    private static Verdict withoutAWin(Estimate estimate) {
        if (!estimate.isKnown()) {
            return UNKNOWN;
        }
        if (isSlower(estimate)) {
            return estimate.launches() >= Thresholds.LEAST_LAUNCHES && 1 - estimate.pValueBelow(0) < RISK_OF_A_LOOK
                    ? LOSES
                    : UNKNOWN;
        }
        return estimate.doubted().pValueBelow(Thresholds.HARM) < Thresholds.RISK ? HARMLESS : UNKNOWN;
    }

    public boolean rulesOutHarm() {
        return this == WINS || this == HARMLESS;
    }

    public boolean showsHarm() {
        return this == LOSES || this == BROKEN;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
