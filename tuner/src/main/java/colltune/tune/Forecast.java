package colltune.tune;

import colltune.algorithms.Collective;
import colltune.decide.Scope;
import colltune.execute.Jobs;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Layout;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.scheduler.Allocation;
import colltune.stats.Thresholds;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;

/**
 * What a run will probably cost, worked out with no launch. The constants are fitted to runs in which most rank counts get
 * rules; a run that finds none is quicker.
 *
 * @param ranks the counts that it measures
 * @param checked the counts in between at which it verifies predictions
 * @param jobs the shapes that it launches. Smaller ones run inside them
 * @param startSeconds what the largest job is taken to need before its ranks work
 */
public record Forecast(
        int launches,
        double seconds,
        double nodeHours,
        List<Integer> ranks,
        List<Integer> checked,
        List<Shape> jobs,
        double startSeconds) {
    /** The links between hosts are taken to carry this many gigabits a second. */
    public static final int GIGABITS = 10;

    /** A copy or a sum on one core. */
    private static final double SECONDS_A_BYTE = 0.55e-9;

    /** A timing of one candidate takes this many calls, and no less time than this. */
    private static final double CALLS = 4.5;

    private static final double LEAST_SECONDS = 0.0028;

    /** The timings of one size of the grid in a whole run. Rules, and so the calling styles, are rarer at large sizes. */
    private static final double SMALL_TIMINGS = 62;

    private static final double LARGE_TIMINGS = 30;
    private static final long LARGE = 256 << 10;

    /** What a checked count costs, relative to a measured one. */
    private static final double CHECKING = 0.35;

    private static final double LEGAL_SECONDS = 0.15;

    public static Forecast of(Settings settings, Platform platform) {
        return of(settings, platform, 1);
    }

    /** For a cluster that takes this many times as long as a typical one. */
    public static Forecast of(Settings settings, Platform platform, double pace) {
        Allocation allocation = settings.layouts().allocation();
        ToIntFunction<Shape> perHost = shape -> Math.min(
                shape.ranks(),
                shape.ppn() > 0
                        ? shape.ppn()
                        : Math.max(allocation.perHost(), Math.ceilDiv(shape.ranks(), allocation.hosts())));
        Communicators communicators = new Communicators(
                settings,
                settings.shapes(),
                settings.shapes(),
                platform,
                shape -> Layout.filling(shape.ranks(), perHost.applyAsInt(shape)));
        Conditions conditions = communicators.conditions(_ -> true);
        Set<Series> checks = new Scope(conditions, communicators::of, true, Set.of()).checked();
        List<Integer> checked = checks.stream()
                .map(series -> series.shape().ranks())
                .distinct()
                .sorted()
                .toList();
        SortedMap<Shape, List<Shape>> jobs =
                Jobs.on(allocation.hosts(), allocation.total()).of(conditions.shapes());
        Shape largest = jobs.firstKey();
        Rates rates = new Rates(allocation.perHost(), perHost);
        // The search, the verification and the closing launches. The smallest count is then checked in launches of its
        // own.
        int ofEachJob = 2 * Thresholds.FEW_LAUNCHES + Thresholds.LEAST_LAUNCHES;
        List<Shape> small = communicators.of(conditions.shapes().getFirst().ranks()).stream()
                .filter(shape -> !jobs.containsKey(shape))
                .toList();
        double seconds =
                ofEachJob * jobs.keySet().stream().mapToDouble(rates::start).sum()
                        + small.stream().mapToDouble(rates::start).sum();
        for (Collective collective : settings.collectives()) {
            seconds += LEGAL_SECONDS * platform.algorithms(collective).size();
        }
        ToDoubleFunction<Series> work = series -> rates.work(series.collective(), series.shape(), conditions.grid());
        seconds += conditions.series().stream().mapToDouble(work).sum()
                + CHECKING * checks.stream().mapToDouble(work).sum();
        seconds = Math.ceil(Math.min(pace * seconds, settings.budget()));
        return new Forecast(
                ofEachJob * jobs.size() + small.size(),
                seconds,
                Math.ceil(seconds * allocation.hosts() / 3.6) / 1000,
                List.copyOf(settings.rankCounts()),
                checked,
                List.copyOf(jobs.keySet()),
                Math.rint(10 * rates.start(largest)) / 10);
    }

    /** The times of a typical cluster. */
    private record Rates(int slots, ToIntFunction<Shape> perHost) {
        private double ranksOnACore(Shape shape) {
            return Math.max(1, (double) perHost.applyAsInt(shape) / slots);
        }

        private boolean spansHosts(Shape shape) {
            return perHost.applyAsInt(shape) < shape.ranks();
        }

        double start(Shape shape) {
            return 0.1 + 0.22 * ranksOnACore(shape) + (spansHosts(shape) ? 0.5 : 0) + shape.ranks() / 600.0;
        }

        double work(Collective collective, Shape shape, Grid grid) {
            double perByte = SECONDS_A_BYTE * ranksOnACore(shape) + (spansHosts(shape) ? 2 * 8e-9 / GIGABITS : 0);
            double least = LEAST_SECONDS * Math.max(1, ranksOnACore(shape) / 2.5);
            return grid.sizes(new Series(collective, shape)).stream()
                    .mapToDouble(size -> collective.largestBuffer(shape.ranks(), size))
                    .map(bytes -> (bytes < LARGE ? SMALL_TIMINGS : LARGE_TIMINGS) * (least + CALLS * perByte * bytes))
                    .sum();
        }
    }
}
