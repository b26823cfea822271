package colltune.report;

import colltune.model.Texts;
import colltune.store.Summary;

/** The words for one series' ranges and crossovers, on a page and in a terminal. */
public final class RangeText {
    private RangeText() {}

    public static String sizes(long from, long to) {
        return to == 0 ? "all sizes" : from == to ? Texts.size(from) : Texts.size(from) + " - " + Texts.size(to);
    }

    public static String sizes(Summary.Range range) {
        return sizes(range.from(), range.to());
    }

    public static String kept(Summary.Range range) {
        return switch (range.reason()) {
            case "default_won" -> "kept: the default won";
            case "tie" -> "kept: a tie";
            case "too_noisy" -> "kept: too noisy";
            case "unsafe" -> "kept: the faster one is unsafe in the top-level set";
            case "loses_elsewhere" -> "kept: the faster one slows other calls down";
            case "not_measured" -> "kept: not measured";
            default -> "kept";
        };
    }

    public static String speedup(Summary.Range range) {
        return range.algorithm() == 0 ? "" : Texts.factor(range.speedup(), range.speedupLow(), range.speedupHigh());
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
