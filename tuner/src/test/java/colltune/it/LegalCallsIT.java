package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fault;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Parameter;
import colltune.decide.Deployed;
import colltune.execute.Executor;
import colltune.execute.LegalityCheck;
import colltune.execute.Testbed;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Platform;
import colltune.model.Progress;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.probe.CallKind;
import colltune.probe.Contender;
import colltune.probe.Rules;
import colltune.probe.Task;
import colltune.rules.McaSet;
import colltune.scheduler.Allocation;
import colltune.store.Staging;
import colltune.testing.Mpi;
import colltune.tune.Layouts;
import colltune.tune.Sets;
import colltune.tune.Settings;
import colltune.tune.Tuning;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** colltune's own legal calls, against the catalog of faults and against real Open MPI. */
@Tag("timing")
class LegalCallsIT {
    private static final Shape EIGHT = new Shape(8, 0);

    private static final Rules NO_RULES = new Rules("0\n", "", Map.of());

    private final List<Executor> executors = new ArrayList<>();

    @AfterEach
    void endTheJobs() {
        executors.forEach(Executor::close);
    }

    private Testbed testbed(Mpi mpi, Predicate<Fault> known) throws IOException {
        Platform real = mpi.installation().platform();
        Platform platform = new Platform(
                real.version(),
                real.algorithms(),
                real.faults().stream().filter(known).toList(),
                real.variables(),
                real.han(),
                real.site());
        Executor executor = mpi.executor(Datatype.INT, Duration.ofSeconds(20));
        executors.add(executor);
        var _ = executor.survey(EIGHT, platform.neutral(), List.of(), Executor.NO_DEADLINE, _ -> {});
        return new Testbed(
                executor,
                platform,
                platform.neutral(),
                executor.placement(EIGHT).orElseThrow());
    }

    @ParameterizedTest
    @EnumSource
    void exactlyTheChoicesWithAKnownFaultFail(Mpi mpi) throws IOException {
        Testbed testbed = testbed(mpi, _ -> false);
        List<Task.LegalCalls> tasks = LegalityCheck.tasks(testbed.platform(), Collective.BLOCKING, 8, 8, Set.of());
        List<String> expected = new ArrayList<>();
        for (Task.LegalCalls task : tasks) {
            Choice choice = ((Contender.Forced) task.contender()).choice();
            if (Fault.in(mpi.version()).stream().anyMatch(fault -> fault.strikes(task.collective(), choice))) {
                expected.add(task.collective() + " " + choice);
            }
        }
        List<Choice> ofHan = Stream.of(1, 2)
                .map(module -> HanChoices.INTRA.with(Parameter.HAN_LOW_MODULE, module))
                .toList();
        assertThat(expected)
                .hasSameSizeAs(Fault.in(mpi.version()).stream()
                        .filter(fault -> fault.collective().isBlocking())
                        .filter(fault -> ofHan.stream().noneMatch(choice -> fault.strikes(fault.collective(), choice)))
                        .toList());
        assertThat(LegalityCheck.run(testbed, NO_RULES, EIGHT, tasks))
                .extracting(finding -> finding.collective() + " " + finding.choice())
                .isEqualTo(expected);
    }

    /** So the conditions of the opt-in sets are needed, and the calls can see what they are there for. */
    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void whatNeedsAnAssumptionFailsWithoutIt(Mpi mpi) throws IOException {
        Testbed testbed = testbed(mpi, _ -> true);
        List<Task.LegalCalls> tasks = List.of(
                calls(Collective.ALLREDUCE, Choice.of(4), CallKind.NON_COMMUTATIVE),
                calls(Collective.ALLREDUCE, Choice.of(4), CallKind.POSITIVE_LOWER_BOUND),
                calls(Collective.REDUCE, Choice.of(5), CallKind.NON_COMMUTATIVE),
                calls(Collective.BCAST, Choice.of(8), CallKind.RANKS_DIFFER));
        assertThat(LegalityCheck.run(testbed, NO_RULES, EIGHT, tasks)).hasSameSizeAs(tasks);
        for (Collective collective : Collective.BLOCKING) {
            if (collective.has(Collective.Trait.LOOKS_UP_IGNORED_TYPE)) {
                Rules rules = new Rules("1 " + collective.id() + " 1 1 1 0 0 0 0", "", Map.of());
                assertThat(LegalityCheck.run(
                                testbed,
                                rules,
                                EIGHT,
                                List.of(calls(collective, Choice.DEFAULT, CallKind.NULL_WHERE_IGNORED))))
                        .as("%s", collective)
                        .extracting(LegalityCheck.Finding::status)
                        .containsExactly(Status.CRASHED);
            }
        }
    }

    private static Task.LegalCalls calls(Collective collective, Choice choice, CallKind kind) {
        return new Task.LegalCalls(collective, new Contender.Forced(choice), List.of(4), List.of(kind));
    }

    @Test
    void aRunBarsBruckEvenIfTheCatalogDoesNotKnowItsFault() throws IOException {
        Testbed testbed = testbed(Mpi.V4, fault -> fault.collective() != Collective.ALLTOALL);
        Layouts layouts = new Layouts(new Allocation(Map.of("localhost", 8), true), List.of(), false, true);
        Settings settings = new Settings(
                List.of(Collective.ALLTOALL),
                List.of(EIGHT),
                layouts,
                new Grid(4, 64, Datatype.INT),
                Set.of(Assumption.UNIFORM_CALLS),
                false,
                Executor.NO_DEADLINE);
        Journal journal = testbed.executor().journal();
        try (Staging staging = Staging.temporary(true)) {
            Tuning tuning = new Tuning(testbed, settings, staging, Deployed.NOTHING, 1, Progress.SILENT);
            Sets sets = tuning.run(McaSet.EMPTY, Optional.empty());
            assertThat(journal.bars(Collective.ALLTOALL, Choice.of(3))).isTrue();
            assertThat(sets.top().table().choices(Collective.ALLTOALL)).doesNotContain(Choice.of(3));
            assertThat(tuning.notes().all())
                    .anyMatch(note ->
                            note.matches("Left out alltoall modified_bruck.*send and receive types that differ."));
        }
    }
}
