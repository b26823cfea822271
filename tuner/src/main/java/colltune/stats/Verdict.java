package colltune.stats;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** What an estimate shows. This is the only definition of winning and of losing. */
public enum Verdict {
    /** Faster by more than the least gain, beyond doubt. */
    WINS,
    /** Slower beyond doubt, and by more than the least loss. */
    LOSES,
    UNDECIDED,
    /** It hung, crashed or was wrong where the default was not. */
    BROKEN;

    private static final double RISK_OF_A_LOOK = Thresholds.RISK / Thresholds.LOOKS;

    public static Verdict of(Estimate estimate) {
        return ofFamily(List.of(estimate)).getFirst();
    }

    /**
     * Judges comparisons of which any false win counts, by Benjamini and Hochberg's procedure. If none truly wins, the
     * chance of any win stays below the risk however many there are; real winners make the test no harder for others.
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
                .mapToObj(i -> doubts[i] <= most ? WINS : loses(family.get(i)) ? LOSES : UNDECIDED)
                .toList();
    }

    private static boolean loses(Estimate estimate) {
        return estimate.launches() >= Thresholds.LEAST_LAUNCHES
                && estimate.value() > Thresholds.LEAST_LOSS
                && 1 - estimate.doubtThatBelow(0) < RISK_OF_A_LOOK;
    }

    /** Whether more launches could make it a win. */
    public static boolean promises(Estimate estimate) {
        return estimate.value() < -Thresholds.LEAST_GAIN;
    }

    /** Whether a harmful slowdown is ruled out, so that a point needs no more launches. A single launch may be the odd one. */
    public static boolean isHarmless(Estimate estimate) {
        return (estimate.launches() > 1 ? estimate : estimate.doubted()).doubtThatBelow(Thresholds.HARM)
                < Thresholds.RISK;
    }
}
