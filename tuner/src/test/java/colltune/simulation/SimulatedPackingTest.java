package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.diagnose.Investigation;
import colltune.model.Platform;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.probe.Task;
import colltune.rules.RuleTable;
import colltune.store.Spike;
import colltune.store.Summary;
import colltune.tune.Forecast;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Many rank counts in few launches, and rules for the counts in between, on the simulated cluster. */
class SimulatedPackingTest {
    private static final Costs NETWORK = new Costs.Network(2, 3e-4, 1 << 14);
    private static final Choice LINEAR = Choice.of(1);
    private static final Costs LINEAR_WINS = (_, choice) -> choice.equals(LINEAR) ? 50 : 100;

    private static Series allreduce(int ranks, int ppn) {
        return new Series(Collective.ALLREDUCE, new Shape(ranks, ppn));
    }

    private static boolean workedSideBySide(SimulatedCluster cluster) {
        return cluster.plans.stream()
                .filter(plan -> plan.parts().stream()
                        .anyMatch(part -> part.tasks().getFirst() instanceof Task.Timing timing
                                && timing.contenders().size() > 1))
                .anyMatch(plan -> plan.parts().size() > plan.turns());
    }

    private static SimulatedRun.Outcome onEightHosts(Consumer<SimulatedCluster> plant) {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", 8, 4, LINEAR_WINS, Jitter.SLIGHT, 1);
        plant.accept(cluster);
        SimulatedRun run = new SimulatedRun(cluster, 8, 12, 32);
        run.ppn = List.of(4);
        return run.run();
    }

    @Test
    void theLaunchesHardlyDependOnTheRankCounts() {
        SimulatedCluster cluster = new SimulatedCluster(NETWORK, Jitter.TEN_PERCENT, 1);
        SimulatedRun.Outcome outcome = new SimulatedRun(cluster, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64).run();
        assertThat(outcome.table().isEmpty()).isFalse();
        assertThat(cluster.launches).hasSizeLessThanOrEqualTo(12);
        assertThat((double) Forecast.of(outcome.settings(), Platform.assumed(cluster.version))
                        .launches())
                .isBetween(0.8 * cluster.launches.size(), 1.2 * cluster.launches.size());
    }

    @Test
    void teamsWorkSideBySideUnlessThatDisturbsThem() {
        SimulatedRun.Outcome quiet = onEightHosts(_ -> {});
        assertThat(workedSideBySide(quiet.cluster())).isTrue();
        SimulatedRun.Outcome loud = onEightHosts(cluster -> cluster.crosstalk = 1.3);
        assertThat(workedSideBySide(loud.cluster())).isFalse();
        assertThat(loud.notes()).anyMatch(note -> note.contains("measured in turn"));
        assertThat(loud.table()).isEqualTo(quiet.table());
    }

    @Test
    void aCrashBesideOtherTeamsIsBlamedOnItsOwnAlgorithmAlone() {
        SimulatedRun.Outcome outcome = onEightHosts(cluster -> cluster.faults =
                (call, choice) -> call.ranks() == 8 && choice.algorithm() == 2 ? Status.CRASHED : Status.OK);
        assertThat(outcome.sets().fit().journal().faults())
                .extracting(fault -> fault.candidate().forced())
                .containsExactly(Choice.of(2));
        assertThat(Stream.of(8, 12, 32).map(ranks -> outcome.block(ranks).at(1000)))
                .containsOnly(LINEAR);
    }

    @Test
    void aCountThatBehavesOtherwiseInsideALargerJobIsMeasuredAtItsRealSize() {
        SimulatedCluster cluster = new SimulatedCluster(LINEAR_WINS, Jitter.SLIGHT, 1);
        cluster.costs = (call, choice) ->
                call.ranks() > 4 || cluster.launches.getLast().shape().ranks() > call.ranks()
                        ? LINEAR_WINS.usec(call, choice)
                        : choice.equals(LINEAR) ? 130 : choice.algorithm() == 2 ? 60 : 100;
        SimulatedRun.Outcome outcome = new SimulatedRun(cluster, 4, 6, 7).run();
        assertThat(Stream.of(4, 6, 7).map(ranks -> outcome.block(ranks).at(1000)))
                .containsExactly(Choice.of(2), LINEAR, LINEAR);
        assertThat(outcome.notes()).anyMatch(note -> note.contains("just 4 ranks"));
    }

    @Test
    void boundariesMoveWithTheRankCount() {
        SimulatedCluster cluster = new SimulatedCluster(
                "5.0.11",
                32,
                4,
                (call, choice) -> choice.equals(LINEAR)
                        ? 20 + call.bytes() / 100.0
                        : choice.algorithm() == 3
                                ? 20 + call.ranks() + call.bytes() / 400.0
                                : 500 + call.bytes() / 50.0,
                Jitter.SLIGHT,
                1);
        SimulatedRun run = new SimulatedRun(cluster, 36, 128);
        run.ppn = List.of(4);
        SimulatedRun.Outcome outcome = run.run();
        for (int ranks : List.of(44, 70, 100)) {
            // The two cross at 133 bytes for each rank.
            assertThat(List.of(
                            outcome.block(ranks).at(ranks * 90L),
                            outcome.block(ranks).at(ranks * 200L)))
                    .as("on %d ranks", ranks)
                    .containsExactly(LINEAR, Choice.of(3));
        }
        // The fewest ranks that are measured are the 9 leaders of 36 ranks.
        assertThat(List.of(outcome.block(8), outcome.block(129))).containsOnly(RuleTable.FENCE);
    }

    @Test
    void aBandWhosePredictionFailsGetsTheRunnerUp() {
        SimulatedCluster cluster = new SimulatedCluster(
                (call, choice) -> choice.equals(LINEAR)
                        ? (Integer.bitCount(call.ranks()) == 1 ? 50 : 130)
                        : choice.algorithm() == 2 ? 70 : 100,
                Jitter.SLIGHT,
                1);
        SimulatedRun.Outcome outcome = new SimulatedRun(cluster, 8, 16).run();
        assertThat(Stream.of(8, 16).map(ranks -> outcome.block(ranks).at(100_000)))
                .containsOnly(LINEAR);
        assertThat(IntStream.rangeClosed(8, 16)
                        .mapToDouble(ranks ->
                                outcome.overDefault(allreduce(ranks, 0)).max().orElseThrow()))
                .allMatch(ratio -> ratio <= 1);
        assertThat(outcome.block(11).at(100_000)).isEqualTo(Choice.of(2));
    }

    @Test
    void underHanUnevenHostsGetNoBroadcastRuleFromEvenOnes() {
        SimulatedRun run = new SimulatedRun(new SimulatedCluster("5.0.11", 4, 4, LINEAR_WINS, Jitter.SLIGHT, 1), 8, 16);
        run.collectives = List.of(Collective.BCAST);
        run.ppn = List.of(4);
        RuleTable table = run.run().table();
        assertThat(IntStream.rangeClosed(5, 17).filter(table::hasRules)).containsExactly(8, 12, 16);
    }

    @Test
    void aLargeClusterGetsRulesForEveryWholeNodeCountInTenMinutes() {
        Accuracy.LargeRun run = Accuracy.largeCluster(1000);
        assertThat(run.decided()).isEqualTo(63);
        assertThat(run.worst()).isLessThan(1.05);
        assertThat(run.slowest()).isLessThan(1.1);
        assertThat(run.seconds()).isLessThan(600);
    }

    @Test
    void anInvestigationKeepsItsBudgetAndWhatItKnowsByThen() throws IOException {
        SimulatedCluster cluster =
                new SimulatedCluster((_, choice) -> choice.algorithm() == 6 ? 100 : 300, Jitter.SLIGHT, 1);
        cluster.startSeconds = 15;
        List<Spike> kept = new ArrayList<>();
        Spike spike = new Investigation(
                        cluster.machine(),
                        allreduce(8, 0),
                        Datatype.INT,
                        90,
                        (_, _, _) -> Optional.empty(),
                        Progress.SILENT)
                .run(8188, kept::add);
        assertThat(cluster.now()).isLessThan(90);
        assertThat(kept)
                .allMatch(each -> !each.complete() && !each.scan().isEmpty())
                .endsWith(spike);
        assertThat(spike.edges()).extracting(Spike.Edge::above).containsExactly(8192L);
        assertThat(spike.headline()).contains("stopped before its end").doesNotContain("Not reproduced");
    }

    @Test
    void theSummaryStatesWhichCountsGetRules() {
        SimulatedRun.Outcome outcome = new SimulatedRun(
                        new SimulatedCluster(
                                (call, choice) -> call.ranks() > 2 ? LINEAR_WINS.usec(call, choice) : 100,
                                Jitter.SLIGHT,
                                1),
                        2,
                        3,
                        6)
                .run();
        assertThat(outcome.sets().coverage().get(Collective.ALLREDUCE).ranges(Collective.ALLREDUCE, outcome.table()))
                .containsExactly(
                        new Summary.Covered("allreduce", 2, 2, true, false),
                        new Summary.Covered("allreduce", 3, 3, true, true),
                        new Summary.Covered("allreduce", 4, 5, false, true),
                        new Summary.Covered("allreduce", 6, 6, true, true));
    }
}
