package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Assumption;
import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Steps;
import colltune.model.Candidate;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Observation;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.rules.RuleTable;
import colltune.tune.Sets;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The whole pipeline on the simulated cluster. */
class SimulatedTuningTest {
    private static final Costs NETWORK = new Costs.Network(2, 3e-4, 1 << 14);
    private static final Choice LINEAR = Choice.of(1);

    /** Linear takes half the time of all others. */
    private static final Costs LINEAR_WINS = (_, choice) -> choice.equals(LINEAR) ? 50 : 100;

    private static Series allreduce(int ranks) {
        return new Series(Collective.ALLREDUCE, new Shape(ranks, 0));
    }

    private static SimulatedCluster quiet(Costs costs) {
        return new SimulatedCluster(costs, Jitter.SLIGHT, 6);
    }

    @Test
    void upTo4096RanksRulesWinAreSafeAndLoseNowhere() {
        SimulatedRun run = new SimulatedRun(new SimulatedCluster(NETWORK, Jitter.TEN_PERCENT, 1), 6, 128, 200, 4096);
        List<Observation> log = new ArrayList<>();
        run.journal.keepIn(log::add);
        SimulatedRun.Outcome outcome = run.run();
        assertThat(outcome.overDefault(allreduce(200)).min().orElseThrow()).isLessThan(0.5);
        for (int count : List.of(2, 6, 7, 128, 150, 200, 201, 4096, 5000)) {
            assertThat(outcome.overDefault(allreduce(count)).max().orElseThrow())
                    .as("on %d ranks", count)
                    .isLessThan(1.1);
        }
        assertThat(outcome.table().choices(Collective.ALLREDUCE))
                .noneMatch(choice -> Set.of(4, 5).contains(choice.algorithm()));
        assertThat(outcome.sets().optIn().get("commutative").table().choices(Collective.ALLREDUCE))
                .anyMatch(choice -> Set.of(4, 5).contains(choice.algorithm()));
        log.removeIf(each -> !each.purpose().equals(Observation.SEARCH)
                || each.point().workload().style() != Style.PLAIN);
        for (int count : List.of(6, 128, 200, 4096)) {
            assertThat(log.stream()
                            .filter(each -> each.point().series().shape().ranks() == count)
                            .map(each -> each.candidate().forced().algorithm())
                            .distinct())
                    .containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5, 6);
        }
        // The race drops clear losers: linear gets far fewer timings than the default.
        assertThat(log.stream()
                        .filter(each -> each.candidate().forced().equals(LINEAR))
                        .count())
                .isLessThan(log.stream()
                                .filter(each -> each.candidate().equals(Candidate.DEFAULT))
                                .count()
                        / 3);
    }

    /** The sizes around a crossover are timed in one launch, whose luck alone moves it by about 10%. That costs under 0.1% of the time of all sizes. */
    @Test
    void crossoversLandNearTheTruthAndIntervalsHoldIt() {
        List<Accuracy.Miss> misses = LongStream.range(1000, 1100)
                .parallel()
                .mapToObj(Accuracy::crossover)
                .toList();
        assertThat(misses.stream().filter(miss -> miss.error() <= 0.15)).hasSizeGreaterThanOrEqualTo(65);
        assertThat(misses.stream().filter(miss -> miss.error() <= 0.3)).hasSizeGreaterThanOrEqualTo(90);
        assertThat(misses.stream().filter(Accuracy.Miss::inInterval)).hasSizeGreaterThanOrEqualTo(80);
    }

    /** Every other run is under han. */
    @Test
    void equalAlgorithmsGiveNoRules() {
        assertThat(LongStream.range(1000, 1020)
                        .parallel()
                        .filter(seed -> Accuracy.inventsRule(seed, 1, seed % 2 == 0))
                        .count())
                .isLessThanOrEqualTo(1);
    }

    @Test
    void theIntervalOfTheSpeedupHoldsTheTruth() {
        assertThat(LongStream.range(1000, 1030)
                        .parallel()
                        .filter(Accuracy::intervalHoldsSpeedup)
                        .count())
                .isGreaterThanOrEqualTo(24);
    }

    @Test
    void disturbedLaunchesAndALostHostCostLittleOfTheGain() {
        assertThat(LongStream.range(1000, 1010)
                        .parallel()
                        .mapToDouble(Accuracy::gainLeftUnderFaults)
                        .average()
                        .orElseThrow())
                .isGreaterThan(0.95);
    }

    @Test
    void twoEqualWinnersDoNotTakeTurns() {
        Costs twins = (_, choice) -> choice.algorithm() <= 2 ? 50 : 100;
        assertThat(LongStream.range(0, 10)
                        .map(seed -> new SimulatedRun(new SimulatedCluster(twins, Jitter.TEN_PERCENT, seed), 8)
                                .run()
                                .table()
                                .ruleCount())
                        .sum())
                .isBetween(10L, 20L);
    }

    /** Ratios differ by 28% from launch to launch, so the search's two launches overlook the gain now and then. */
    @Test
    void aLargeGainIsVerifiedWhereLaunchesDifferWidely() {
        Costs linearGains = (_, choice) -> choice.equals(LINEAR) ? 66 : 100;
        assertThat(LongStream.range(0, 40)
                        .parallel()
                        .filter(seed -> new SimulatedRun(
                                        new SimulatedCluster(linearGains, new Jitter(0.10, 0.2, 0.10, 0), seed), 8)
                                .run()
                                .table()
                                .choices(Collective.ALLREDUCE)
                                .anyMatch(LINEAR::equals))
                        .count())
                .isGreaterThanOrEqualTo(34);
    }

    @Test
    void underHanARuleThatWinsEverywhereRarelyHasHoles() {
        // Two odd times among three at one point cannot be told from a loss.
        assertThat(LongStream.range(0, 10).filter(seed -> {
                    SimulatedCluster cluster =
                            new SimulatedCluster("5.0.11", 4, 2, LINEAR_WINS, Jitter.TEN_PERCENT, seed);
                    cluster.disturbed = 0.1;
                    SimulatedRun run = new SimulatedRun(cluster, 8);
                    run.ppn = List.of(2);
                    return run.run().block(8).equals(RuleTable.FENCE.with(4, SimulatedRun.GRID.max() + 1, LINEAR));
                }))
                .hasSizeGreaterThanOrEqualTo(9);
    }

    @ParameterizedTest
    @ValueSource(longs = {256, 4040, 21_868})
    void aStepIsFoundToTheElement(long last) {
        Steps<Choice> block = new SimulatedRun(
                        quiet((call, choice) -> !choice.equals(LINEAR) ? 100 : call.bytes() > last ? 50 : 120), 8)
                .run()
                .block(8);
        assertThat(List.of(block.at(last), block.at(last + 4))).containsExactly(Choice.DEFAULT, LINEAR);
    }

    @ParameterizedTest
    @EnumSource(names = {"USED_HEAP", "IN_PLACE", "COSTLY", "GAPS", "LATE", "GROUPS"})
    void whereTheFastestChoiceLosesInAStyleTheNextBestIsTaken(Style slow) {
        SimulatedCluster cluster =
                quiet((_, choice) -> choice.equals(LINEAR) ? 50 : choice.algorithm() == 2 ? 70 : 100);
        cluster.styles = (call, choice, style) ->
                style == slow && choice.equals(LINEAR) && call.ranks() == 4 && call.bytes() > 100_000 ? 2.6 : 1;
        Steps<Choice> block = new SimulatedRun(cluster, 4, 8).run().block(4);
        assertThat(List.of(block.at(256), block.at(32_768), block.at(100_004), block.at(1 << 20)))
                .containsExactly(LINEAR, LINEAR, Choice.of(2), Choice.of(2));
    }

    @Test
    void whatTheDefaultSwitchesToIsTriedJustBelowTheSwitch() {
        Costs late = (call, choice) -> choice.algorithm() == 6
                ? 200
                : choice.algorithm() == 3 ? Math.max(100, call.bytes() * call.bytes() / 100_000.0) : 900;
        assertThat(new SimulatedRun(quiet(late), 7).run().block(7).at(8000)).isEqualTo(Choice.of(6));
    }

    @Test
    void aRuleThatLosesInOneLayoutGoesToTheOthersSet() {
        SimulatedCluster cluster = new SimulatedCluster("4.1.4", 4, 4, LINEAR_WINS, Jitter.SLIGHT, 1);
        cluster.costs = (_, choice) -> !choice.equals(LINEAR) ? 100 : cluster.team.ppn() == 1 ? 120 : 40;
        Sets sets = new SimulatedRun(cluster, 4).run().sets();
        assertThat(sets.optIn()).containsKey("ppn-4").doesNotContainKey("ppn-1");
        assertThat(Stream.of(sets.top(), sets.optIn().get("ppn-4"))
                        .map(set -> set.table().block(Collective.ALLREDUCE, 4).at(1000)))
                .containsExactly(Choice.DEFAULT, LINEAR);
    }

    @ParameterizedTest
    @ValueSource(doubles = {16, 25, 40, 70})
    void aBudgetIsKeptOnTheSimulatedClockAndRulesStaySafe(double budget) {
        SimulatedCluster cluster = new SimulatedCluster(NETWORK, Jitter.TEN_PERCENT, 2);
        SimulatedRun run = new SimulatedRun(cluster, 24, 130, 200);
        run.budget = budget;
        SimulatedRun.Outcome outcome = run.run();
        assertThat(cluster.now()).isLessThan(1.1 * budget);
        assertThat(outcome.table().isEmpty()).isFalse();
        assertThat(IntStream.of(24, 130, 200)
                        .mapToDouble(ranks ->
                                outcome.overDefault(allreduce(ranks)).max().orElseThrow()))
                .allMatch(ratio -> ratio < 1.1);
    }

    @Test
    void slowStartsMakeAShortBudgetTooShortToVerify() {
        SimulatedCluster cluster = quiet(NETWORK);
        cluster.startSeconds = 15;
        SimulatedRun run = new SimulatedRun(cluster, 200);
        run.budget = 90;
        assertThatThrownBy(run::run).hasMessageContaining("too short to verify anything");
    }

    @Test
    void aResumedRunRepeatsNoFinishedLaunch() {
        SimulatedRun first = new SimulatedRun(new SimulatedCluster(NETWORK, Jitter.TEN_PERCENT, 4), 200);
        RuleTable table = first.run().table();
        SimulatedRun second = new SimulatedRun(new SimulatedCluster(NETWORK, Jitter.TEN_PERCENT, 5), 200);
        List<Observation> repeated = new ArrayList<>();
        second.journal = first.journal;
        second.journal.keepIn(repeated::add);
        assertThat(second.run().table()).isEqualTo(table).isNotEqualTo(RuleTable.EMPTY);
        assertThat(repeated).extracting(Observation::purpose).containsOnly("legal calls", "proof");
    }

    @Test
    void aRuleThatLosesInFreshLaunchesIsTakenOut() {
        SimulatedCluster cluster = quiet(LINEAR_WINS);
        cluster.costs =
                (call, choice) -> !choice.equals(LINEAR) ? 100 : call.bytes() > 4096 && verifying(cluster) ? 150 : 50;
        Steps<Choice> block = new SimulatedRun(cluster, 8).run().block(8);
        assertThat(List.of(block.at(256), block.at(4100), block.at(1 << 20)))
                .containsExactly(LINEAR, Choice.DEFAULT, Choice.DEFAULT);
    }

    @Test
    void aLossInAStyleBetweenTheSearchsSizesIsCutOut() {
        SimulatedCluster cluster = quiet(LINEAR_WINS);
        cluster.styles = (call, choice, style) -> choice.equals(LINEAR)
                        && style == Style.USED_HEAP
                        && call.bytes() > 1 << 17
                        && Long.bitCount(call.bytes()) > 1
                ? 3
                : 1;
        Steps<Choice> block = new SimulatedRun(cluster, 8).run().block(8);
        assertThat(List.of(block.at(256), block.at(700_000))).containsExactly(LINEAR, Choice.DEFAULT);
    }

    @Test
    void theFiguresComeFromLaunchesThatChoseNothing() {
        SimulatedCluster cluster = quiet(LINEAR_WINS);
        // Linear is at its best until the closing launches have begun.
        cluster.costs = (_, choice) -> !choice.equals(LINEAR) ? 100 : closing(cluster) ? 80 : 50;
        assertThat(new SimulatedRun(cluster, 8).run().reportedGain().speedup()).isBetween(1.23, 1.27);
    }

    private static boolean verifying(SimulatedCluster cluster) {

        return cluster.activity.startsWith("verifying");
    }

    static boolean closing(SimulatedCluster cluster) {
        return cluster.activity.startsWith("timing the final rules");
    }

    @Test
    void aRuleThatLosesInTheClosingLaunchesIsNotWritten() {
        SimulatedCluster cluster = quiet(LINEAR_WINS);
        cluster.costs = (call, choice) -> !choice.equals(LINEAR)
                ? 100
                : closing(cluster) && (call.ranks() == 6 || call.bytes() > 4096) ? 150 : 50;
        SimulatedRun.Outcome outcome = new SimulatedRun(cluster, 6, 8).run();
        assertThat(outcome.block(6)).isEqualTo(RuleTable.FENCE);
        assertThat(Stream.of(256, 4100, 1 << 20).map(outcome.block(8)::at))
                .containsExactly(LINEAR, Choice.DEFAULT, Choice.DEFAULT);
        assertThat(outcome.sets().worst().orElseThrow().estimate().speedup()).isGreaterThan(1);
    }

    @Test
    void aFileThatIsNotObeyedFailsTheProof() {
        SimulatedCluster cluster = quiet(NETWORK);
        cluster.ignoresRules = _ -> true;
        assertThatThrownBy(() -> new SimulatedRun(cluster, 200).run())
                .isInstanceOfSatisfying(
                        Failure.class, failure -> assertThat(failure.exitCode()).isEqualTo(Failure.CHECK))
                .hasMessageContaining("not in effect");
    }

    @Test
    void everyCollectiveGetsItsRuleUnderHan() {
        SimulatedRun run = new SimulatedRun(
                new SimulatedCluster(
                        "5.0.11",
                        3,
                        2,
                        (call, choice) ->
                                HanChoices.isOwn(choice) || choice.equals(BuiltInTable.effective(call)) ? 100 : 50,
                        Jitter.SLIGHT,
                        1),
                6);
        run.collectives = Collective.BLOCKING;
        run.assumed = Set.of(Assumption.UNIFORM_CALLS);
        run.ppn = List.of(2);
        assertThat(run.run().table().steered()).containsExactlyElementsOf(Collective.BLOCKING);
    }

    @Test
    void anAlgorithmThatIsWrongOnceInTheVerificationIsUsedNowhere() {
        SimulatedCluster cluster = quiet(LINEAR_WINS);
        cluster.faults =
                (call, choice) -> choice.equals(LINEAR) && call.ranks() == 6 && call.bytes() == 4 && verifying(cluster)
                        ? Status.WRONG
                        : Status.OK;
        SimulatedRun run = new SimulatedRun(cluster, 4, 6);
        assertThat(run.run().table().isEmpty()).isTrue();
        assertThat(run.journal.faults())
                .singleElement()
                .extracting(Observation::fault)
                .asString()
                .contains("basic_linear, which gave a wrong result");
    }

    @Test
    void aWrongResultInACollectiveThatOnlyCallsTheChangedOneBarsTheAlgorithm() {
        SimulatedCluster cluster = quiet(LINEAR_WINS);
        // On 256 ranks the table's Allreduce calls reduce. With the reduce rule loaded, it is wrong at one size.
        // The default is timed first, and is right.
        AtomicInteger calls = new AtomicInteger();
        cluster.faults = (call, _) ->
                call.collective() == Collective.ALLREDUCE && call.bytes() == 4 && calls.incrementAndGet() % 2 == 0
                        ? Status.WRONG
                        : Status.OK;
        SimulatedRun run = new SimulatedRun(cluster, 256);
        run.collectives = List.of(Collective.REDUCE);
        assertThat(run.run().table().isEmpty()).isTrue();
        assertThat(run.journal.bars(Collective.REDUCE, LINEAR)).isTrue();
    }

    @Test
    void aCollectiveWhoseAlgorithmCallsNoOtherHasNoSayInTheirRules() {
        SimulatedCluster cluster = quiet(LINEAR_WINS);
        AtomicInteger calls = new AtomicInteger();
        cluster.faults = (call, _) -> {
            calls.addAndGet(call.collective() == Collective.ALLREDUCE && call.bytes() > 1024 ? 1 : 0);
            return Status.OK;
        };
        SimulatedRun run = new SimulatedRun(cluster, 4);
        run.collectives = List.of(Collective.BCAST);
        assertThat(run.run().table().isEmpty()).isFalse();
        assertThat(calls).hasValue(0);
    }

    @Test
    void openMpi6ProvesACollectiveWithoutAFingerprintByItsTrace() {
        SimulatedRun run = new SimulatedRun(new SimulatedCluster("6.0", 1, 8, LINEAR_WINS, Jitter.SLIGHT, 1), 8);
        run.collectives = List.of(Collective.BARRIER);
        SimulatedRun.Outcome outcome = run.run();
        assertThat(outcome.table().isEmpty()).isFalse();
        assertThat(outcome.checks()).anyMatch(check -> check.contains("obeys it"));
    }

    @ParameterizedTest
    @EnumSource(names = {"CRASHED", "HUNG"})
    void aFaultThatDoesNotRecurIsRecordedAndBlamesNothing(Status fault) {
        SimulatedCluster cluster = quiet(LINEAR_WINS);
        AtomicInteger calls = new AtomicInteger();
        cluster.faults = (_, choice) -> choice.equals(LINEAR) && calls.incrementAndGet() % 100 == 5 ? fault : Status.OK;
        SimulatedRun run = new SimulatedRun(cluster, 8);
        assertThat(run.run().block(8)).isEqualTo(RuleTable.FENCE.with(4, SimulatedRun.GRID.max() + 1, LINEAR));
        assertThat(run.journal.interruptions()).hasSizeGreaterThan(2);
        assertThat(run.journal.faults()).isEmpty();
    }

    @Test
    void aFaultThatRecursBarsItsAlgorithmUnlessTheDefaultHasItToo() {
        SimulatedCluster cluster = quiet(LINEAR_WINS);
        cluster.faults = (call, choice) -> call.bytes() == 1 << 22 || (choice.algorithm() == 2 && call.bytes() == 1024)
                ? Status.CRASHED
                : Status.OK;
        SimulatedRun run = new SimulatedRun(cluster, 8);
        assertThat(run.run().block(8).at(1024)).isEqualTo(LINEAR);
        assertThat(run.journal.faults())
                .extracting(fault -> fault.candidate().forced())
                .containsExactly(Choice.of(2));
    }

    @Test
    void aCallThatWouldTakeOverAMinuteIsNeitherMadeNorTakenForAHang() {
        SimulatedCluster cluster = new SimulatedCluster(NETWORK, Jitter.SLIGHT, 1);
        SimulatedRun run = new SimulatedRun(cluster, 8192);
        run.grid = new Grid(4, 16 << 20, Datatype.INT);
        assertThat(cluster.truth(allreduce(8192), 16 << 20, LINEAR)).isGreaterThan(60e6);
        SimulatedRun.Outcome outcome = run.run();
        assertThat(run.journal.interruptions()).isEmpty();
        assertThat(outcome.sets()
                        .fit()
                        .timesOf(allreduce(8192))
                        .orElseThrow()
                        .sizes()
                        .last())
                .isEqualTo(16 << 20);
    }

    @Test
    void aShapeThatNeedsALostHostIsGivenUpAndTheRestGoesOn() {
        SimulatedCluster cluster = new SimulatedCluster("4.1.4", 4, 2, LINEAR_WINS, Jitter.SLIGHT, 1);
        cluster.hostLostAt = OptionalInt.of(5);
        SimulatedRun run = new SimulatedRun(cluster, 4, 8);
        run.ppn = List.of(2);
        SimulatedRun.Outcome outcome = run.run();
        assertThat(List.of(outcome.block(4).at(64), outcome.block(8).at(64))).containsExactly(LINEAR, Choice.DEFAULT);
        assertThat(outcome.notes()).anyMatch(note -> note.contains("Nothing would start on simulated3"));
        assertThat(outcome.sets().complete()).isFalse();
    }
}
