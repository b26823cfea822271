package colltune.decide;

import colltune.algorithms.Choice;
import colltune.algorithms.Fallback;
import colltune.stats.Estimate;
import colltune.stats.Sample;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.math3.analysis.polynomials.PolynomialFunction;
import org.apache.commons.math3.analysis.solvers.BrentSolver;
import org.apache.commons.math3.fitting.PolynomialCurveFitter;
import org.apache.commons.math3.fitting.WeightedObservedPoints;
import org.apache.commons.math3.stat.StatUtils;

/** Finds where two choices change places, by fitting latency + size x cost per byte to each and solving for equality. */
final class Crossing {
    /** How far beyond the two sizes the fit looks: first widely, and if a jump spoils that, closely. */
    private static final double[] REACHES = {2.6, 1.45};

    private static final int MAX_POINTS = 40;
    private static final int GROUPS = 10;

    private static final double CLOSE = 1.3;
    private static final double CLIP = 2.5;

    private final List<Knot> points;
    private final double scale;

    /** One size: the second choice's time, and the clipped log ratios summed for each group of launches. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Knot(double size, double usec, double noise, double[] sums, int[] counts) {
        int count(int without) {
            return Arrays.stream(counts).sum() - (without < 0 ? 0 : counts[without]);
        }

        double logRatio(int without) {
            return (Arrays.stream(sums).sum() - (without < 0 ? 0 : sums[without])) / count(without);
        }
    }

    private record Costs(PolynomialFunction first, PolynomialFunction second) {}

    private Crossing(List<Knot> points, double scale) {
        this.points = points;
        this.scale = scale;
    }

    /** The crossover between two neighbouring measured sizes, the first with {@code below} and the second with {@code above}. */
    static Crossover locate(Profile profile, Choice below, Choice above, long left, long right) {
        boolean withDefault = below.isDefault() || above.isDefault();
        long floor = 1;
        long ceiling = Long.MAX_VALUE;
        for (long at : withDefault ? profile.switches() : List.<Long>of()) {
            if (at > left && at <= right) {
                boolean exact = at - left <= profile.type().bytes()
                        || profile.isDefaultAt(below.isDefault() ? left : right, below.isDefault() ? above : below);
                return exact
                        ? new Crossover(below, above, at, at, at, Crossover.Kind.SWITCH)
                        : step(below, above, left, right);
            }
            floor = at <= left ? at : floor;
            ceiling = at > right ? Math.min(at, ceiling) : ceiling;
        }
        for (double reach : REACHES) {
            List<Knot> points = points(
                    profile,
                    below,
                    above,
                    Math.max(floor, (long) (left / reach)),
                    Math.min(ceiling - 1, (long) (right * reach)),
                    left);
            if (points.size() >= 2
                    && points.getFirst().size() <= left
                    && points.getLast().size() >= right) {
                Optional<Crossover> found = new Crossing(points, (double) right).solve(below, above, left, right);
                if (found.isPresent()) {
                    return found.get();
                }
            }
        }
        return step(below, above, left, right);
    }

    private static Crossover step(Choice below, Choice above, long left, long right) {
        return new Crossover(
                below,
                above,
                below.isDefault() || !above.isDefault() ? right : left + 1,
                left + 1,
                right,
                Crossover.Kind.STEP);
    }

    private static List<Knot> points(Profile profile, Choice below, Choice above, long from, long to, long centre) {
        Map<Integer, Integer> groups = new HashMap<>();
        List<Long> near = Stream.concat(
                        nearest(profile.sizes()
                                .subSet(Math.min(from, centre), true, centre, true)
                                .descendingSet()),
                        nearest(profile.sizes().subSet(centre, false, to, true)))
                .filter(size -> size > 0)
                .sorted()
                .toList();
        NavigableMap<Long, Sample> measured = new TreeMap<>();
        for (long size : near) {
            Sample ratios = ratios(
                    profile.times(size, profile.timedAs(size, below)),
                    profile.times(size, profile.timedAs(size, above)));
            if (ratios.count() > 0
                    && Stream.of(below, above)
                            .allMatch(choice ->
                                    Fallback.chain(profile.call(size), choice).isEmpty())) {
                measured.put(size, ratios);
            }
        }
        List<Knot> points = new ArrayList<>();
        measured.forEach((size, ratios) -> {
            // An outlier among one or two times only shows beside those of close sizes.
            Map<Long, Sample> around = ratios.count() >= Thresholds.LEAST_LAUNCHES
                    ? Map.of(size, ratios)
                    : measured.subMap((long) (size / CLOSE), true, (long) (size * CLOSE), true);
            double median = Sample.median(
                    around.values().stream().flatMapToDouble(Sample::values).toArray());
            double usec = Math.exp(Sample.median(around.keySet().stream()
                    .flatMapToDouble(other ->
                            profile.times(other, profile.timedAs(other, above)).values())
                    .toArray()));
            double noise = profile.plain().noise(size);
            Knot point = new Knot((double) size, usec, noise, new double[GROUPS], new int[GROUPS]);
            for (int i = 0; i < ratios.count(); i++) {
                int group = groups.computeIfAbsent(ratios.launch(i), _ -> groups.size() % GROUPS);
                point.sums()[group] += Math.clamp(ratios.value(i), median - CLIP * noise, median + CLIP * noise);
                point.counts()[group]++;
            }
            points.add(point);
        });
        return points;
    }

    /** Without shared launches, the jackknife leaves out the nth launch of each side together. That assumes no pairing. */
    private static Sample ratios(Sample first, Sample second) {
        Sample paired = first.minus(second);
        int[] turns =
                IntStream.range(0, Math.min(first.count(), second.count())).toArray();
        return paired.count() > 0
                ? paired
                : new Sample(
                        turns,
                        Arrays.stream(turns)
                                .mapToDouble(i -> first.value(i) - second.value(i))
                                .toArray());
    }

    private static Stream<Long> nearest(Set<Long> sizes) {
        List<Long> first = new ArrayList<>();
        for (Iterator<Long> next = sizes.iterator(); next.hasNext() && first.size() < MAX_POINTS / 2; ) {
            first.add(next.next());
        }
        return first.stream();
    }

    private Optional<Crossover> solve(Choice below, Choice above, long left, long right) {
        Costs costs = fit(-1);
        double from = points.getFirst().size();
        double to = points.getLast().size();
        OptionalDouble root = root(costs, from, to);
        if (root.isEmpty() || !points.stream().allMatch(point -> fits(costs, point))) {
            return Optional.empty();
        }
        double at = root.getAsDouble();
        // The jackknife leaves out whole launches, because the times within one are not independent.
        double[] without = IntStream.range(0, GROUPS)
                .filter(group -> points.stream().anyMatch(point -> point.counts()[group] > 0))
                .filter(group ->
                        points.stream().filter(point -> point.count(group) > 0).count() >= 2)
                .mapToDouble(
                        group -> Math.log(root(fit(group), from / 4, to * 4).orElse(to * 4)))
                .toArray();
        int n = without.length;
        if (n < 3) {
            // No spread to judge by: go half the way from each measured size.
            double low = Math.min(at, Math.sqrt(at * left));
            return Optional.of(new Crossover(
                    below,
                    above,
                    Math.round(at),
                    Math.round(low),
                    Math.round(Math.max(at, Math.sqrt(at * right))),
                    Crossover.Kind.ROUGH));
        }
        // A few launches can agree by luck, but not better than the noise of single times allows.
        double slope = Math.abs(logRatio(costs, at * 1.01) - logRatio(costs, at)) / Math.log(1.01);
        double least = 1
                / (slope
                        * Math.sqrt(points.stream()
                                .mapToDouble(point -> point.count(-1) / (point.noise() * point.noise()))
                                .sum()));
        double error = Math.max(
                Double.isFinite(least) ? least : 0, Math.sqrt(StatUtils.variance(without)) * (n - 1) / Math.sqrt(n));
        double width = Math.exp(Math.min(3, error * Estimate.quantile(n - 1)));
        return Optional.of(new Crossover(
                below,
                above,
                Math.round(at),
                (long) (at / width),
                (long) Math.ceil(at * width),
                Crossover.Kind.CROSSING));
    }

    private Costs fit(int without) {
        WeightedObservedPoints first = new WeightedObservedPoints();
        WeightedObservedPoints second = new WeightedObservedPoints();
        for (Knot point : points) {
            int count = point.count(without);
            if (count > 0) {
                // Noise is a share of the time, so each point weighs by its relative error. Both curves use one scale
                // for that, or a point that came out low would weigh more and pull its curve down.
                double relative = point.usec() / points.getFirst().usec();
                double weight = count / (relative * relative);
                first.add(weight, point.size() / scale, relative * Math.exp(point.logRatio(without)));
                second.add(weight, point.size() / scale, relative);
            }
        }
        PolynomialCurveFitter fitter = PolynomialCurveFitter.create(1);
        return new Costs(
                new PolynomialFunction(fitter.fit(first.toList())),
                new PolynomialFunction(fitter.fit(second.toList())));
    }

    private OptionalDouble root(Costs costs, double from, double to) {
        PolynomialFunction lead = costs.first().subtract(costs.second());
        return lead.value(from / scale) < 0 && lead.value(to / scale) > 0
                ? OptionalDouble.of(scale * new BrentSolver(1e-7).solve(100, lead, from / scale, to / scale))
                : OptionalDouble.empty();
    }

    private double logRatio(Costs costs, double size) {
        return Math.log(costs.first().value(size / scale) / costs.second().value(size / scale));
    }

    private boolean fits(Costs costs, Knot point) {
        return Math.abs(logRatio(costs, point.size()) - point.logRatio(-1))
                <= 0.03 + 4 * point.noise() / Math.sqrt(point.count(-1));
    }
}
