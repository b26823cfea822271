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
 * A request of an {@link Experiment}: time these entrants at one point, which is a series in one calling style at one
 * size. An entrant is one way of making the call, such as the default or a forced algorithm. A timing holds no times:
 * {@code Rounds} packs the requests into launches, and puts the times into the journal.
 *
 * @param purpose the label of the times in the journal
 * @param job the shape of the job whose ranks take part
 * @param realSize whether that job needs a launch of its own, instead of running on some ranks of a larger job
 */
public record Timing(String purpose, Point point, Shape job, boolean realSize, List<Entrant> entrants) {
    /** Returns the request for a point, or empty if the remaining hosts cannot hold a job for the point. */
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

    /**
     * Merges the requests for the same purpose and point into one timing, with the default as its first entrant. Small
     * sizes come first, so a short budget leaves the large sizes out.
     */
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
