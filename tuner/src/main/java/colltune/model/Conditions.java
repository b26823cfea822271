package colltune.model;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToIntFunction;

/**
 * What decisions need to know about a run.
 *
 * @param shapes those that it measures
 * @param perHost the most ranks that a shape has on one host
 * @param shared the blocks of tuned's file that rules for han must leave as they are
 * @param realSizeUpTo shapes of so many ranks or fewer get launches of their own, and are never part of a larger job
 */
public record Conditions(
        Platform platform,
        Grid grid,
        Han han,
        List<Shape> shapes,
        ToIntFunction<Shape> perHost,
        SharedBlocks shared,
        int realSizeUpTo) {
    public Conditions(Platform platform, Grid grid, Han han, List<Shape> shapes, ToIntFunction<Shape> perHost) {
        this(platform, grid, han, shapes, perHost, SharedBlocks.NONE, 0);
    }

    public Conditions with(SharedBlocks blocks) {
        return new Conditions(platform, grid, han, shapes, perHost, blocks, realSizeUpTo);
    }

    /** The series of a collective that han owns, or those that tuned does. */
    public List<Series> series(Collective collective, boolean underHan) {
        return shapes.stream()
                .map(shape -> new Series(collective, shape))
                .filter(series -> han.owns(series) == underHan && grid.wants(series))
                .toList();
    }

    public int hosts(Shape shape) {
        return Math.ceilDiv(shape.ranks(), perHost.applyAsInt(shape));
    }

    public Conditions withRealSizeUpTo(int ranks) {
        return new Conditions(platform, grid, han, shapes, perHost, shared, ranks);
    }

    public boolean needsRealSize(Shape shape) {
        return shape.ranks() <= realSizeUpTo;
    }

    /** The purpose of the times that a shape's rules are fitted to. */
    public String searchPurpose(Shape shape) {
        return needsRealSize(shape) ? Observation.REAL_SIZE_SEARCH : Observation.SEARCH;
    }

    public Call call(Series series, long bytes) {
        return han.call(series, bytes, grid.type());
    }

    /** The job that a workload runs in. Groups need one that holds two of them, and may have none. */
    public Optional<Shape> job(Workload workload) {
        Shape shape = workload.series().shape();
        return workload.style() != Style.GROUPS
                ? Optional.of(shape)
                : shapes.stream()
                        .filter(job -> job.ranks() >= 2 * shape.ranks() && hasGroupsLike(job, shape))
                        .min(Comparator.naturalOrder());
    }

    /** The rules for han's leaders also steer a job's own communicators of one rank a host, such as a grid's columns. */
    private boolean hasGroupsLike(Shape job, Shape shape) {
        return job.ppn() == shape.ppn()
                || (shape.ppn() == 1 && job.ppn() > 1 && han.serves(job) && job.ranks() / job.ppn() >= shape.ranks());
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

    /** Whether a choice is known to be just what the default runs. */
    public boolean isDefault(Series series, long bytes, Choice choice) {
        Call call = call(series, bytes);
        return choice.isDefault()
                || platform.usual(call)
                        .filter(usual -> Platform.isSame(call, choice, usual))
                        .isPresent();
    }
}
