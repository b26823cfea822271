package colltune.diagnose;

import static java.util.Objects.requireNonNull;

import colltune.execute.Executor;
import colltune.execute.Reading;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.rules.McaSet;
import colltune.stats.Sample;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * Times the sizes around a reported size in the user's configuration, and finds the jump that best explains the spike.
 * The scan of an {@link Investigation} at 64 KiB covers 16 KiB to 256 KiB.
 *
 * <p>A live {@code colltune investigate} scans before it tries any remedy. The jump, or edge, decides at which sizes
 * remedies are timed and where the cause is looked for. A switch is a size at which tuned is known to change its
 * algorithm.
 */
final class Scan {
    private static final int LAUNCHES = 3;
    /** How many sizes are timed on each side of the reported size, half an octave apart. */
    private static final int STEPS = 4;
    /** A change of this factor from one element to the next is a jump. */
    private static final double JUMP = 1.4;
    /**
     * A change of this factor between two scanned sizes is worth a closer look. At a known switch of algorithm, it
     * already counts as a jump.
     */
    private static final double HINT = 1.25;

    /** A call below this many microseconds is cheap enough to cut a gap into 16 parts at once, instead of 8. */
    private static final double QUICK_USEC = 2000;

    /** Two neighbouring sizes and their times. */
    record Edge(long below, long above, double timeBelow, double timeAbove) {
        boolean rises() {
            return timeAbove > timeBelow;
        }

        /** How much more the time changes than the size can explain. */
        double jump() {
            return rises() ? timeAbove / timeBelow / ((double) above / below) : timeBelow / timeAbove;
        }

        long slowSide() {
            return rises() ? above : below;
        }

        double octavesFrom(long size) {
            return Math.abs(Math.log((double) size / Math.clamp(size, below, above))) / Math.log(2);
        }
    }

    private final Executor executor;
    private final TimeBudget allowance;
    private final Series series;
    private final McaSet base;
    private final long size;

    /** The bytes of one element. */
    private final int width;

    private final NavigableMap<Long, List<Double>> times = new TreeMap<>();
    private final List<Double> halves = new ArrayList<>();
    private final List<Long> switches;

    Scan(Executor executor, TimeBudget allowance, Series series, McaSet base, long size, List<Long> allSwitches) {
        this.executor = executor;
        this.allowance = allowance;
        this.series = series;
        this.base = base;
        this.size = size;
        this.width = executor.type().bytes();
        this.switches = allSwitches.stream()
                .map(at -> Math.ceilDiv(at, width) * width)
                .filter(at -> at > width && at >= size / 4 && at <= reach(size))
                .toList();
    }

    /** The largest size that a scan times. */
    static long reach(long size) {
        return size << (STEPS / 2);
    }

    void run(Progress progress) {
        TreeSet<Long> sizes = new TreeSet<>(List.of(size));
        for (int step = -STEPS; step <= STEPS && size > 0; step++) {
            sizes.add(executor.type().round(size * Math.pow(2, step / 2.0)));
        }
        switches.forEach(at -> sizes.addAll(List.of(at - width, at)));
        for (int launch = 0; launch == 0 || (launch < LAUNCHES && allowance.affords(1)); launch++) {
            progress.step("scanning the sizes around " + Texts.size(size));
            measure(sizes, size >= 2L * width)
                    .forEach((bytes, usec) ->
                            times.computeIfAbsent(bytes, _ -> new ArrayList<>()).add(usec));
        }
    }

    /**
     * Times all sizes in turn in one launch, so that a fast or slow launch affects them alike. {@code withHalves} also
     * times two calls of half the reported size.
     */
    private NavigableMap<Long, Double> measure(Collection<Long> sizes, boolean withHalves) {
        List<Contender> contenders = new ArrayList<>();
        sizes.forEach(bytes -> contenders.add(new Contender.Resized(bytes, 1)));
        if (withHalves) {
            contenders.add(new Contender.Resized(size / 2 / width * width, 2));
        }
        NavigableMap<Long, Double> measured = new TreeMap<>();
        for (Reading reading : executor.launch(
                "scan",
                series.shape(),
                base,
                List.of(new Task.Timing(series.collective(), series.shape().ranks(), size, Style.PLAIN, contenders)),
                Executor.NO_DEADLINE)) {
            Contender.Resized calls = (Contender.Resized) reading.contender();
            requireTime(series, calls.bytes(), reading);
            if (calls.calls() == 2) {
                halves.add(reading.value());
            } else {
                measured.put(calls.bytes(), reading.value());
            }
        }
        return measured;
    }

    /** Ends the investigation if the call fails in the user's own environment. */
    static void requireTime(Series series, long bytes, Reading reading) {
        if (!reading.ok()) {
            throw Failure.machine("in your environment, " + Point.of(series, Style.PLAIN, bytes) + " "
                    + reading.status().pastTense() + ". 'colltune doctor' may say why");
        }
    }

    NavigableMap<Long, Double> curve() {
        NavigableMap<Long, Double> curve = new TreeMap<>();
        times.forEach((bytes, all) -> curve.put(bytes, median(all)));
        return curve;
    }

    /** The time of two calls of half the size. */
    OptionalDouble halves() {
        return halves.isEmpty() ? OptionalDouble.empty() : OptionalDouble.of(median(halves));
    }

    /** The known switch points within the scan. */
    List<Long> switches() {
        return switches;
    }

    /** Returns the range of scanned sizes around a slow size, up to the nearest switch point or jump on each side. */
    Grid around(long slow, Optional<Edge> edge) {
        TreeSet<Long> starts = new TreeSet<>(switches);
        edge.ifPresent(found -> starts.add(found.above()));
        Long next = starts.higher(slow);
        return new Grid(
                Objects.requireNonNullElse(starts.floor(slow), times.firstKey()),
                next == null ? times.lastKey() : next - width,
                executor.type());
    }

    /**
     * Returns the jump that best explains a slow call at the reported size, narrowed down to one element. Empty if no
     * jump holds up, or if the time has run out.
     */
    Optional<Edge> edge(Progress progress) {
        List<Long> sizes = List.copyOf(times.keySet());
        List<Edge> hints = IntStream.range(1, sizes.size())
                .mapToObj(i -> paired(
                        sizes.get(i - 1),
                        sizes.get(i),
                        requireNonNull(times.get(sizes.get(i - 1))),
                        requireNonNull(times.get(sizes.get(i)))))
                .filter(edge -> edge.jump() >= HINT)
                .sorted(Comparator.comparingDouble(this::relevance).reversed())
                .limit(2)
                .toList();
        for (Edge hint : hints) {
            Edge edge = hint.above() - hint.below() > width ? bisect(hint, progress) : hint;
            if (!allowance.wasCut()
                    && edge.rises() == hint.rises()
                    && edge.jump() >= (switches.contains(edge.above()) ? HINT : JUMP)) {
                return Optional.of(edge);
            }
        }
        return Optional.empty();
    }

    /**
     * Scores how well a jump explains the reported spike. A higher jump scores more, and each octave from the reported
     * size costs as much as a factor of 1.65. A jump scores a little more if the reported size is on its slow side, or
     * if it lies at a known switch.
     */
    private double relevance(Edge edge) {
        boolean onSlowSide = edge.rises() ? size >= edge.above() : size <= edge.below();
        return Math.log(edge.jump())
                - 0.5 * edge.octavesFrom(size)
                + (onSlowSide ? 0.2 : 0)
                + (switches.contains(edge.above()) ? 0.2 : 0);
    }

    /**
     * Narrows a jump down to one element. Each launch cuts the gap into 8 or 16 parts, and keeps the part that best
     * separates the fast sizes from the slow sizes.
     */
    private Edge bisect(Edge hint, Progress progress) {
        long below = hint.below();
        long above = hint.above();
        int parts = Math.max(hint.timeBelow(), hint.timeAbove()) < QUICK_USEC ? 16 : 8;
        while (above - below > width) {
            if (!allowance.affords(1 + LAUNCHES)) {
                return hint;
            }
            progress.step("bisecting " + below + " to " + above + " bytes");
            TreeSet<Long> sizes = new TreeSet<>();
            for (int i = 0; i <= parts; i++) {
                sizes.add(executor.type().round(below + (above - below) * (double) i / parts));
            }
            List<Map.Entry<Long, Double>> points =
                    List.copyOf(measure(sizes, false).entrySet());
            int cut = IntStream.range(1, points.size())
                    .boxed()
                    .min(Comparator.comparingDouble(
                            i -> scatter(points.subList(0, i)) + scatter(points.subList(i, points.size()))))
                    .orElseThrow();
            below = points.get(cut - 1).getKey();
            above = points.get(cut).getKey();
        }
        List<Double> lower = new ArrayList<>();
        List<Double> upper = new ArrayList<>();
        for (int launch = 0; launch < LAUNCHES; launch++) {
            NavigableMap<Long, Double> pair = measure(List.of(below, above), false);
            lower.add(pair.firstEntry().getValue());
            upper.add(pair.lastEntry().getValue());
        }
        return paired(below, above, lower, upper);
    }

    /** Makes an edge from both sizes' times in the same launches. Their ratio is taken within each launch. */
    private static Edge paired(long below, long above, List<Double> lower, List<Double> upper) {
        double ratio = median(IntStream.range(0, lower.size())
                .mapToObj(i -> upper.get(i) / lower.get(i))
                .toList());
        return new Edge(below, above, median(lower), median(lower) * ratio);
    }

    /** Returns how far the times lie from their median, as a sum of log ratios. It is small for a flat stretch. */
    private static double scatter(List<Map.Entry<Long, Double>> points) {
        double centre = median(points.stream().map(Map.Entry::getValue).toList());
        return points.stream()
                .mapToDouble(point -> Math.abs(Math.log(point.getValue() / centre)))
                .sum();
    }

    static double median(List<Double> values) {
        return Sample.median(values.stream().mapToDouble(Double::doubleValue).toArray());
    }
}
