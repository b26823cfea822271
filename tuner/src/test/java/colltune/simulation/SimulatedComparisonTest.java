package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.compare.CollectiveComparison;
import colltune.compare.Setup;
import colltune.compare.WholeJob;
import colltune.execute.Executor;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.report.ComparisonPage;
import colltune.rules.McaSet;
import colltune.stats.Thresholds;
import colltune.store.Comparison;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Both kinds of comparison, on known costs. */
class SimulatedComparisonTest {
    private static final Setup A = new Setup("old", "", McaSet.EMPTY);
    private static final Setup B = new Setup("new", "", McaSet.EMPTY);

    private static SimulatedCluster cluster(String version, Costs costs, long seed) {
        return new SimulatedCluster(version, 4, 2, costs, Jitter.TEN_PERCENT, seed);
    }

    private static Comparison compare(SimulatedCluster a, SimulatedCluster b, double deadline) throws IOException {
        return new CollectiveComparison(
                        new CollectiveComparison.Side(A, a.machine()),
                        new CollectiveComparison.Side(B, b.machine()),
                        List.of(Collective.ALLREDUCE),
                        List.of(new Shape(8, 2)),
                        new Grid(4, 1 << 20, Datatype.INT),
                        deadline)
                .run(Progress.SILENT);
    }

    /** Equal costs, but for a factor from 32 to 256 KiB and another below 64 bytes. */
    private static Costs scaled(double middle, double small) {
        return (call, choice) -> Costs.EQUAL.usec(call, choice)
                * (call.bytes() >= 32 << 10 && call.bytes() <= 256 << 10 ? middle : call.bytes() < 64 ? small : 1);
    }

    @Test
    void aSlowRangeIsNamedWithWhatEachSideRuns() throws IOException {
        Comparison found =
                compare(cluster("4.1.4", Costs.EQUAL, 1), cluster("5.0.11", scaled(4, 1), 2), Executor.NO_DEADLINE);
        assertThat(found.verdict()).isEqualTo("slower");
        assertThat(found.ranges())
                .extracting(range -> range.a().component(), range -> range.b().component(), Comparison.Range::verdict)
                .containsOnly(tuple("tuned", "han", "slower"));
        assertThat(found.ranges().getFirst().from()).isEqualTo(32 << 10);
        assertThat(found.ranges().getLast().to()).isEqualTo(256 << 10);
        assertThat(found.ranges().getFirst().speedup()).isBetween(0.2, 0.31);
        assertThat(ComparisonPage.html(found)).contains("Where they differ", "data-chart");
    }

    @Test
    void gainsAndLossesTogetherAreMixed() throws IOException {
        assertThat(compare(cluster("4.1.4", Costs.EQUAL, 1), cluster("4.1.4", scaled(2, 0.5), 2), Executor.NO_DEADLINE)
                        .verdict())
                .isEqualTo("mixed");
    }

    @Test
    void aSetupIsTheSameAsItself() throws IOException {
        int same = 0;
        for (int seed = 0; seed < 100; seed++) {
            SimulatedCluster cluster = cluster("4.1.4", Costs.EQUAL, seed);
            same += compare(cluster, cluster, Executor.NO_DEADLINE).verdict().equals("same") ? 1 : 0;
        }
        assertThat(same).isGreaterThanOrEqualTo(95);
    }

    @Test
    void aWrongResultIsReportedAndAHopelessBudgetRefused() throws IOException {
        SimulatedCluster faulty = cluster("4.1.4", Costs.EQUAL, 2);
        faulty.faults = (call, _) -> call.bytes() == 1024 ? Status.WRONG : Status.OK;
        assertThat(compare(cluster("4.1.4", Costs.EQUAL, 1), faulty, Executor.NO_DEADLINE)
                        .failures())
                .singleElement()
                .asString()
                .contains("under new, allreduce of 1 KiB");
        SimulatedCluster cluster = cluster("4.1.4", Costs.EQUAL, 1);
        assertThatThrownBy(() -> compare(cluster, cluster, 3)).hasMessageContaining("budget is too short");
    }

    /** A job of 10 s on a machine that gets slower by the minute. */
    private static final class Job implements WholeJob.Timer {
        private final double speedup;
        private final double noise;
        private final Random random;
        private double clock;
        private int runsOfB;
        private int hangingRunOfB;

        Job(double speedup, double noise, long seed) {
            this.speedup = speedup;
            this.noise = noise;
            random = new Random(new SplittableRandom(seed).nextLong());
        }

        @Override
        public OptionalDouble time(Setup setup, double limit) {
            double seconds =
                    10 * Math.exp(noise * random.nextGaussian() + clock / 3000) / (setup.equals(B) ? speedup : 1);
            if (setup.equals(B) && ++runsOfB == hangingRunOfB) {
                assertThat(limit).as("the wait for a run that hangs").isLessThan(300);
                seconds = Double.POSITIVE_INFINITY;
            }
            clock += Math.min(seconds, limit);
            return seconds <= limit ? OptionalDouble.of(seconds) : OptionalDouble.empty();
        }

        @Override
        public double now() {
            return clock;
        }

        @Override
        public String command() {
            return "mpirun ...";
        }

        @Override
        public String installation(Setup setup) {
            return "";
        }

        Comparison compare(double deadline) {
            try {
                return WholeJob.compare(A, B, this, deadline, Progress.SILENT);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @Test
    void aJobGetsAsManyPairsAsItsVerdictNeeds() {
        Comparison clear = new Job(1.3, 0.02, 1).compare(Executor.NO_DEADLINE);
        assertThat(clear.verdict()).isEqualTo("faster");
        assertThat(clear.pairs()).hasSize(Thresholds.FIRST_PAIRS);
        assertThat(clear.speedup()).isBetween(1.25, 1.35);
        Comparison faint = new Job(0.92, 0.05, 1).compare(Executor.NO_DEADLINE);
        assertThat(faint.verdict()).isEqualTo("slower");
        assertThat(faint.pairs()).hasSizeGreaterThan(Thresholds.FIRST_PAIRS);
    }

    @Test
    void aJobIsTheSameAsItselfAndTheIntervalSaysSo() {
        List<Comparison> all = IntStream.range(0, 400)
                .mapToObj(seed -> new Job(1, 0.15, seed).compare(Executor.NO_DEADLINE))
                .toList();
        assertThat(all).filteredOn(each -> each.verdict().equals("same")).hasSizeGreaterThanOrEqualTo(380);
        assertThat(all)
                .filteredOn(each -> each.speedupLow() <= 1 && 1 <= each.speedupHigh())
                .hasSizeGreaterThan(340);
    }

    @Test
    void aJobStaysInItsBudget() {
        Job job = new Job(1, 0.1, 1);
        assertThat(job.compare(110).complete()).isFalse();
        assertThat(job.now()).isLessThanOrEqualTo(110);
        assertThatThrownBy(() -> new Job(1, 0.1, 1).compare(30)).hasMessageContaining("needs 7 runs");
    }

    @Test
    void aRunThatHangsFailsItsSideUnderAnyBudget() {
        for (double budget : List.of(120.0, 150.0, 1000.0, Executor.NO_DEADLINE)) {
            Job job = new Job(1.3, 0.02, 1);
            job.hangingRunOfB = 5;
            assertThatThrownBy(() -> job.compare(budget))
                    .hasMessageContainingAll("under new", "run 5", "hang")
                    .isInstanceOfSatisfying(
                            Failure.class,
                            failure -> assertThat(failure.exitCode()).isEqualTo(Failure.CHECK));
        }
    }

    @Test
    void theEndOfTheBudgetIsNeverTakenForAHang() {
        for (int budget = 110; budget < 300; budget++) {
            assertThat(new Job(1, 0.1, budget).compare(budget).failures()).isEmpty();
        }
    }
}
