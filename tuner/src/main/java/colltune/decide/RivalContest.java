package colltune.decide;

import colltune.algorithms.Collective;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Rivals;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.McaSet;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.List;

/**
 * Sets up the {@link Duel} of tuned, with our rules, against its rivals: the other components that get its calls today.
 * A component's priority is one number for all collectives, so the rivals cannot be lowered for only some. Our rules
 * must therefore win in the collectives that were tuned, and be slower in no collective that the rivals serve.
 *
 * <p>A tuning run holds this duel after the verification, if the cluster has rivals such as hcoll or ucc. If tuned
 * wins, the written sets lower the rivals' priorities. Otherwise the rivals stay, and the collectives that they affect
 * get no rules.
 */
public final class RivalContest {
    private RivalContest() {}

    /** How tuned with our rules did. The rivals stay unless it wins. */
    public record Result(Rivals rivals, Duel.Outcome outcome) {
        public boolean rivalsStay() {
            return outcome.verdict() != Verdict.WINS;
        }

        /** Why the rivals stay, in words. */
        public String objection() {
            return outcome.worst()
                    .map(worst -> worst.point()
                            + (outcome.verdict() == Verdict.BROKEN
                                    ? " fails"
                                    : " takes "
                                            + Texts.factor(1 / worst.estimate().speedup()) + " as long"))
                    .orElse(outcome.wins() ? "not all that it serves could be timed" : "that is no sure gain");
        }
    }

    /**
     * Returns the duel. {@code ours} loads our rules and {@code theirs} loads today's rules. Both come on top of
     * parameters that lower the rivals' priorities, and this method raises the priorities again for {@code theirs}.
     */
    public static Duel duel(
            Conditions conditions, Journal journal, Rivals rivals, McaSet ours, McaSet theirs, String purpose) {
        List<Point> tuned = new ArrayList<>();
        List<Point> mustNotLose = new ArrayList<>();
        for (Collective collective : Collective.BLOCKING.stream()
                .filter(each -> rivals.affect(conditions.platform().version(), each))
                .toList()) {
            for (Shape shape :
                    conditions.shapes().stream().filter(conditions.fits()).toList()) {
                Series series = new Series(collective, shape);
                boolean decides = conditions.collectives().contains(collective)
                        && rivals.served().contains(collective);
                List<Long> sizes = conditions.span(series).sizes(collective);
                for (int i = 0; i < sizes.size(); i++) {
                    long size = sizes.get(i);
                    (decides ? tuned : mustNotLose).add(Point.of(series, Style.PLAIN, size));
                    if (i % 2 == 0) {
                        conditions
                                .styles(series, size)
                                .forEach(style -> mustNotLose.add(Point.of(series, style, size)));
                    }
                }
            }
        }
        return new Duel(
                conditions, journal, purpose, ours, theirs.with(rivals.originalPriorities()), tuned, mustNotLose);
    }
}
