package colltune.decide;

import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Workload;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Gives the evidence of one purpose, and works it out again only where the journal has grown. */
final class EvidenceCache {
    private final String purpose;
    private final Map<Workload, Evidence> known = new HashMap<>();

    EvidenceCache(String purpose) {
        this.purpose = purpose;
    }

    Optional<Evidence> of(Journal journal, Workload workload) {
        return journal.curves(purpose, workload)
                .map(curves -> known.compute(
                        workload,
                        (_, old) -> old != null && old.curves() == curves && old.isCurrent()
                                ? old
                                : new Evidence(curves, searched(journal, workload))));
    }

    /** The search has timed the same calls in many launches, so it knows their noise best. */
    private List<Evidence> searched(Journal journal, Workload workload) {
        return purpose.equals(Observation.SEARCH)
                ? List.of()
                : journal.curves(Observation.SEARCH, workload).map(curves -> new Evidence(curves, List.of())).stream()
                        .toList();
    }
}
