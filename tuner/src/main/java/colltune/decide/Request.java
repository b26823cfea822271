package colltune.decide;

import static java.util.stream.Collectors.groupingBy;

import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Point;
import colltune.model.Shape;
import colltune.rules.McaSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * One launch that an experiment asks for.
 *
 * @param parameters set on top of those of every launch
 * @param timings in the order in which to run them. Short of time, the last are left out
 */
public record Request(String purpose, Shape shape, McaSet parameters, List<Timing> timings) {
    /** Candidates to time side by side. The default comes first, if it is among them. */
    public record Timing(Point point, List<Candidate> candidates) {}

    /** One request for each shape of launch, with the small sizes first. */
    static List<Request> of(String purpose, McaSet parameters, Conditions conditions, Collection<Timing> timings) {
        Map<Shape, List<Timing>> byShape = timings.stream()
                .sorted(Comparator.comparingLong(timing -> timing.point().bytes()))
                .collect(groupingBy(
                        timing -> conditions.launch(timing.point().workload()).orElseThrow(),
                        TreeMap::new,
                        Collectors.toList()));
        return byShape.entrySet().stream()
                .map(launch -> new Request(purpose, launch.getKey(), parameters, launch.getValue()))
                .toList();
    }
}
