package colltune.bench;

import colltune.model.Texts;
import colltune.report.Table;
import colltune.simulation.Accuracy;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "simulation",
        mixinStandardHelpOptions = true,
        description = "Crossovers, false rules, intervals and faults, on the simulated cluster with 10%% noise.")
final class Simulation implements Callable<Integer> {
    private static final int RANK_COUNTS = 20;

    /** The large cluster gets one seed in this many. */
    private static final int LARGE_RUN_COST = 40;

    @Option(names = "--seeds", description = "Default: 200.")
    int seeds = 200;

    @Override
    public Integer call() {
        List<Accuracy.Miss> misses = LongStream.range(0, seeds)
                .parallel()
                .mapToObj(Accuracy::crossover)
                .toList();
        double[] errors =
                misses.stream().mapToDouble(Accuracy.Miss::error).sorted().toArray();
        DoubleSummaryStatistics left = LongStream.range(0, seeds)
                .parallel()
                .mapToDouble(Accuracy::gainLeftUnderFaults)
                .summaryStatistics();
        System.out.print("SIMULATED, " + seeds + " seeds\n"
                + new Table()
                        .add(
                                "crossovers within 15% of the true size",
                                share(Arrays.stream(errors)
                                        .filter(error -> error <= 0.15)
                                        .count()))
                        .add(
                                "their error: median, 95th percentile",
                                percent(errors[seeds / 2]) + ", " + percent(errors[seeds * 95 / 100]))
                        .add(
                                "90% intervals that hold the true size",
                                share(misses.stream()
                                        .filter(Accuracy.Miss::inInterval)
                                        .count()))
                        .add(
                                "runs of 280 series with a rule when all algorithms are equal, half of them under han",
                                share(seed -> Accuracy.inventsRule(seed, RANK_COUNTS, seed % 2 == 0)))
                        .add("90% intervals that hold the true speed-up", share(Accuracy::intervalHoldsSpeedup))
                        .add(
                                "gain left with disturbed launches and a lost host: mean, least",
                                percent(left.getAverage()) + ", " + percent(left.getMin())));
        List<Accuracy.LargeRun> large = LongStream.range(0, Math.ceilDiv(seeds, LARGE_RUN_COST))
                .parallel()
                .mapToObj(Accuracy::largeCluster)
                .toList();
        Table table = new Table()
                .add(
                        "minutes",
                        "launches",
                        "whole-node counts with rules",
                        "worst count over the best",
                        "the same for ints alone",
                        "worst point over the default",
                        "forecast");
        large.forEach(run -> table.add(
                Texts.decimal(run.seconds() / 60, 1),
                Integer.toString(run.launches()),
                run.decided() + " of 63",
                Texts.decimal(run.worst(), 3),
                Texts.decimal(run.worstForInts(), 3),
                Texts.decimal(run.slowest(), 3),
                Texts.decimal(run.forecast().seconds() / 60, 1) + " minutes, "
                        + run.forecast().launches() + " launches"));
        System.out.print("SIMULATED, 64 nodes of 128 ranks under han, 15 s a start, Allreduce up to 16 MiB\n" + table);
        return 0;
    }

    private String share(LongPredicate ofSeed) {
        return share(LongStream.range(0, seeds).parallel().filter(ofSeed).count());
    }

    private String share(long count) {
        return percent((double) count / seeds);
    }

    private static String percent(double share) {
        return Texts.decimal(100 * share, 1) + "%";
    }
}
