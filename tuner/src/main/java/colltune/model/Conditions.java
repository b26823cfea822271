package colltune.model;

import colltune.algorithms.Call;
import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The fixed facts that decisions about timings need: the Open MPI under test, and what is to be measured. The search
 * and the judge read them to plan their timings without touching the machine.
 *
 * <p>"The run" below is usually a {@code tune}. The forecast of {@code tune --dry-run}, a night's checks, {@code check
 * --live}, {@code compare} and {@code investigate} describe their timings in the same way.
 *
 * @param shapes the rank counts and ranks per host of the communicators that the run measures
 * @param placing gives the layout that the ranks of a shape really get
 * @param fits whether the hosts that are still in use can hold a shape
 * @param realSizeUpTo a shape of this many ranks or fewer is timed "at real size": in a job of just that many ranks,
 *     and never as part of a larger job
 */
public record Conditions(
        Platform platform,
        Grid grid,
        List<Collective> collectives,
        List<Shape> shapes,
        Function<Shape, Layout> placing,
        Predicate<Shape> fits,
        int realSizeUpTo) {
    public Conditions withRealSizeUpTo(int ranks) {
        return new Conditions(platform, grid, collectives, shapes, placing, fits, ranks);
    }

    public Layout layout(Shape shape) {
        return placing.apply(shape);
    }

    public Owner owner(Series series) {
        return platform.owner(series.collective(), layout(series.shape()));
    }

    public Call call(Series series, long bytes) {
        return series.call(platform.version(), bytes, grid.type()).in(owner(series));
    }

    /** Returns the series that the run measures, except those that the hosts still in use cannot hold. */
    public List<Series> series() {
        return collectives.stream()
                .flatMap(collective -> shapes.stream().filter(fits).map(shape -> new Series(collective, shape)))
                .filter(grid::wants)
                .toList();
    }

    /**
     * Returns the sizes at which a series may be timed. If the run does not tune the series' collective, the sizes are
     * limited so that no buffer exceeds the run's largest size.
     */
    public Grid span(Series series) {
        Collective collective = series.collective();
        return collectives.contains(collective)
                ? grid.of(collective)
                : new Grid(
                        grid.min(),
                        Math.max(
                                grid.min(),
                                grid.type()
                                        .round((double) grid.max()
                                                / collective.largestBuffer(
                                                        series.shape().ranks(), 1))),
                        grid.type());
    }

    public boolean needsRealSize(Shape shape) {
        return shape.ranks() <= realSizeUpTo;
    }

    /** Returns the {@link Observation#purpose} under which the journal keeps an experiment's times of a shape. */
    public String purpose(String experiment, Shape shape) {
        return needsRealSize(shape) ? experiment + Observation.AT_REAL_SIZE : experiment;
    }

    /**
     * Returns the shape of the job that a workload runs in, which is the communicator's shape in most styles.
     *
     * <p>In GROUPS and COLUMNS several communicators call at once, so the job must be larger. GROUPS takes the run's
     * smallest shape with the same ppn and at least twice the ranks. COLUMNS takes as many hosts as the communicator
     * has ranks, each as full as in the run's fullest layout on that many hosts. The result is empty if the run has no
     * such job.
     */
    public Optional<Shape> job(Workload workload) {
        Shape shape = workload.series().shape();
        return switch (workload.style()) {
            case GROUPS ->
                shapes.stream()
                        .filter(job -> job.ppn() == shape.ppn() && job.ranks() >= 2 * shape.ranks() && fits.test(job))
                        .min(Comparator.naturalOrder());
            case COLUMNS ->
                shapes.stream()
                        .filter(job -> shape.ppn() == 1 && job.ppn() > 1 && job.ranks() / job.ppn() >= shape.ranks())
                        .map(job -> new Shape(shape.ranks() * job.ppn(), job.ppn()))
                        .filter(fits)
                        .max(Comparator.naturalOrder());
            default -> Optional.of(shape);
        };
    }

    /** The styles other than plain that can be timed at a size. */
    public List<Style> styles(Series series, long bytes) {
        return Style.others(series.collective(), series.shape().ranks(), bytes).stream()
                .filter(style -> job(new Workload(series, style)).isPresent())
                .toList();
    }

    /** The style in which profiled programs make this call, if it can be timed; otherwise plain. */
    public Style usedStyle(Series series, long bytes) {
        Style used = grid.demand().style(series, bytes);
        return used != Style.PLAIN && styles(series, bytes).contains(used) ? used : Style.PLAIN;
    }
}
