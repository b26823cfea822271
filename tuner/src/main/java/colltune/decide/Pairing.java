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
 */
record Pairing(Point point, Cell cell, Entrant ours, Entrant theirs, List<Choice> code) {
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
