package colltune.decide;

import colltune.algorithms.Choice;
import colltune.model.Point;
import colltune.stats.Estimate;
import colltune.stats.Term;
import java.util.List;

/**
 * One comparison of a {@link Curve}: a challenger ({@code ours}) against a reference ({@code theirs}) at one point,
 * which is a series in one calling style at one size. A pairing holds no times. The judge uses it both to request the
 * two times, and to look up their ratio in the journal.
 *
 * @param cell the sizes that the comparison stands for
 * @param code the algorithms that the two entrants run. Their time ratio can jump where these algorithms change, and is
 *     taken to be smooth elsewhere
 * @param ruleBytes the size at which Open MPI looks up the rule on trial. If the rule steers a step of the call, this
 *     is the step's size, which can differ from the call's
 */
record Pairing(Point point, Cell cell, Entrant ours, Entrant theirs, List<Choice> code, long ruleBytes) {
    /** The value of {@code ruleBytes} where no single rule is on trial. */
    static final long ALL_SIZES = -1;

    Pairing(Point point, Cell cell, Entrant ours, Entrant theirs, List<Choice> code) {
        this(point, cell, ours, theirs, List.copyOf(code), ALL_SIZES);
    }

    Pairing lookedUpAt(long size) {
        return new Pairing(point, cell, ours, theirs, code, size);
    }

    long bytes() {
        return point.bytes();
    }

    Estimate estimate(Evidence evidence) {
        return evidence.compare(bytes(), ours.name(), theirs.name());
    }

    List<Term> terms(Evidence evidence, double weight) {
        return evidence.terms(bytes(), ours.name(), theirs.name(), weight);
    }
}
