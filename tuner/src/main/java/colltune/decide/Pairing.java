package colltune.decide;

import colltune.algorithms.Choice;
import colltune.model.Point;
import colltune.stats.Estimate;
import colltune.stats.Term;
import java.util.List;

/**
 * A point at which a challenger is compared with a reference.
 *
 * @param code the algorithms that the two run. Their ratio can jump where these change, and is smooth elsewhere
 * @param ruleBytes the size at which the rule on trial is looked up. A step's size is not that of its call
 */
record Pairing(Point point, Cell cell, Entrant ours, Entrant theirs, List<Choice> code, long ruleBytes) {
    /** In place of a rule's size, where no single rule is on trial. */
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
