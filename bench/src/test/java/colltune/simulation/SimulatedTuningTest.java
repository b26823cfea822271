package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.algorithms.Steps;
import colltune.execute.Cluster;
import colltune.execute.Runner;
import colltune.fit.Measurements;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Measurement;
import colltune.model.Status;
import colltune.probe.Report;
import colltune.probe.Task;
import colltune.rules.RuleTable;
import colltune.verify.Ledger;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The whole pipeline on the simulated cluster. */
class SimulatedTuningTest {
    private static final Grid GRID = new Grid(4, 4 << 20, Datatype.INT);
    private static final Costs NETWORK = new Costs.Network(2, 3e-4, 1 << 14);

    private static DoubleStream overDefault(SimulatedCluster cluster, RuleTable table, int ranks) {
        return DoubleStream.iterate(4, size -> size < 2 * GRID.max(), size -> size * 1.03)
                .mapToObj(size -> new Call(
                        SimulatedCluster.VERSION,
                        Collective.ALLREDUCE,
                        ranks,
                        Datatype.INT.round(size),
                        Datatype.INT,
                        true))
                .mapToDouble(call -> cluster.truth(call, table.lookup(call)) / cluster.truth(call, Choice.DEFAULT));
    }

    @Test
    void upTo4096RanksRulesWinAreSafeAndLoseNowhere() {
        SimulatedCluster cluster = new SimulatedCluster(NETWORK, Noise.TEN_PERCENT, 1);
        List<Measurement> log = new ArrayList<>();
        List<Integer> ranks = List.of(6, 128, 200, 4096);
        SimulatedRun run = SimulatedRun.of(
                cluster, ranks, GRID, Runner.NO_DEADLINE, 1, new Measurements(), log::add, Ledger.inMemory());
        assertThat(overDefault(cluster, run.table(), 200).min().orElseThrow()).isLessThan(0.5);
        for (int count : List.of(2, 6, 7, 128, 150, 200, 201, 4096, 5000)) {
            assertThat(overDefault(cluster, run.table(), count).max().orElseThrow())
                    .as("on %d ranks", count)
                    .isLessThan(1.1);
        }
        assertThat(run.table().choices(Collective.ALLREDUCE))
                .noneMatch(choice -> Set.of(4, 5).contains(choice.algorithm()));
        assertThat(run.sets().optIn().get("commutative").table().choices(Collective.ALLREDUCE))
                .anyMatch(choice -> Set.of(4, 5).contains(choice.algorithm()));
        for (int count : ranks) {
            assertThat(log.stream()
                            .filter(m -> m.series().shape().ranks() == count)
                            .map(m -> m.choice().algorithm())
                            .distinct())
                    .containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5, 6);
        }
        // The race drops clear losers: linear gets far fewer timings than the default.
        assertThat(log.stream().filter(m -> m.choice().algorithm() == 1).count())
                .isLessThan(log.stream().filter(m -> m.choice().isDefault()).count() / 3);
    }

    @Test
    void crossoversLandNearTheTruthAndIntervalsHoldIt() {
        List<Accuracy.Miss> misses = LongStream.range(1000, 1200)
                .parallel()
                .mapToObj(Accuracy::crossover)
                .toList();
        assertThat(misses.stream().filter(miss -> miss.error() <= 0.15)).hasSizeGreaterThanOrEqualTo(180);
        assertThat(misses.stream().filter(Accuracy.Miss::inInterval)).hasSizeGreaterThanOrEqualTo(160);
    }

    @Test
    void equalAlgorithmsGiveNoRules() {
        assertThat(LongStream.range(1000, 1040)
                        .parallel()
                        .filter(Accuracy::inventsRule)
                        .count())
                .isLessThanOrEqualTo(2);
    }

    @Test
    void twoEqualWinnersDoNotTakeTurns() {
        Costs twins = (_, choice) -> choice.algorithm() <= 2 ? 50 : 100;
        long rules = LongStream.range(0, 10)
                .map(seed -> SimulatedRun.of(
                                new SimulatedCluster(twins, Noise.TEN_PERCENT, seed),
                                List.of(8),
                                GRID,
                                Runner.NO_DEADLINE,
                                seed)
                        .table()
                        .ruleCount())
                .sum();
        assertThat(rules).isBetween(10L, 20L);
    }

    @Test
    void aStepJustAboveAPowerOfTwoIsFoundToTheElement() {
        Costs step = (call, choice) -> choice.algorithm() != 1 ? 100 : call.bytes() > 256 ? 50 : 120;
        Steps<Choice> block = SimulatedRun.of(
                        new SimulatedCluster(step, Noise.SLIGHT, 9), List.of(8), GRID, Runner.NO_DEADLINE, 9)
                .table()
                .block(Collective.ALLREDUCE, 8);
        assertThat(List.of(block.at(256), block.at(260))).containsExactly(Choice.DEFAULT, Choice.of(1));
    }

    @ParameterizedTest
    @ValueSource(doubles = {16, 25, 40, 70})
    void aBudgetIsKeptOnTheSimulatedClockAndRulesStaySafe(double budget) {
        SimulatedCluster cluster = new SimulatedCluster(NETWORK, Noise.TEN_PERCENT, 2);
        SimulatedRun run = SimulatedRun.of(cluster, List.of(24, 130, 200), GRID, budget, 2);
        assertThat(run.seconds()).isLessThan(1.1 * budget);
        assertThat(run.table().isEmpty()).isFalse();
        assertThat(IntStream.of(24, 130, 200)
                        .mapToDouble(ranks ->
                                overDefault(cluster, run.table(), ranks).max().orElseThrow()))
                .allMatch(ratio -> ratio < 1.1);
    }

    @Test
    void aBudgetTooShortToVerifySaysSo() {
        assertThatThrownBy(
                        () -> SimulatedRun.of(new SimulatedCluster(NETWORK, Noise.SLIGHT, 3), List.of(200), GRID, 4, 3))
                .hasMessageContaining("too short to verify anything");
    }

    @Test
    void aResumedRunRepeatsNoFinishedLaunch() {
        Measurements data = new Measurements();
        List<Ledger.Entry> comparisons = new ArrayList<>();
        SimulatedRun first = SimulatedRun.of(
                new SimulatedCluster(NETWORK, Noise.TEN_PERCENT, 4),
                List.of(200),
                GRID,
                Runner.NO_DEADLINE,
                4,
                data,
                _ -> {},
                new Ledger(List.of(), comparisons::add));
        List<Object> repeated = new ArrayList<>();
        SimulatedRun second = SimulatedRun.of(
                new SimulatedCluster(NETWORK, Noise.TEN_PERCENT, 5),
                List.of(200),
                GRID,
                Runner.NO_DEADLINE,
                4,
                data,
                repeated::add,
                new Ledger(comparisons, repeated::add));
        assertThat(repeated).isEmpty();
        assertThat(second.table()).isEqualTo(first.table()).isNotEqualTo(RuleTable.EMPTY);
    }

    @Test
    void aRuleThatLosesInFreshLaunchesIsTakenOut() {
        AtomicInteger verifying = new AtomicInteger();
        SimulatedCluster cluster = new SimulatedCluster(
                (call, choice) -> choice.algorithm() != 1 ? 100 : verifying.get() > 0 && call.bytes() > 4096 ? 150 : 50,
                Noise.SLIGHT,
                6);
        Steps<Choice> block = onEightRanks(cluster, verifying);
        assertThat(List.of(block.at(256), block.at(4100), block.at(1 << 20)))
                .containsExactly(Choice.of(1), Choice.DEFAULT, Choice.DEFAULT);
    }

    @Test
    void aGainThatAllButVanishesInTheVerificationMustLastSixLaunches() {
        AtomicInteger verifying = new AtomicInteger();
        SimulatedCluster cluster = new SimulatedCluster(
                (call, choice) -> choice.algorithm() != 1
                        ? 100
                        : verifying.get() == 0 || call.bytes() <= 4096 ? 50 : verifying.get() == 5 ? 125 : 90,
                Noise.SLIGHT,
                6);
        Steps<Choice> block = onEightRanks(cluster, verifying);
        assertThat(List.of(block.at(256), block.at(1 << 20))).containsExactly(Choice.of(1), Choice.DEFAULT);
    }

    @Test
    void aLossOnAFreshHeapBetweenTheCampaignsSizesIsCutOut() {
        AtomicBoolean fresh = new AtomicBoolean();
        SimulatedCluster cluster = new SimulatedCluster(
                (call, choice) -> choice.algorithm() != 1
                        ? 100
                        : fresh.get() && call.bytes() > 1 << 17 && Long.bitCount(call.bytes()) > 1 ? 150 : 50,
                Noise.SLIGHT,
                6);
        Cluster heaps = new Cluster() {
            @Override
            public Outcome run(Launch launch, Consumer<Report> reports) {
                return cluster.run(launch, report -> {
                    if (report instanceof Report.Begin begin) {
                        fresh.set(launch.plan().tasks().get(begin.task()) instanceof Task.Timing timing
                                && !timing.usedHeap());
                    }
                    reports.accept(report);
                });
            }

            @Override
            public double now() {
                return cluster.now();
            }
        };
        Steps<Choice> block = SimulatedRun.of(heaps, List.of(8), GRID, Runner.NO_DEADLINE, 6)
                .table()
                .block(Collective.ALLREDUCE, 8);
        assertThat(List.of(block.at(256), block.at(700_000))).containsExactly(Choice.of(1), Choice.DEFAULT);
    }

    /** Counts the launches of the verification as they start. */
    private static Steps<Choice> onEightRanks(Cluster cluster, AtomicInteger verifying) {
        SimulatedRun run = SimulatedRun.of(
                rewriting(cluster, launch -> {
                    verifying.addAndGet(
                            launch.plan().tasks().stream()
                                            .anyMatch(task -> task instanceof Task.Timing timing && timing.usedHeap())
                                    ? 1
                                    : 0);
                    return launch;
                }),
                List.of(8),
                GRID,
                Runner.NO_DEADLINE,
                6);
        return run.table().block(Collective.ALLREDUCE, 8);
    }

    @Test
    void anAlgorithmThatIsWrongOnceInTheVerificationIsUsedNowhere() {
        SimulatedCluster real =
                new SimulatedCluster((_, choice) -> choice.algorithm() == 1 ? 50 : 100, Noise.SLIGHT, 8);
        AtomicInteger verifying = new AtomicInteger();
        SimulatedRun run = SimulatedRun.of(
                new Cluster() {
                    @Override
                    public Outcome run(Launch launch, Consumer<Report> reports) {
                        boolean third = launch.shape().ranks() == 6
                                && launch.plan().tasks().stream()
                                        .anyMatch(task -> task instanceof Task.Timing timing && timing.usedHeap())
                                && verifying.incrementAndGet() == 3;
                        return real.run(
                                launch,
                                report -> reports.accept(
                                        third
                                                        && report instanceof Report.Result result
                                                        && result.task() == 5
                                                        && result.contender() == 1
                                                ? new Report.Result(5, 1, Status.WRONG, List.of())
                                                : report));
                    }

                    @Override
                    public double now() {
                        return real.now();
                    }
                },
                List.of(4, 6),
                GRID,
                Runner.NO_DEADLINE,
                8);
        assertThat(run.table().isEmpty()).isTrue();
        assertThat(run.notes()).anyMatch(note -> note.contains("basic_linear, which hung, crashed or was wrong"));
    }

    @Test
    void aFileThatIsNotObeyedFailsTheProof() {
        Cluster deaf = rewriting(
                new SimulatedCluster(NETWORK, Noise.SLIGHT, 7),
                launch -> launch.plan().tasks().stream().anyMatch(Task.Witness.class::isInstance)
                        ? new Cluster.Launch(
                                launch.shape(),
                                launch.mca().with(Mca.RULES_FILE, "/dev/null"),
                                launch.plan(),
                                false,
                                launch.deadline())
                        : launch);
        assertThatThrownBy(() -> SimulatedRun.of(deaf, List.of(200), GRID, Runner.NO_DEADLINE, 7))
                .isInstanceOfSatisfying(
                        Failure.class, failure -> assertThat(failure.exitCode()).isEqualTo(Failure.CHECK))
                .hasMessageContaining("not in effect");
    }

    private static Cluster rewriting(Cluster real, UnaryOperator<Cluster.Launch> change) {
        return new Cluster() {
            @Override
            public Outcome run(Launch launch, Consumer<Report> reports) {
                return real.run(change.apply(launch), reports);
            }

            @Override
            public double now() {
                return real.now();
            }
        };
    }
}
