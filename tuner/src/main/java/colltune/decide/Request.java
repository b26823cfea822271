package colltune.decide;

import static java.util.stream.Collectors.groupingBy;

import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Point;
import colltune.model.Shape;
import colltune.rules.McaSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What an experiment wants timed in a job of one shape. Requests that differ only in their shapes can share a launch.
 *
 * @param parameters set on top of those of every launch
 * @param timings in the order in which to run them. Short of time, the last are left out
 * @param realSize whether it needs a launch of just its shape
 */
public record Request(String purpose, Shape shape, McaSet parameters, List<Timing> timings, boolean realSize) {
    /** Candidates to time side by side. The default comes first, if it is among them. */
    public record Timing(Point point, List<Candidate> candidates) {}

    /** One request for each shape of job, with the small sizes first. Timings of the same point become one. */
    static List<Request> of(String purpose, McaSet parameters, Conditions conditions, Collection<Timing> timings) {
        Map<Point, Set<Candidate>> merged = new LinkedHashMap<>();
        timings.forEach(timing -> merged.computeIfAbsent(timing.point(), _ -> new LinkedHashSet<>())
                .addAll(timing.candidates()));
        Map<Shape, List<Timing>> byShape = merged.entrySet().stream()
                .map(each -> new Timing(each.getKey(), List.copyOf(each.getValue())))
                .sorted(Comparator.comparingLong(timing -> timing.point().bytes()))
                .collect(groupingBy(
                        timing -> conditions.job(timing.point().workload()).orElseThrow(),
                        TreeMap::new,
                        Collectors.toList()));
        return byShape.entrySet().stream()
                .map(job -> new Request(
                        purpose, job.getKey(), parameters, job.getValue(), conditions.needsRealSize(job.getKey())))
                .toList();
    }
}
