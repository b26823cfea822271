package colltune.simulation;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.rules.Deployment;
import colltune.rules.RulesFile;
import colltune.site.Nightly;
import colltune.stats.Thresholds;
import colltune.store.Event;
import colltune.store.Json;
import colltune.store.StoredRules;
import java.io.IOException;
import java.nio.file.Path;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * 365 nights with 10% noise, disturbed launches and lost hosts. The network changes on night 100, the best algorithm
 * turns into a loser on night 200, and Open MPI is upgraded on night 300.
 *
 * @param needless the promotions and withdrawals that did not make the deployed rules truly faster, apart from the withdrawals that answer such a change
 * @param changes all promotions and withdrawals
 * @param slowestFollowing the most nights until the right rule was deployed
 * @param tuned the nights that tuned
 */
public record SimulatedYear(int needless, int changes, int slowestFollowing, int tuned) {
    private static final int NIGHTS = 365;
    private static final int ERA = 100;
    private static final int RETUNE_AFTER = 30;
    private static final List<Integer> BEST = List.of(1, 3, 1, 1);

    public static SimulatedYear run(Path site, long seed) throws IOException {
        return run(site, seed, 1);
    }

    /** The same changes and as many retunings, in a year that passes so many times as fast. */
    static SimulatedYear run(Path site, long seed, int pace) throws IOException {
        int nightsOfAnEra = ERA / pace;
        Random random = new Random(seed);
        int needless = 0;
        int changes = 0;
        int seen = 0;
        int following = 0;
        int tuned = 0;
        for (int night = 0; night < NIGHTS / pace; night++) {
            int era = night / nightsOfAnEra;
            int best = BEST.get(era);
            SimulatedCluster cluster = new SimulatedCluster(
                    era < 3 ? "5.0.10" : "5.0.11",
                    4,
                    2,
                    (call, choice) -> (era == 0 ? 1 : 2.5)
                            * (100 + call.bytes() / 200.0)
                            * (choice.algorithm() == best ? 0.55 : era >= 2 && choice.algorithm() == 3 ? 1.4 : 1),
                    Jitter.TEN_PERCENT,
                    random.nextLong());
            // With a late rank, every algorithm takes as long as the default.
            cluster.styles = (_, choice, style) -> style == Style.LATE && choice.algorithm() == best ? 1 / 0.55 : 1;
            cluster.disturbed = 0.05;
            cluster.hostLostAt = random.nextInt(20) == 0 ? OptionalInt.of(random.nextInt(3, 8)) : OptionalInt.empty();
            SimulatedRun run = new SimulatedRun(cluster, 6);
            run.ppn = List.of(2);
            run.grid = new Grid(64, 64 << 10, Datatype.INT);
            Nightly.Result result = run.night(site, RETUNE_AFTER / pace, random.nextLong());
            for (int last = site.resolve("history").toFile().list().length; seen < last; ) {
                Event event = Json.read(site.resolve("history/%05d.json".formatted(++seen)), Event.class);
                if (event.kind() == Event.Kind.PROMOTED || event.kind() == Event.Kind.WITHDRAWN) {
                    changes++;
                    double[] before = trueTimes(site, event.previous(), cluster, run.grid);
                    double[] after = trueTimes(site, event.release(), cluster, run.grid);
                    DoubleSummaryStatistics change = IntStream.range(0, after.length)
                            .mapToDouble(i -> after[i] - before[i])
                            .summaryStatistics();
                    boolean helps = change.getMin() < -Thresholds.LEAST_GAIN / 2 && change.getSum() < 0;
                    needless += helps
                                    || event.reason().contains("the installation changed")
                                    || (event.kind() == Event.Kind.WITHDRAWN && night % nightsOfAnEra < 2)
                            ? 0
                            : 1;
                }
            }
            tuned += result.run().isEmpty() ? 0 : 1;
            Steps<Choice> block = RulesFile.read(site.resolve("current/tuned.rules"), cluster.version)
                    .table()
                    .block(Collective.ALLREDUCE, 6);
            List<Long> sizes = run.grid.sizes(Collective.ALLREDUCE);
            boolean right = 2
                            * sizes.stream()
                                    .filter(size -> block.at(size).algorithm() == best)
                                    .count()
                    > sizes.size();
            following = Math.max(following, right ? 1 : night % nightsOfAnEra + 2);
        }
        return new SimulatedYear(needless, changes, following, tuned);
    }

    /** The mean logarithm of a release's true times, for each communicator that a night times: the job, its leaders, and the counts between. */
    private static double[] trueTimes(Path site, String release, SimulatedCluster cluster, Grid grid)
            throws IOException {
        Deployment set = new Deployment(
                Json.read(site.resolve("releases").resolve(release).resolve(StoredRules.FILE), StoredRules.class)
                        .table(),
                cluster.version);
        return Stream.of(new Shape(3, 1), new Shape(3, 2), new Shape(4, 2), new Shape(5, 2), new Shape(6, 2))
                .map(shape -> new Series(Collective.ALLREDUCE, shape))
                .mapToDouble(series ->
                        grid.lattice(Collective.ALLREDUCE, new Steps.Step<>(0, Steps.END, Choice.DEFAULT), 8).stream()
                                .mapToDouble(size -> Math.log(cluster.truth(series, size, set)))
                                .average()
                                .orElseThrow())
                .toArray();
    }
}
