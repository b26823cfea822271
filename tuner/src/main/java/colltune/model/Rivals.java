package colltune.model;

import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import colltune.rules.McaSet;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * Components other than han that take calls from tuned, such as ucc or hcoll. tuned's rules act on those calls only if
 * the rivals' priorities are lowered.
 *
 * <p>The checks before measuring find the rivals. A run then tunes with the priorities lowered, and at the end times
 * tuned with the new rules against the rivals. The written sets lower the priorities only if tuned wins.
 *
 * @param served the collectives that the rivals take
 * @param originalPriorities the MCA parameters for the rivals' present priorities
 * @param lowered the MCA parameters for priorities just below tuned's. The rivals then keep the calls that tuned lacks,
 *     such as non-blocking calls, which the comparison with the rivals does not time
 */
public record Rivals(List<String> names, Set<Collective> served, McaSet originalPriorities, McaSet lowered) {
    /** Whether the rivals take a collective, or take another collective that its algorithms call. */
    public boolean affect(Version version, Collective collective) {
        return served.contains(collective) || !Collections.disjoint(served, collective.inner(version));
    }

    @Override
    public String toString() {
        return String.join(" and ", names);
    }
}
