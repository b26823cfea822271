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
 * Packs shapes into as few launches as can hold them. A shape is a rank count with a number of ranks per host. For
 * example, a job of 16 ranks at 4 per host also holds 8 ranks at 4 per host, and 4 ranks at 1 per host.
 *
 * <p>Starting a job is slow, so timings and proofs run small shapes on a part of a larger job's ranks. The quick checks
 * before measuring, the sharing of a time budget and the forecast use the same packing to know which jobs will start.
 *
 * @param layoutsNest whether a job with a stated number of ranks per host numbers its ranks host by host
 * @param mostUnplaced the most ranks of a job without a stated layout that can hold smaller jobs. Up to this count, the
 *     launcher places a small job like the first ranks of a larger job
 * @param known the jobs that have started before. They are preferred, so that one launch can take whatever is asked
 *     next
 * @param alike takes a job and a shape, and says whether the transport treats the shape inside the job as it would in a
 *     separate launch
 */
public record JobPacking(boolean layoutsNest, int mostUnplaced, List<Shape> known, BiPredicate<Shape, Shape> alike) {
    /** Returns the packing for a launcher with its default mapping, before any job has started. */
    public static JobPacking on(int hosts, int slots) {
        return new JobPacking(true, hosts == 1 ? Integer.MAX_VALUE : slots, List.of(), (_, _) -> true);
    }

    /** Predicts the packing after a run has started these shapes under a transport, with the jobs known by then. */
    public JobPacking expecting(Transport transport, Collection<Shape> shapes, Function<Shape, Layout> placing) {
        List<Shape> started = new ArrayList<>();
        JobPacking jobs = new JobPacking(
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

    /** Returns a copy in which the given job is the only known job. */
    JobPacking beginningWith(Shape job) {
        return new JobPacking(layoutsNest, mostUnplaced, List.of(job), alike);
    }

    /**
     * Whether a known job can stand in for this shape: the job holds the shape, and the transport treats the shape
     * there as it would in a separate launch.
     */
    public boolean standIn(Shape shape) {
        return known.stream().anyMatch(job -> holds(job, shape) && alike.test(job, shape));
    }

    /**
     * Returns the jobs to launch, the largest first, each with the shapes that run inside it.
     *
     * <p>A shape goes to a job in which the transport treats it as in a separate launch. If no such job holds the
     * shape, the shape occurs only as a communicator within larger jobs, so any job that holds it will do.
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
