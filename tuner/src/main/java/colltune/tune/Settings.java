package colltune.tune;

import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import colltune.model.Grid;
import colltune.model.JobMix;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.store.RunInfo;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * The options of a run: what it tunes, and within what time. They come from the command line of {@code tune} or
 * {@code nightly}, or from {@code investigate} when it looks for a fix. A night checks its deployed rules with the
 * whole settings, and may tune {@link #only} a part of them.
 *
 * @param shapes the rank counts and layouts of the jobs to tune for
 * @param grid the message sizes to measure
 * @param assumed what the user promises of all programs with {@code --assume}, such as commutative operations
 * @param explore whether to look for a faster transport before the search
 * @param budget the time by which the run must end, in seconds since the command began; infinite if there is no limit
 * @param jobMix the cluster's real jobs from {@code --jobs}, to say how much of their work gets a set
 */
public record Settings(
        List<Collective> collectives,
        List<Shape> shapes,
        Layouts layouts,
        Grid grid,
        Set<Assumption> assumed,
        boolean explore,
        double budget,
        JobMix jobMix) {
    public Settings(
            List<Collective> collectives,
            List<Shape> shapes,
            Layouts layouts,
            Grid grid,
            Set<Assumption> assumed,
            boolean explore,
            double budget) {
        this(collectives, shapes, layouts, grid, assumed, explore, budget, JobMix.UNKNOWN);
    }

    public Settings withBudget(double seconds) {
        return new Settings(collectives, shapes, layouts, grid, assumed, explore, seconds, jobMix);
    }

    public Settings with(JobMix jobs) {
        return new Settings(collectives, shapes, layouts, grid, assumed, explore, budget, jobs);
    }

    /** How much of the cluster's work would get a set, if all shapes were measured. */
    public Optional<JobMix.Served> served() {
        return jobMix.servedBy(Sets.audiences(List.of(), shapes, layouts.allocation()::ranksOnAHost)
                .values());
    }

    /**
     * Returns these settings with only some collectives and shapes. The job mix is dropped, because a part of a run
     * says nothing about the cluster's work as a whole.
     */
    public Settings only(List<Collective> someCollectives, List<Shape> someShapes) {
        return new Settings(someCollectives, someShapes, layouts, grid, assumed, explore, budget);
    }

    /** Refuses sizes that the machine cannot hold. */
    public void checkMemory(Machine machine) {
        machine.checkMemory(largestCalls());
    }

    /** Refuses sizes that no call can carry. It starts no rank. */
    public void checkBuffers() {
        Machine.checkBuffers(largestCalls());
    }

    private List<Point> largestCalls() {
        return collectives.stream()
                .flatMap(collective -> shapes.stream().map(shape -> new Series(collective, shape)))
                .filter(grid::wants)
                .map(series -> Point.of(
                        series, Style.PLAIN, grid.of(series.collective()).max()))
                .toList();
    }

    public NavigableSet<Integer> rankCounts() {
        return shapes.stream().map(Shape::ranks).collect(Collectors.toCollection(TreeSet::new));
    }

    /** Returns the options that decide what is measured, as run.json stores them. The budget is not among them. */
    public Map<String, String> describe() {
        Map<String, String> settings = new LinkedHashMap<>();
        settings.put("collectives", Texts.list(collectives));
        settings.put("ranks", Texts.list(rankCounts()));
        settings.put(
                "ppn",
                Texts.list(shapes.stream()
                        .map(Shape::ppn)
                        .filter(ppn -> ppn > 0)
                        .distinct()
                        .sorted()
                        .toList()));
        long common = grid.limits().values().stream().min(Long::compare).orElse(grid.max());
        settings.put("sizes", new Grid(grid.min(), common, grid.type()).toString());
        if (common < grid.max()) {
            settings.put(
                    RunInfo.LARGER_SIZES,
                    Texts.list(collectives.stream()
                            .filter(each -> !each.has(Collective.Trait.NO_DATA)
                                    && grid.of(each).max() > common)
                            .map(each ->
                                    each + " to " + Texts.size(grid.of(each).max()))
                            .toList()));
        }
        if (!grid.demand().isEven()) {
            settings.put("profiles", grid.demand().toString());
        }
        settings.put("assume", Texts.list(assumed));
        settings.put("explore", explore ? "yes" : "");
        return settings;
    }
}
