package colltune.simulation;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.tune.Forecast;
import colltune.tune.Layouts;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Seeded runs whose truth is known, for the tests and for the benchmarks. Times have 10% noise, and so have launches. */
public final class Accuracy {
    private static final Choice DOUBLING = Choice.of(3);
    private static final Choice RABENSEIFNER = Choice.of(6);
    private static final Costs NETWORK = new Costs.Network(2, 3e-4, 1 << 14);

    /** A run's crossover against the true one. A run that found none has an infinite error. */
    public record Miss(double error, boolean inInterval) {}

    private Accuracy() {}

    /** From 130 to 255 ranks the default is slow up to 128 KiB, and two other algorithms cross between 2 and 30 KiB. */
    public static Miss crossover(long seed) {
        Random draw = new Random(new SplittableRandom(seed).nextLong());
        int ranks = draw.nextInt(130, 256);
        SimulatedCluster cluster = new SimulatedCluster(
                new Costs.Network(draw.nextDouble(1, 3), draw.nextDouble(1.4e-4, 6e-4), 1 << 17),
                Jitter.TEN_PERCENT,
                draw.nextLong());
        Series series = new Series(Collective.ALLREDUCE, new Shape(ranks, 0));
        long truth = LongStream.iterate(4, size -> size + 4)
                .filter(size -> cluster.truth(series, size, RABENSEIFNER) < cluster.truth(series, size, DOUBLING))
                .findFirst()
                .orElseThrow();
        return new SimulatedRun(cluster, ranks)
                .run().sets().outcome().crossovers().values().stream()
                        .flatMap(List::stream)
                        .filter(found ->
                                found.below().equals(DOUBLING) && found.above().equals(RABENSEIFNER))
                        .findFirst()
                        .map(found -> new Miss(
                                Math.abs((double) found.bytes() / truth - 1),
                                found.low() <= truth && truth <= found.high()))
                        .orElse(new Miss(Double.POSITIVE_INFINITY, false));
    }

    /** Whether any set gets a rule although all algorithms are equal, for all fourteen collectives at so many rank counts. */
    public static boolean inventsRule(long seed, int rankCounts, boolean underHan) {
        SimulatedCluster cluster = underHan
                ? new SimulatedCluster("5.0.11", 21, 2, Costs.EQUAL, Jitter.TEN_PERCENT, seed)
                : new SimulatedCluster(Costs.EQUAL, Jitter.TEN_PERCENT, seed);
        SimulatedRun run = new SimulatedRun(
                cluster,
                IntStream.rangeClosed(2, rankCounts + 1)
                        .mapToObj(hosts -> 2 * hosts)
                        .toArray(Integer[]::new));
        run.collectives = Collective.BLOCKING;
        run.ppn = underHan ? List.of(2) : List.of();
        run.assumed = Set.of(Assumption.UNIFORM_CALLS);
        return run.run().hasRules();
    }

    /** Allreduce under han, on 2 to 4 of 5 hosts. */
    private static SimulatedRun.Outcome onHosts(long seed, Consumer<SimulatedCluster> plant) {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", 5, 4, NETWORK, Jitter.TEN_PERCENT, seed);
        plant.accept(cluster);
        SimulatedRun run = new SimulatedRun(cluster, 8, 16);
        run.ppn = List.of(4);
        return run.run();
    }

    /** A run on a large cluster, and how its rules for Allreduce do on 2 to 64 whole nodes.
     *
     * @param worst the mean time over the best safe choice's, at the node count where that is highest
     * @param worstForInts the same if a choice may fall back for wider elements, as no rule may let it
     * @param slowest the highest time over the default's, at any size and node count
     */
    public record LargeRun(
            double seconds,
            int launches,
            int decided,
            double worst,
            double worstForInts,
            double slowest,
            Forecast forecast) {}

    /** Allreduce alone, which goes up to 16 MiB. */
    public static LargeRun largeCluster(long seed) {
        return largeCluster(seed, List.of(Collective.ALLREDUCE));
    }

    /** 64 nodes of 128 ranks under han, with the default rank counts, layouts and sizes, and 15 s a start. */
    public static LargeRun largeCluster(long seed, List<Collective> collectives) {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", 64, 128, NETWORK, Jitter.TEN_PERCENT, seed);
        cluster.startSeconds = 15;
        SimulatedRun run = new SimulatedRun(
                cluster,
                new Layouts(cluster.machine().allocation(), List.of(), false, false)
                        .defaultRanks()
                        .toArray(Integer[]::new));
        run.collectives = collectives;
        run.grid = SimulatedRun.defaultGrid(cluster.slots());
        SimulatedRun.Outcome outcome = run.run();
        List<Series> wholeNodes = IntStream.rangeClosed(2, 64)
                .mapToObj(nodes -> new Series(Collective.ALLREDUCE, new Shape(128 * nodes, 128)))
                .toList();
        return new LargeRun(
                cluster.now(),
                cluster.launches.size(),
                (int) wholeNodes.stream()
                        .filter(series -> !outcome.table()
                                .block(cluster.call(series, 0, Datatype.INT))
                                .equals(RuleTable.FENCE))
                        .count(),
                wholeNodes.stream()
                        .mapToDouble(series -> outcome.overBestSafe(series, Datatype.DOUBLE_COMPLEX))
                        .max()
                        .orElseThrow(),
                wholeNodes.stream()
                        .mapToDouble(series -> outcome.overBestSafe(series, Datatype.INT))
                        .max()
                        .orElseThrow(),
                wholeNodes.stream().flatMapToDouble(outcome::overDefault).max().orElseThrow(),
                Forecast.of(run.settings(), Platform.assumed(cluster.version)));
    }

    /** Whether the interval of the reported speed-up holds the true one. */
    public static boolean intervalHoldsSpeedup(long seed) {
        SimulatedRun.Outcome outcome = onHosts(seed, _ -> {});
        double truth = Math.exp(outcome.trueGain());
        Estimate reported = outcome.reportedGain();
        return reported.speedupLow() <= truth && truth <= reported.speedupHigh();
    }

    /** The share of a quiet run's true gain that is left when a tenth of the launches are disturbed and a host is lost. */
    public static double gainLeftUnderFaults(long seed) {
        SimulatedRun.Outcome quiet = onHosts(seed, _ -> {});
        return onHosts(seed, cluster -> {
                            cluster.disturbed = 0.1;
                            cluster.hostLostAt = OptionalInt.of(cluster.random.nextInt(
                                    2, quiet.cluster().launches.size() + 1));
                        })
                        .trueGain()
                / quiet.trueGain();
    }
}
