package colltune.diagnose;

import colltune.decide.Jumps;
import colltune.execute.Executor;
import colltune.execute.Reading;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Style;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.rules.McaSet;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Times a whole range of sizes in the user's configuration, for an {@link Investigation} of a spike whose size is not
 * known. It is the first step of a live {@code colltune investigate} without {@code --size}. The investigation goes on
 * at the slow side of the largest jump in the times, and ends if there is no jump.
 */
final class RangeSearch {
    /** Payloads just below and at the stock eager limits of shared memory and TCP. */
    private static final List<Long> EAGER_SIZES = List.of(3968L, 4096L, 65408L, 65536L);

    private final Executor executor;
    private final TimeBudget allowance;
    private final Series series;
    private final NavigableMap<Long, List<Double>> times = new TreeMap<>();

    RangeSearch(Executor executor, TimeBudget allowance, Series series) {
        this.executor = executor;
        this.allowance = allowance;
        this.series = series;
    }

    /**
     * Times two sizes in each octave, and both sides of each size at which the algorithm switches. Those two sides are
     * one element apart, so a step between them cannot hide in the normal growth of the time.
     */
    void run(Grid range, List<Long> switches, Progress progress) {
        int width = range.type().bytes();
        TreeSet<Long> sizes = new TreeSet<>(range.sizes(series.collective()));
        List.copyOf(sizes).forEach(size -> sizes.add(range.type().round(size * 1.5)));
        sizes.addAll(EAGER_SIZES);
        switches.stream()
                .map(at -> Math.ceilDiv(at, width) * width)
                .forEach(at -> sizes.addAll(List.of(at - width, at)));
        List<Task.Timing> tasks = sizes.subSet(range.min(), true, range.max(), true).stream()
                .map(bytes -> new Task.Timing(
                        series.collective(), series.shape().ranks(), bytes, Style.PLAIN, List.of(Contender.CONFIGURED)))
                .toList();
        for (int launch = 0; launch == 0 || (launch < Thresholds.LEAST_LAUNCHES && allowance.affords(1)); launch++) {
            progress.step("searching " + range);
            for (Reading reading :
                    executor.launch("range", series.shape(), McaSet.EMPTY, tasks, Executor.NO_DEADLINE)) {
                long bytes = ((Task.Timing) reading.task()).bytes();
                Scan.requireTime(series, bytes, reading);
                times.computeIfAbsent(bytes, _ -> new ArrayList<>()).add(reading.value());
            }
        }
    }

    NavigableMap<Long, Double> curve() {
        NavigableMap<Long, Double> curve = new TreeMap<>();
        times.forEach((bytes, all) -> curve.put(bytes, Scan.median(all)));
        return curve;
    }

    /** Returns the jumps in the times, the largest jump first. */
    List<Jumps.Jump> jumps() {
        return Jumps.overSizes(times, times.size()).stream()
                .sorted(Comparator.comparingDouble(Jumps.Jump::factor).reversed())
                .toList();
    }
}
