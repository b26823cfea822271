package colltune.report;

import colltune.decide.KeptReason;
import colltune.model.Texts;
import colltune.store.Summary;

/**
 * Short phrases for ranges of message sizes and of rank counts, such as "512 B - 4 KiB" and "6 or more". Every listing
 * of rules uses them, whether it is of a run, of a site or from {@code which}.
 *
 * <p>For a run's summary and page, the class also words what happened in a range of one series: the rule's speed-up,
 * the reason why the default was kept, and the crossovers.
 */
public final class RangeText {
    private RangeText() {}

    /** Both ends are inclusive. A {@code to} of 0 stands for all message sizes. */
    public static String sizes(long from, long to) {
        return to == 0 ? "all sizes" : from == to ? Texts.size(from) : Texts.size(from) + " - " + Texts.size(to);
    }

    public static String sizes(Summary.Range range) {
        return sizes(range.from(), range.to());
    }

    /** Why a range has no rule. */
    public static String kept(Summary.Range range) {
        return "default kept: " + reason(range);
    }

    /**
     * Why the default was kept. A range's {@code why}, if it has one, names the faster algorithm that was passed up.
     * Otherwise the code of the reason is put into words. Runs of the oldest releases have no such code.
     */
    static String reason(Summary.Range range) {
        return range.why()
                .orElse(
                        switch (range.reason()) {
                            case "default_won" -> "it was fastest at most sizes";
                            case "tie" -> "a tie";
                            case "too_noisy" -> "too noisy to tell";
                            case "unsafe" -> "a faster algorithm is not safe in the top-level set";
                            case "loses_elsewhere" -> "a faster algorithm slows other calls down";
                            case "not_measured" -> "not timed";
                            default -> "no rule beat it";
                        });
    }

    /**
     * Whether nothing was timed in the range. A range without a rule says so in its reason. A range with a rule shows
     * it by a speed-up of exactly 1 with no interval, which real times never give.
     */
    static boolean isUntimed(Summary.Range range) {
        return range.algorithm() == 0
                ? range.reason().equals(KeptReason.NOT_MEASURED.toString())
                : range.speedupLow() == 1 && range.speedupHigh() == 1;
    }

    /** The gain of a range that has a rule. */
    public static String speedup(Summary.Range range) {
        if (isUntimed(range)) {
            return range.after().equals(range.before()) ? "the same algorithm" : "not timed";
        }
        return speedup(range.speedup(), range.speedupLow(), range.speedupHigh());
    }

    static String speedup(double speedup, double low, double high) {
        return Texts.factor(speedup, low, high) + (GainText.isLoss(speedup) ? ", a loss" : "");
    }

    public static String ranks(int from, int to) {
        return from == to ? Integer.toString(from) : to == Integer.MAX_VALUE ? from + " or more" : from + "-" + to;
    }

    public static String crossing(Summary.Crossing crossing) {
        String span = Texts.size(crossing.low()) + " - " + Texts.size(crossing.high());
        String interval =
                switch (crossing.kind()) {
                    case "switch" -> "the default's own switch point";
                    case "step" -> "a step within " + span;
                    case "rough" -> "roughly " + span + "; too few launches for an interval";
                    default -> "90% interval " + span;
                };
        return "at " + Texts.size(crossing.bytes()) + " (" + interval + "): " + crossing.below() + " to "
                + crossing.above() + (crossing.note().isEmpty() ? "" : ". " + crossing.note());
    }
}
