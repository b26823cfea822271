package colltune.decide;

import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Point;
import colltune.model.Shape;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Entrants to time at one point.
 *
 * @param job the ranks that take part
 * @param realSize whether it needs a launch of just those ranks
 */
public record Timing(String purpose, Point point, Shape job, boolean realSize, List<Entrant> entrants) {
    /** Nothing if the hosts that are left cannot hold a job for the point. */
    static Optional<Timing> of(Conditions conditions, String experiment, Point point, List<Entrant> entrants) {
        return conditions
                .job(point.workload())
                .filter(conditions.fits())
                .map(job -> new Timing(
                        conditions.purpose(experiment, point.series().shape()),
                        point,
                        job,
                        conditions.needsRealSize(job),
                        entrants));
    }

    public Timing with(List<Entrant> others) {
        return new Timing(purpose, point, job, realSize, others);
    }

    /** One timing for each point, with the default as its first entrant. Small sizes come first, so a short budget leaves the large ones out. */
    public static List<Timing> merged(List<Timing> timings) {
        Map<Timing, Map<Candidate, Entrant>> entrants = new LinkedHashMap<>();
        for (Timing timing : timings) {
            Map<Candidate, Entrant> own = entrants.computeIfAbsent(timing.with(List.of()), _ -> new LinkedHashMap<>());
            timing.entrants().forEach(entrant -> own.putIfAbsent(entrant.name(), entrant));
        }
        return entrants.entrySet().stream()
                .map(each -> each.getKey()
                        .with(each.getValue().values().stream()
                                .sorted(Comparator.comparing(
                                        entrant -> !entrant.name().equals(Candidate.DEFAULT)))
                                .toList()))
                .sorted(Comparator.comparingLong(timing -> timing.point().bytes()))
                .toList();
    }
}
