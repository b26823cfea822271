package colltune.execute;

import colltune.model.Shape;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Puts shapes into as few launches as can hold them.
 *
 * @param layoutsNest whether a job with a stated layout numbers its ranks host by host
 * @param mostUnplaced up to this many ranks, a launcher that is left to itself places a small job like a larger one's first ranks
 * @param roomy a job that is known to start, for shapes of which none holds the others
 */
public record Jobs(boolean layoutsNest, int mostUnplaced, Optional<Shape> roomy) {
    /** As launchers behave unless they are told otherwise. */
    public static Jobs on(int hosts, int slots) {
        return new Jobs(true, hosts == 1 ? Integer.MAX_VALUE : slots, Optional.empty());
    }

    /** The shapes to launch, each with those that it holds. */
    public SortedMap<Shape, List<Shape>> of(Collection<Shape> shapes) {
        SortedMap<Shape, List<Shape>> jobs = new TreeMap<>(Comparator.reverseOrder());
        for (Shape shape : new TreeSet<>(shapes).reversed()) {
            Shape job = jobs.keySet().stream()
                    .filter(larger -> (larger.ppn() > 0 ? layoutsNest : larger.ranks() <= mostUnplaced)
                            && Seating.holds(larger, shape))
                    .findFirst()
                    .orElse(shape);
            jobs.computeIfAbsent(job, _ -> new ArrayList<>()).add(shape);
        }
        if (jobs.size() > 1
                && layoutsNest
                && roomy.filter(job -> shapes.stream().allMatch(shape -> Seating.holds(job, shape)))
                        .isPresent()) {
            jobs.clear();
            jobs.put(roomy.orElseThrow(), List.copyOf(new TreeSet<>(shapes).reversed()));
        }
        return jobs;
    }
}
