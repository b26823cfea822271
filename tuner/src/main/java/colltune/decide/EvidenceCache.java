package colltune.decide;

import colltune.algorithms.Datatype;
import colltune.model.Curves;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Workload;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Gives the {@link Evidence} of each workload (a series in one calling style) in a journal: its times, ready for
 * comparing. Experiments read the journal again after every answer of the ranks, so the evidence is worked out again
 * only when the workload has new times. A <i>purpose</i> is the label that keeps one experiment's times apart from
 * another's in the journal.
 */
public final class EvidenceCache {
    private record Key(String purpose, Workload workload) {}

    private final Journal journal;
    private final Map<Key, Evidence> known = new HashMap<>();
    private final Evidence none = new Evidence(new Curves(Datatype.INT), List.of());

    public EvidenceCache(Journal journal) {
        this.journal = journal;
    }

    public Journal journal() {
        return journal;
    }

    public Evidence of(String purpose, Workload workload) {
        Key key = new Key(purpose, workload);
        Evidence old = known.get(key);
        if (old != null && old.isCurrent()) {
            return old;
        }
        Optional<Curves> curves = journal.curves(purpose, workload);
        if (curves.isEmpty()) {
            return none;
        }
        // The search has timed the same calls, so its times help to estimate their noise.
        Evidence fresh = new Evidence(
                curves.get(),
                purpose.equals(Observation.SEARCH) ? List.of() : List.of(of(Observation.SEARCH, workload)));
        known.put(key, fresh);
        return fresh;
    }
}
