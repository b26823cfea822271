package colltune.execute;

import colltune.model.Layout;
import colltune.model.Shape;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Function;

/**
 * Puts shapes into as few launches as can hold them.
 *
 * @param layoutsNest whether a job with a stated layout numbers its ranks host by host
 * @param mostUnplaced up to this many ranks, a launcher that is left to itself places a small job like a larger one's first ranks
 * @param known jobs that have started before. They come first, so that one launch can take whatever is asked next
 * @param alike whether the transport treats a shape, the second, inside a job as it would in a launch of its own
 */
public record Jobs(boolean layoutsNest, int mostUnplaced, List<Shape> known, BiPredicate<Shape, Shape> alike) {
    /** As launchers behave unless they are told otherwise. */
    public static Jobs on(int hosts, int slots) {
        return new Jobs(true, hosts == 1 ? Integer.MAX_VALUE : slots, List.of(), (_, _) -> true);
    }

    /** With the jobs that a run will know once it has started these shapes under a transport. */
    public Jobs expecting(Transport transport, Collection<Shape> shapes, Function<Shape, Layout> placing) {
        List<Shape> started = new ArrayList<>();
        Jobs jobs = new Jobs(
                layoutsNest,
                mostUnplaced,
                started,
                (job, shape) -> transport.treatsAlike(placing.apply(job), placing.apply(shape)));
        for (Shape shape : new TreeSet<>(shapes).reversed()) {
            if (!jobs.standIn(shape)) {
                started.add(shape);
            }
        }
        return jobs;
    }

    /** With just this job as a known one. */
    Jobs beginningWith(Shape job) {
        return new Jobs(layoutsNest, mostUnplaced, List.of(job), alike);
    }

    /** Whether a known job holds this shape, and treats it as a launch of its own would. */
    public boolean standIn(Shape shape) {
        return known.stream().anyMatch(job -> holds(job, shape) && alike.test(job, shape));
    }

    /** The shapes to launch, the largest first, each with those that it holds. A shape goes to a job that treats it alike.
     * If there is none, the shape is only a communicator within larger jobs, and so any of those will do.
     */
    public SortedMap<Shape, List<Shape>> of(Collection<Shape> shapes) {
        SortedMap<Shape, List<Shape>> jobs = new TreeMap<>(Comparator.reverseOrder());
        known.forEach(job -> jobs.put(job, new ArrayList<>()));
        for (Shape shape : new TreeSet<>(shapes).reversed()) {
            Shape job = jobs.keySet().stream()
                    .filter(larger -> holds(larger, shape))
                    .min(Comparator.comparing(larger -> !alike.test(larger, shape)))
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
