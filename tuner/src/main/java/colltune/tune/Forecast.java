package colltune.tune;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Collective;
import colltune.decide.Scope;
import colltune.execute.JobPacking;
import colltune.execute.Seating;
import colltune.execute.Transport;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Layout;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.scheduler.Allocation;
import colltune.stats.Thresholds;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.DoubleUnaryOperator;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * Estimates what a run will cost, without a launch. {@code tune --dry-run} prints the forecast, {@code colltune job}
 * sizes a batch job's time limit by it, and a run with {@code --jobs} uses it to choose how many of the cluster's most
 * used layouts fit into the budget. A plain {@code tune} that finishes also compares its real time with the forecast,
 * to correct later dry runs.
 *
 * <p>The constants are fitted to runs in which most rank counts get rules; a run that finds no rules is quicker. A
 * shape is a rank count with the most ranks on one host.
 *
 * @param seconds the likely duration. {@code secondsLow} and {@code secondsHigh} bound it if the speed of the links is
 *     not known, and equal it otherwise
 * @param ranks the rank counts that the run measures
 * @param checked the rank counts in between, at which the run verifies predicted rules
 * @param jobs the shapes that the run launches. Smaller shapes are timed inside them
 * @param startSeconds the assumed time that the largest job takes to start
 */
public record Forecast(
        int launches,
        double seconds,
        double secondsLow,
        double secondsHigh,
        double nodeHours,
        List<Integer> ranks,
        List<Integer> checked,
        List<Shape> jobs,
        double startSeconds) {
    /**
     * The speeds to assume for links that have not been measured, in gigabits a second: a usual one, and both extremes.
     */
    private static final double USUAL_LINK = 10;

    public static final double FASTEST_LINK = 100;
    public static final double SLOWEST_LINK = 1;

    /** The time that one core takes to copy or to sum a byte. */
    private static final double SECONDS_A_BYTE = 0.55e-9;

    /** One timing of one algorithm makes about {@code CALLS} calls, and takes at least {@code LEAST_SECONDS}. */
    private static final double CALLS = 4.5;

    private static final double LEAST_SECONDS = 0.0028;

    /**
     * How often a whole run times each algorithm at one size of the grid, below and from {@code LARGE} bytes. Large
     * sizes get fewer rules, and so fewer timings in other calling styles.
     */
    private static final double SMALL_TIMINGS = 10.3;

    private static final double LARGE_TIMINGS = 5;
    private static final long LARGE = 256 << 10;

    /** What a rank count with predicted rules costs to verify, relative to a measured rank count. */
    private static final double CHECKING = 0.35;

    /** The time that the legal calls take for one algorithm. */
    private static final double LEGAL_SECONDS = 0.15;

    /** Returns the forecast for a typical cluster, whose transport and links are not known. */
    public static Forecast of(Settings settings, Platform platform) {
        return of(settings, platform, Transport.UNKNOWN, OptionalDouble.empty(), 1);
    }

    /**
     * Returns the forecast for a cluster of which more is known.
     *
     * @param link the speed of the links in gigabits a second; empty if it was not measured
     * @param pace how many times as long this cluster takes as a typical cluster with such links
     */
    public static Forecast of(
            Settings settings, Platform platform, Transport transport, OptionalDouble link, double pace) {
        Allocation allocation = settings.layouts().allocation();
        ToIntFunction<Shape> perHost = allocation::ranksOnAHost;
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
        JobPacking packing = JobPacking.on(allocation.hosts(), allocation.total())
                .expecting(transport, settings.shapes(), conditions.placing());
        SortedMap<Shape, List<Shape>> jobs = packing.of(conditions.shapes());
        Shape largest = jobs.firstKey();
        Rates rates = new Rates(platform, conditions.grid(), packing, allocation.perHost(), perHost);
        int searching = Thresholds.FEW_LAUNCHES;
        // Undecided rules get one more launch.
        int verifying = Thresholds.LEAST_LAUNCHES + 1;
        int closing = Thresholds.FEW_LAUNCHES;
        int launchesPerJob = searching + verifying + closing;
        // Of the rank counts that are timed inside a job, the smallest and the middle one are also checked in launches
        // of their own.
        List<Shape> small = jobs.values().stream()
                .map(held -> held.reversed().stream()
                        .filter(shape -> !jobs.containsKey(shape))
                        .toList())
                .filter(inside -> !inside.isEmpty())
                .flatMap(inside -> Stream.of(inside.getFirst(), inside.get(inside.size() / 2))
                        .distinct())
                .toList();
        double starts = launchesPerJob
                        * jobs.keySet().stream().mapToDouble(rates::start).sum()
                + small.stream().mapToDouble(rates::start).sum();
        double legalCalls = LEGAL_SECONDS
                * settings.collectives().stream()
                        .mapToInt(each -> platform.algorithms(each).size())
                        .sum();
        DoubleUnaryOperator time = assumed -> Math.ceil(Math.min(
                settings.budget(),
                pace
                        * (starts
                                + legalCalls
                                + rates.work(conditions.series(), link.orElse(assumed))
                                + CHECKING * rates.work(checks, link.orElse(assumed)))));
        double seconds = time.applyAsDouble(USUAL_LINK);
        return new Forecast(
                launchesPerJob * jobs.size() + small.size(),
                seconds,
                time.applyAsDouble(FASTEST_LINK),
                time.applyAsDouble(SLOWEST_LINK),
                Math.ceil(seconds * allocation.hosts() / 3.6) / 1000,
                List.copyOf(settings.rankCounts()),
                checked,
                List.copyOf(jobs.keySet()),
                Math.rint(10 * rates.start(largest)) / 10);
    }

    /** The model of how long a typical cluster takes to start a job and to time its calls. */
    private record Rates(Platform platform, Grid grid, JobPacking packing, int slots, ToIntFunction<Shape> perHost) {
        private double ranksOnACore(Shape shape) {
            return Math.max(1, (double) perHost.applyAsInt(shape) / slots);
        }

        private boolean spansHosts(Shape shape) {
            return perHost.applyAsInt(shape) < shape.ranks();
        }

        /**
         * Returns the seconds that a job takes to start: about 1 s for 128 ranks on several hosts, with a core each.
         */
        double start(Shape shape) {
            return 0.1 + 0.22 * ranksOnACore(shape) + (spansHosts(shape) ? 0.5 : 0) + shape.ranks() / 600.0;
        }

        /**
         * Returns the seconds that timing these series takes. Within a job, shapes on separate hosts are timed side by
         * side, so each such turn takes as long as its slowest shape.
         */
        double work(Collection<Series> all, double gigabits) {
            Map<Shape, Double> seconds = new HashMap<>();
            all.forEach(series ->
                    seconds.merge(series.shape(), work(series.collective(), series.shape(), gigabits), Double::sum));
            return packing.of(seconds.keySet()).entrySet().stream()
                    .flatMap(job -> Seating.turns(job.getKey(), job.getValue()).stream())
                    .mapToDouble(turn -> turn.stream()
                            .mapToDouble(shape -> requireNonNull(seconds.get(shape)))
                            .max()
                            .orElseThrow())
                    .sum();
        }

        /** Returns the seconds that one series takes. Between hosts, each byte is taken to cross a link twice. */
        private double work(Collective collective, Shape shape, double gigabits) {
            double perByte = SECONDS_A_BYTE * ranksOnACore(shape) + (spansHosts(shape) ? 2 * 8e-9 / gigabits : 0);
            double least = LEAST_SECONDS * Math.max(1, ranksOnACore(shape) / 2.5);
            return platform.algorithms(collective).size()
                    * grid.sizes(new Series(collective, shape)).stream()
                            .mapToDouble(size -> collective.largestBuffer(shape.ranks(), size))
                            .map(bytes ->
                                    (bytes < LARGE ? SMALL_TIMINGS : LARGE_TIMINGS) * (least + CALLS * perByte * bytes))
                            .sum();
        }
    }
}
