package colltune.decide;

import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Series;
import colltune.model.Style;
import colltune.model.Workload;
import colltune.stats.Thresholds;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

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

    /** Whether a series, in all its styles, has had fewer launches than this. Disturbed ones are made up for, within limits. */
    boolean hasLaunchesLeft(Journal journal, Series series, int most) {
        int disturbed = of(journal, Workload.plain(series))
                .map(plain ->
                        plain.curves().launches().size() - plain.launches().size())
                .orElse(0);
        // Groups run in a larger job, which may be another launch.
        Map<Boolean, Set<Integer>> launches = new HashMap<>();
        for (Style style : Style.values()) {
            journal.curves(purpose, new Workload(series, style))
                    .ifPresent(curves -> launches.computeIfAbsent(style == Style.GROUPS, _ -> new HashSet<>())
                            .addAll(curves.launches()));
        }
        return launches.values().stream()
                .allMatch(own -> own.size() < Math.min(most + disturbed, Thresholds.MOST_ATTEMPTS));
    }

    /** The search has timed the same calls in many launches, so it knows their noise best. */
    private List<Evidence> searched(Journal journal, Workload workload) {
        return purpose.equals(Observation.SEARCH)
                ? List.of()
                : journal.curves(Observation.SEARCH, workload).map(curves -> new Evidence(curves, List.of())).stream()
                        .toList();
    }
}
