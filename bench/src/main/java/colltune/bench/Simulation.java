package colltune.bench;

import colltune.algorithms.Collective;
import colltune.model.Failure;
import colltune.model.Texts;
import colltune.report.Table;
import colltune.simulation.Accuracy;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.SortedMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * The benchmark {@code bench/run simulation}, which runs all of {@code tune} on simulated clusters, with no MPI. The
 * true times are known there, so it can count errors that real hardware cannot show: rules where all algorithms are
 * equal, misplaced crossovers, and intervals that miss the truth. It also shows how long tuning 64 nodes takes, and how
 * much gain is left after faults.
 *
 * <p>Each figure comes from runs with different seeds. The targets are only printed. The exit code is 1 if a run on the
 * large cluster fails.
 */
@Command(
        name = "simulation",
        mixinStandardHelpOptions = true,
        description =
                "The cost on a large cluster, false rules, crossovers, intervals and faults, on the simulator with 10%% noise.")
final class Simulation implements Callable<Integer> {
    /** A run with many rank counts has more chances of a false rule, and one with few can be made more often. */
    private static final int MANY_RANK_COUNTS = 20;

    private static final int FEW_RANK_COUNTS = 2;

    /** Each run on the large cluster is made so often. */
    private static final int LARGE_RUNS = 2;

    private static final int SECONDS_BETWEEN_LINES = 10;

    @Option(names = "--seeds", description = "The most runs for each figure. Default: 200.")
    int seeds = 200;

    @Option(names = "--first-seed", paramLabel = "N", description = "Default: 0.")
    long firstSeed;

    @Option(
            names = "--minutes",
            description = "Begin no further seed after this long. Each figure says how many it got. Default: 8.")
    double minutes = 8;

    private final long start = System.nanoTime();
    private volatile boolean failed;

    @Override
    public Integer call() {
        largeCluster("Allreduce up to 16 MiB (target: 10 minutes)", List.of(Collective.ALLREDUCE), 0.1);
        largeCluster("all 14 collectives (target: 60 minutes)", Collective.BLOCKING, 0.2);
        List<Boolean> inventedInFew = runs(
                "equal algorithms on few rank counts",
                seeds,
                0.35,
                seed -> Accuracy.inventsRule(seed, FEW_RANK_COUNTS, seed % 2 == 0));
        List<Boolean> inventedInMany = runs(
                "equal algorithms on many rank counts",
                seeds,
                0.6,
                seed -> Accuracy.inventsRule(seed, MANY_RANK_COUNTS, seed % 2 == 0));
        List<Accuracy.Miss> misses = runs("crossovers", seeds, 0.3, Accuracy::crossover);
        List<Boolean> held = runs("intervals of the speed-up", seeds, 0.4, Accuracy::intervalHoldsSpeedup);
        DoubleSummaryStatistics left = runs("faults", seeds, 1, Accuracy::gainLeftUnderFaults).stream()
                .mapToDouble(Double::doubleValue)
                .summaryStatistics();
        double[] errors =
                misses.stream().mapToDouble(Accuracy.Miss::error).sorted().toArray();
        System.out.print("SIMULATED, seeds from " + firstSeed + " on\n"
                + new Table()
                        .add(
                                "runs with a rule when all algorithms are equal, on " + FEW_RANK_COUNTS
                                        + " rank counts (target: 5% at most)",
                                share(inventedInFew, Boolean::booleanValue))
                        .add(
                                "the same on " + MANY_RANK_COUNTS + " rank counts",
                                share(inventedInMany, Boolean::booleanValue))
                        .add("crossovers within 15% of the true size", share(misses, miss -> miss.error() <= 0.15))
                        .add(
                                "their error: median, 95th percentile",
                                percent(errors[errors.length / 2]) + ", " + percent(errors[errors.length * 95 / 100]))
                        .add("90% intervals that hold the true size", share(misses, Accuracy.Miss::inInterval))
                        .add("90% intervals that hold the true speed-up", share(held, Boolean::booleanValue))
                        .add(
                                "gain left with disturbed launches and a lost host: mean, least",
                                percent(left.getAverage()) + ", " + percent(left.getMin()) + " in "
                                        + Texts.count(left.getCount(), "run")));
        return failed ? 1 : 0;
    }

    private void largeCluster(String what, List<Collective> collectives, double shareOfTimeLeft) {
        Table table = new Table()
                .add(
                        "minutes",
                        "real minutes of computing",
                        "launches",
                        "whole-node counts with Allreduce rules",
                        "worst count over the best",
                        "the same for ints alone",
                        "worst point over the default",
                        "forecast");
        runs(what, Math.min(seeds, LARGE_RUNS), shareOfTimeLeft, seed -> largeRun(seed, collectives))
                .forEach(row -> table.add(row.toArray()));
        System.out.print("SIMULATED, 64 nodes of 128 ranks under han, 15 s a start, " + what + "\n" + table);
    }

    /**
     * Tunes the large cluster once, and returns a row of the table. A run that fails gives the row "failed", so that
     * the other figures are still computed.
     */
    private List<String> largeRun(long seed, List<Collective> collectives) {
        try {
            double began = seconds();
            Accuracy.LargeRun run = Accuracy.largeCluster(seed, collectives);
            return List.of(
                    Texts.decimal(run.seconds() / 60, 1),
                    Texts.decimal((seconds() - began) / 60, 1),
                    Integer.toString(run.launches()),
                    run.decided() + " of 63",
                    Texts.decimal(run.worst(), 3),
                    Texts.decimal(run.worstForInts(), 3),
                    Texts.decimal(run.slowest(), 3),
                    Texts.decimal(run.forecast().seconds() / 60, 1) + " minutes, "
                            + run.forecast().launches() + " launches");
        } catch (Failure e) {
            failed = true;
            say("seed " + seed + " failed: " + e.getMessage());
            return List.of("failed");
        }
    }

    /**
     * Runs one seed after another on all cores, until there are enough or their share of the time is over. The first
     * seed always runs. Every run that has begun counts, so the slow ones are not left out.
     */
    private <T> List<T> runs(String what, int most, double shareOfTimeLeft, LongFunction<T> run) {
        double end = seconds() + shareOfTimeLeft * (60 * minutes - seconds());
        SortedMap<Integer, T> results = new ConcurrentSkipListMap<>();
        AtomicInteger next = new AtomicInteger();
        AtomicInteger lastLine = new AtomicInteger((int) seconds() / SECONDS_BETWEEN_LINES);
        say(what);
        IntStream.range(0, Runtime.getRuntime().availableProcessors())
                .parallel()
                .forEach(_ -> {
                    for (int i = next.getAndIncrement();
                            i == 0 || (i < most && seconds() < end);
                            i = next.getAndIncrement()) {
                        results.put(i, run.apply(firstSeed + i));
                        int line = (int) seconds() / SECONDS_BETWEEN_LINES;
                        if (lastLine.getAndSet(line) != line) {
                            say(what + ": " + results.size() + " of at most " + most + " runs");
                        }
                    }
                });
        return List.copyOf(results.values());
    }

    private double seconds() {
        return Rig.secondsSince(start);
    }

    private void say(String progress) {
        System.err.println("[" + Texts.decimal(seconds(), 0) + " s] " + progress);
    }

    private static <T> String share(List<T> runs, Predicate<T> counts) {
        long count = runs.stream().filter(counts).count();
        return percent((double) count / runs.size()) + " (" + count + " of " + runs.size() + ")";
    }

    private static String percent(double share) {
        return Texts.decimal(100 * share, 1) + "%";
    }
}
