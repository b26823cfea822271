package colltune.execute;

import colltune.model.Shape;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Puts shapes into as few launches as can hold them.
 *
 * @param layoutsNest whether a job with a stated layout numbers its ranks host by host
 * @param mostUnplaced up to this many ranks, a launcher that is left to itself places a small job like a larger one's first ranks
 * @param known jobs that have started before. They come first, so that one launch can take whatever is asked next
 */
public record Jobs(boolean layoutsNest, int mostUnplaced, List<Shape> known) {
    /** As launchers behave unless they are told otherwise. */
    public static Jobs on(int hosts, int slots) {
        return new Jobs(true, hosts == 1 ? Integer.MAX_VALUE : slots, List.of());
    }

    /** The shapes to launch, the largest first, each with those that it holds. */
    public SortedMap<Shape, List<Shape>> of(Collection<Shape> shapes) {
        SortedMap<Shape, List<Shape>> jobs = new TreeMap<>(Comparator.reverseOrder());
        known.forEach(job -> jobs.put(job, new ArrayList<>()));
        for (Shape shape : new TreeSet<>(shapes).reversed()) {
            Shape job = jobs.keySet().stream()
                    .filter(larger -> holds(larger, shape))
                    .findFirst()
                    .orElse(shape);
            jobs.computeIfAbsent(job, _ -> new ArrayList<>()).add(shape);
        }
        jobs.values().removeIf(List::isEmpty);
        return jobs;
    }

    private boolean holds(Shape job, Shape shape) {
        return (job.ppn() > 0 ? layoutsNest : job.ranks() <= mostUnplaced) && job.holds(shape);
    }
}
