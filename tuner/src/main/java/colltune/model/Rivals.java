package colltune.model;

import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import colltune.rules.McaSet;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * Components other than han that take calls from tuned, such as ucc or hcoll.
 *
 * @param served the collectives that they take
 * @param asTheyAre their priorities
 * @param lowered priorities just below tuned's. They then keep what tuned lacks, such as non-blocking calls, which nothing here times
 */
public record Rivals(List<String> names, Set<Collective> served, McaSet asTheyAre, McaSet lowered) {
    /** Whether their priority matters to a collective. */
    public boolean affect(Version version, Collective collective) {
        return served.contains(collective) || !Collections.disjoint(served, collective.inner(version));
    }

    @Override
    public String toString() {
        return String.join(" and ", names);
    }
}
