package colltune.verify;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Mca;
import colltune.execute.Reading;
import colltune.execute.Runner;
import colltune.execute.Testbed;
import colltune.fit.Estimate;
import colltune.fit.Fit;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.rules.McaSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * The paired comparison of two setups. Where the challenger only loads tuned's rules, a launch times it beside a stock
 * communicator, and the noise between launches cancels. Otherwise the two take turns, a launch each.
 */
public final class Duel {
    /** The noise expected where nothing was measured before. */
    private static final double UNKNOWN_NOISE = 0.10;
    /** The expected noise counts as this many trials beside the duel's own. */
    private static final int EXPECTED_WEIGHT = 6;
    /** The log ratio that stands for a challenger that failed. */
    static final double BROKEN = 10;

    private final Testbed testbed;
    private final McaSet challenger;
    private final Ledger ledger;
    private final String name;
    private final Map<Shape, NavigableMap<Long, Set<Trial>>> seen = new HashMap<>();
    private ToDoubleFunction<Trial> expectedNoise = _ -> UNKNOWN_NOISE;
    private int turn;

    /**
     * @param challenger set on top of the testbed's base, which is the baseline
     * @param name tells this comparison from others in the ledger
     */
    public Duel(Testbed testbed, McaSet challenger, Ledger ledger, String name) {
        this.testbed = testbed;
        this.challenger = challenger;
        this.ledger = ledger;
        this.name = name;
    }

    /** Makes this the verification of a campaign. It expects the noise that the campaign saw, which a few trials cannot tell. */
    Duel verifying(Fit fit) {
        expectedNoise = trial -> fit.profile(trial.series())
                .map(profile -> profile.noise(trial.bytes()))
                .orElse(UNKNOWN_NOISE);
        return this;
    }

    /** Takes one more pair of each trial. All must have one shape. */
    public void round(List<Trial> trials, double finish, double deadline) {
        Shape shape = trials.getFirst().shape();
        Runner runner = testbed.runner();
        McaSet loaded = testbed.base().with(challenger);
        Contender stock = new Contender.Stock(testbed.platform().stockVariables());
        List<Contender> contenders =
                sharesLaunch(shape) ? List.of(stock, Contender.CONFIGURED) : List.of(Contender.CONFIGURED);
        List<Task> tasks = trials.stream()
                .map(trial -> trial.task() instanceof Task.Timing timing
                        ? new Task.Timing(timing.collective(), timing.bytes(), contenders, timing.usedHeap())
                        : trial.task())
                .toList();
        Map<Trial, Double> before = new HashMap<>();
        Map<Trial, Double> after = new HashMap<>();
        if (sharesLaunch(shape)) {
            runner.run(
                    shape,
                    loaded,
                    tasks,
                    finish,
                    deadline,
                    reading -> note(reading.contender().equals(stock) ? before : after, shape, reading));
        } else {
            boolean baselineFirst = turn++ % 2 == 0;
            for (boolean baseline : List.of(baselineFirst, !baselineFirst)) {
                double end = baseline == baselineFirst ? (runner.now() + finish) / 2 : finish;
                runner.run(
                        shape,
                        baseline ? testbed.base() : loaded,
                        tasks,
                        end,
                        deadline,
                        reading -> note(baseline ? before : after, shape, reading));
            }
        }
        for (Trial trial : trials) {
            Double time = after.get(trial);
            double baseline = before.getOrDefault(trial, Double.POSITIVE_INFINITY);
            if (time != null && (Double.isFinite(baseline) || time.isInfinite())) {
                ledger.add(new Ledger.Entry(key(trial), baseline, time));
            }
        }
    }

    /** Takes pairs until each trial has so many, shape by shape in each round. */
    public void complete(List<Trial> trials, int pairs, double deadline, Progress progress, String activity) {
        Collection<List<Trial>> byShape = trials.stream()
                .collect(Collectors.groupingBy(Trial::shape, TreeMap::new, Collectors.toList()))
                .values();
        int step = 0;
        for (int round = 0; round < pairs; round++) {
            for (List<Trial> ofShape : byShape) {
                List<Trial> open = ofShape.stream()
                        .filter(trial -> pairs(trial) < pairs && !broke(trial))
                        .toList();
                progress.step(activity + ", " + ofShape.getFirst().shape(), (double) step++ / (pairs * byShape.size()));
                if (!open.isEmpty()) {
                    round(open, deadline, deadline);
                }
            }
        }
    }

    /** How many launches one round of a shape takes. */
    int launchesPerRound(Shape shape) {
        return sharesLaunch(shape) ? 1 : 2;
    }

    private boolean sharesLaunch(Shape shape) {
        return challenger.values().entrySet().stream()
                        .allMatch(setting -> setting.getKey().startsWith("coll_tuned_")
                                || (setting.getKey().startsWith("coll_han_")
                                        && !setting.getKey().endsWith("_priority")
                                        && !testbed.underHan(shape)))
                && !challenger.get(Mca.USE_RULES).isEmpty()
                // A base that does not set this may have rules of its own, which a stock communicator would lack.
                && !testbed.base().get(Mca.USE_RULES).isEmpty();
    }

    private static void note(Map<Trial, Double> times, Shape shape, Reading reading) {
        Trial trial = reading.task() instanceof Task.Timing timing
                ? Trial.of(new Series(timing.collective(), shape), timing.bytes(), timing.usedHeap())
                : new Trial(shape, reading.task());
        times.put(trial, reading.ok() ? reading.value() : Double.POSITIVE_INFINITY);
    }

    private String key(Trial trial) {
        return name + " " + trial.shape().ranks() + "/" + trial.shape().ppn() + " "
                + (trial.task() instanceof Task.Timing timing
                        ? timing.collective() + (timing.usedHeap() ? "/used" : "")
                        : "ping-" + ((Task.PingPong) trial.task()).peer())
                + " " + trial.bytes();
    }

    private List<Ledger.Entry> entries(Trial trial) {
        seen.computeIfAbsent(trial.shape(), _ -> new TreeMap<>())
                .computeIfAbsent(trial.bytes(), _ -> new LinkedHashSet<>())
                .add(trial);
        return ledger.get(key(trial));
    }

    public int pairs(Trial trial) {
        return entries(trial).size();
    }

    /** Whether the challenger hung, crashed or was wrong. */
    public boolean broke(Trial trial) {
        return entries(trial).stream().anyMatch(entry -> Double.isInfinite(entry.challenger()));
    }

    /** The challenger's time over the baseline's, for each pair in order. */
    public double[] logRatios(Trial trial) {
        // One failure taints all pairs, or a robust mean would drop it as an outlier.
        return broke(trial)
                ? DoubleStream.generate(() -> BROKEN)
                        .limit(Math.max(Audit.PAIRS, pairs(trial)))
                        .toArray()
                : entries(trial).stream()
                        .mapToDouble(entry -> Math.log(entry.challenger() / entry.baseline()))
                        .toArray();
    }

    /** For a trial that has a pair. */
    public Estimate estimate(Trial trial) {
        return Estimate.of(logRatios(trial), noise(trial));
    }

    /** The mean over trials that have pairs, judged across launches. */
    public Estimate estimate(List<Trial> trials) {
        return overall(
                trials.stream().map(this::logRatios).toList(),
                trials.stream().mapToDouble(this::noise).average().orElseThrow());
    }

    /** The mean of series of log ratios, launch by launch, given the noise of one. */
    public static Estimate overall(List<double[]> ratios, double noise) {
        int launches = ratios.stream().mapToInt(each -> each.length).min().orElseThrow();
        double[] means = IntStream.range(0, launches)
                .mapToDouble(i ->
                        ratios.stream().mapToDouble(each -> each[i]).average().orElseThrow())
                .toArray();
        // The trials of one launch share its luck, so more than a few are not worth more.
        return Estimate.of(means, noise / Math.sqrt(Math.min(ratios.size(), 4)));
    }

    /** The noise among this shape's trials of about the same size. */
    public double noise(Trial trial) {
        var _ = entries(trial);
        List<Trial> near =
                requireNonNull(seen.get(trial.shape()))
                        .subMap(trial.bytes() / 8, true, trial.bytes() * 8, true)
                        .values()
                        .stream()
                        .flatMap(Set::stream)
                        .toList();
        List<double[]> groups = near.stream()
                .map(this::logRatios)
                .filter(ratios -> ratios.length >= Claim.MIN_PAIRS)
                .toList();
        return (groups.size() * Estimate.noise(groups.stream()).orElse(0)
                        + EXPECTED_WEIGHT * expectedNoise.applyAsDouble(trial))
                / (groups.size() + EXPECTED_WEIGHT);
    }
}
