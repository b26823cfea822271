package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.model.Failure;
import colltune.model.Status;
import colltune.probe.CallKind;
import colltune.site.Site;
import colltune.store.Event;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who is to blame for a call that fails: an algorithm, the default, or nobody. */
class SimulatedBlameTest {
    private static final Choice LINEAR = Choice.of(1);

    /** Linear takes half the time of all others. */
    private static final Costs LINEAR_WINS = (_, choice) -> choice.equals(LINEAR) ? 50 : 100;

    private final SimulatedCluster cluster = new SimulatedCluster(LINEAR_WINS, Jitter.SLIGHT, 6);
    private final SimulatedRun run = new SimulatedRun(cluster, 8);

    @TempDir
    Path folder;

    private static void assertEndsWithAWrongDefault(ThrowingCallable command, String where) {
        assertThatExceptionOfType(Failure.class)
                .isThrownBy(command)
                .withMessageStartingWith("the default itself gave a wrong result")
                .withMessageContaining(where)
                .extracting(Failure::exitCode)
                .isEqualTo(1);
    }

    @Test
    void anErrorThatTheDefaultReturnsTooBarsNothingAndIsReported() {
        cluster.faults = (call, _) -> call.bytes() == 1024 ? Status.ERROR : Status.OK;
        SimulatedRun.Outcome outcome = run.run();
        assertThat(run.journal.faults()).isEmpty();
        assertThat(outcome.block(8).at(65_536)).isEqualTo(LINEAR);
        assertThat(outcome.notes())
                .anyMatch(note -> note.startsWith("The default itself returned an error in allreduce of 1 KiB"));
    }

    @Test
    void aWrongDefaultEndsTheRunWithoutRulesAndAResumedOneToo() {
        cluster.faults = (call, choice) -> call.bytes() == 1024 && !choice.equals(LINEAR) ? Status.WRONG : Status.OK;
        assertEndsWithAWrongDefault(() -> run.into(folder.resolve("run")), "allreduce of 1 KiB on 8 ranks");
        assertThat(folder.resolve("run/tuned.rules")).doesNotExist();
        assertThat(folder.resolve("run/measurements.csv")).content().contains(",wrong,");

        assertEndsWithAWrongDefault(run::run, "1 KiB");
        assertThat(run.journal.faults()).isEmpty();
        cluster.faults = (_, _) -> Status.OK;
        assertEndsWithAWrongDefault(run::run, "1 KiB");
    }

    /** The first night tunes. A later one only checks the deployed rules. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWrongDefaultFailsTheNight(boolean deployed) throws IOException {
        Path site = folder.resolve("site");
        if (deployed) {
            assertThat(run.night(site, 30, 1).decision()).isEqualTo(Event.Kind.PROMOTED);
        }
        cluster.faults = (_, choice) -> choice.equals(LINEAR) ? Status.OK : Status.WRONG;
        assertEndsWithAWrongDefault(() -> run.night(site, 30, 2), "allreduce");
        Event last = Site.read(site).history().getLast();
        assertThat(last.kind()).isEqualTo(Event.Kind.FAILED);
        assertThat(last.reason()).startsWith("the default itself gave a wrong result");
    }

    @Test
    void aCrashNamesItsHost() throws IOException {
        cluster.faults = (call, choice) -> choice.equals(LINEAR) && call.bytes() == 1024 ? Status.CRASHED : Status.OK;
        assertThat(run.into(folder).warnings().orElseThrow())
                .anyMatch(warning -> warning.matches(
                        "Left out allreduce basic_linear, which crashed at 1 KiB.* \\(host simulated0\\)\\."));
    }

    @Test
    void anAlgorithmThatFailsALegalCallIsBarred() {
        cluster.legalCalls = (_, choice, _) -> choice.equals(LINEAR) ? Status.WRONG : Status.OK;
        SimulatedRun.Outcome outcome = run.run();
        assertThat(outcome.table().isEmpty()).isTrue();
        assertThat(outcome.notes())
                .anyMatch(note -> note.contains("basic_linear, which gave a wrong result in a legal call"));
    }

    @ParameterizedTest
    @EnumSource(names = {"CRASHED", "INTERRUPTED"})
    void oneCrashInALegalCallBarsAnAlgorithmButAKillFromOutsideDoesNot(Status once) {
        AtomicBoolean struck = new AtomicBoolean();
        cluster.legalCalls = (_, choice, kind) ->
                choice.equals(LINEAR) && kind == CallKind.GAPS && !struck.getAndSet(true) ? once : Status.OK;
        assertThat(run.run().block(8).at(1024)).isEqualTo(once == Status.CRASHED ? Choice.DEFAULT : LINEAR);
    }

    @Test
    void aLegalCallThatFailsWhateverRunsItBarsNothingAndTheOtherCallsAreStillTried() {
        cluster.legalCalls =
                (_, choice, kind) -> kind == CallKind.GAPS || (kind == CallKind.EMPTY && choice.algorithm() == 2)
                        ? Status.CRASHED
                        : Status.OK;
        SimulatedRun.Outcome outcome = run.run();
        assertThat(outcome.block(8).at(1024)).isEqualTo(LINEAR);
        assertThat(run.journal.faults())
                .extracting(fault -> fault.candidate().forced())
                .containsExactly(Choice.of(2));
        assertThat(outcome.notes())
                .anyMatch(note -> note.matches("The default itself crashed.*a datatype with gaps.*"));
    }

    /** The default may fail just because it runs this algorithm at these sizes. A rule would spread that to others. */
    @Test
    void anAlgorithmThatFailsALegalCallWithTheDefaultStaysOutIfAnotherPasses() {
        cluster.legalCalls = (_, choice, kind) ->
                kind == CallKind.GAPS && (choice.isDefault() || choice.equals(LINEAR)) ? Status.CRASHED : Status.OK;
        assertThat(run.run().table().isEmpty()).isTrue();
    }

    @Test
    void aWrongDefaultInALegalCallEndsTheRun() {
        cluster.legalCalls = (_, _, kind) -> kind == CallKind.GAPS ? Status.WRONG : Status.OK;
        assertEndsWithAWrongDefault(run::run, "allreduce with a datatype with gaps");
    }

    @Test
    void theKnownFaultOfHansPipelineDoesNotEndTheRun() {
        SimulatedCluster hosts = new SimulatedCluster("5.0.11", 2, 4, LINEAR_WINS, Jitter.SLIGHT, 1);
        hosts.legalCalls = (_, choice, kind) ->
                kind == CallKind.POSITIVE_LOWER_BOUND && (choice.isDefault() || choice.algorithm() == 6)
                        ? Status.WRONG
                        : Status.OK;
        SimulatedRun underHan = new SimulatedRun(hosts, 8);
        underHan.ppn = List.of(4);
        assertThat(underHan.run().hasRules()).isTrue();
        assertThat(underHan.journal.bars(Collective.ALLREDUCE, Choice.of(6))).isTrue();
    }
}
