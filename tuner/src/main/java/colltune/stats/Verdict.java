package colltune.stats;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** What an estimate shows. This is the only definition of winning, of being slower and of losing. */
public enum Verdict {
    /** Faster by more than the least gain, beyond doubt. */
    WINS,
    /** No win, but a harmful slowdown is ruled out. */
    HARMLESS,
    /** Slower, and beyond doubt. */
    LOSES,
    /** None of those is shown. That is no tie: it may not have been timed at all. */
    UNKNOWN,
    /** It hung, crashed or was wrong where the default was not. */
    BROKEN;

    private static final double RISK_OF_A_LOOK = Thresholds.RISK / Thresholds.LOOKS;

    /** Whether the times speak against a challenger, sure or not. That keeps a new rule out, while a deployed one goes only if it {@link #LOSES}. */
    public static boolean isSlower(Estimate estimate) {
        return estimate.value() > Thresholds.LEAST_LOSS;
    }

    /** Whether more launches could make it a win. */
    public static boolean promises(Estimate estimate) {
        return estimate.value() < -Thresholds.LEAST_GAIN;
    }

    /** Whether the challenger may still be faster by as much as counts as a harm. Until that is ruled out, the two are not known to tie. */
    public static boolean mayHideAGain(Estimate estimate) {
        return estimate.isKnown() && 1 - estimate.doubtThatBelow(-Thresholds.HARM) > Thresholds.RISK;
    }

    public static Verdict of(Estimate estimate) {
        return ofFamily(List.of(estimate)).getFirst();
    }

    /**
     * Judges comparisons of which any false win counts, by Benjamini and Hochberg's procedure. If none truly wins, the chance of any win
     * stays below the risk however many there are; real winners make the test no harder for others.
     */
    public static List<Verdict> ofFamily(List<Estimate> family) {
        double[] doubts = family.stream()
                .mapToDouble(each -> each.launches() < Thresholds.LEAST_LAUNCHES || !promises(each)
                        ? 1
                        : each.doubtThatBelow(-Thresholds.LEAST_GAIN))
                .toArray();
        double[] sorted = Arrays.stream(doubts).sorted().toArray();
        int wins = sorted.length;
        while (wins > 0 && sorted[wins - 1] > RISK_OF_A_LOOK * wins / sorted.length) {
            wins--;
        }
        double most = RISK_OF_A_LOOK * wins / sorted.length;
        return IntStream.range(0, doubts.length)
                .mapToObj(i -> doubts[i] <= most ? WINS : withoutAWin(family.get(i)))
                .toList();
    }

    private static Verdict withoutAWin(Estimate estimate) {
        if (!estimate.isKnown()) {
            return UNKNOWN;
        }
        if (isSlower(estimate)) {
            return estimate.launches() >= Thresholds.LEAST_LAUNCHES && 1 - estimate.doubtThatBelow(0) < RISK_OF_A_LOOK
                    ? LOSES
                    : UNKNOWN;
        }
        return estimate.doubted().doubtThatBelow(Thresholds.HARM) < Thresholds.RISK ? HARMLESS : UNKNOWN;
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
