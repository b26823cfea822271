package colltune.simulation;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.execute.Runner;
import colltune.model.Grid;
import colltune.tune.Sets;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** How well runs under 10% noise find a known crossover, and how often they invent a rule. */
public final class Accuracy {
    private static final Grid GRID = new Grid(4, 4 << 20, Datatype.INT);
    private static final Choice DOUBLING = Choice.of(3);
    private static final Choice RABENSEIFNER = Choice.of(6);

    /** A run's crossover against the true one. A run that found none has an infinite error. */
    public record Miss(double error, boolean inInterval) {}

    private Accuracy() {}

    /** From 130 to 255 ranks the default is slow up to 128 KiB, and two other algorithms cross between 2 and 30 KiB. */
    public static Miss crossover(long seed) {
        Random draw = new Random(new SplittableRandom(seed).nextLong());
        int ranks = draw.nextInt(130, 256);
        SimulatedCluster cluster = new SimulatedCluster(
                new Costs.Network(draw.nextDouble(1, 3), draw.nextDouble(1.4e-4, 6e-4), 1 << 17),
                Noise.TEN_PERCENT,
                draw.nextLong());
        long truth = LongStream.iterate(4, size -> size + 4)
                .filter(size -> {
                    Call call =
                            new Call(SimulatedCluster.VERSION, Collective.ALLREDUCE, ranks, size, Datatype.INT, true);
                    return cluster.truth(call, RABENSEIFNER) < cluster.truth(call, DOUBLING);
                })
                .findFirst()
                .orElseThrow();
        return SimulatedRun.of(cluster, List.of(ranks), GRID, Runner.NO_DEADLINE, seed)
                .sets()
                .crossovers()
                .values()
                .stream()
                .flatMap(List::stream)
                .filter(found -> found.below().equals(DOUBLING) && found.above().equals(RABENSEIFNER))
                .findFirst()
                .map(found -> new Miss(
                        Math.abs((double) found.bytes() / truth - 1), found.low() <= truth && truth <= found.high()))
                .orElse(new Miss(Double.POSITIVE_INFINITY, false));
    }

    /** Whether any set gets a rule although all algorithms are equal. */
    public static boolean inventsRule(long seed) {
        Sets sets = SimulatedRun.of(
                        new SimulatedCluster(Costs.EQUAL, Noise.TEN_PERCENT, new SplittableRandom(seed).nextLong()),
                        List.of(2, 4, 6, 8),
                        GRID,
                        Runner.NO_DEADLINE,
                        seed)
                .sets();
        return Stream.concat(Stream.of(sets.top()), sets.optIn().values().stream())
                .anyMatch(set -> !set.table().isEmpty());
    }
}
