package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.execute.Executor;
import colltune.execute.Reading;
import colltune.execute.Work;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.probe.Wire;
import colltune.rules.McaSet;
import colltune.stats.Thresholds;
import colltune.store.Json;
import colltune.store.Spike;
import colltune.testing.Cli;
import colltune.testing.Mpi;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Several jobs in one real launch, and the plan that a run announces. */
class PackingIT {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void aPlanBeyondTheLimitOfArgumentsRunsOnTeamsOfEverySize(Mpi mpi) throws IOException {
        List<Work> work = new ArrayList<>();
        for (int ranks = 2; ranks <= 4; ranks++) {
            work.addAll(Work.of(
                    new Shape(ranks, 0),
                    Collections.nCopies(
                            2000,
                            new Task.OrderCheck(Collective.REDUCE_SCATTER_BLOCK, ranks, 8, Contender.CONFIGURED))));
            work.add(new Work(
                    new Shape(ranks, 0),
                    new Task.Timing(Collective.SCAN, ranks, 64, Style.PLAIN, List.of(Contender.CONFIGURED)),
                    false));
        }
        assertThat(work.stream()
                        .mapToInt(each ->
                                Wire.encode(each.task(), new HashMap<>()).length())
                        .sum())
                .isGreaterThan(128 << 10);
        assertDoneInOneLaunch(mpi, new Shape(4, 0), work);
    }

    private static void assertDoneInOneLaunch(Mpi mpi, Shape job, List<Work> work) throws IOException {
        try (Executor executor = mpi.executor(Datatype.INT)) {
            List<Reading> readings = new ArrayList<>();
            executor.ask("test", job, McaSet.EMPTY, work, Executor.NO_DEADLINE, readings::add);
            assertThat(readings).allMatch(Reading::ok).extracting(Reading::work).isEqualTo(work);
            assertThat(executor.launches()).isEqualTo(1);
        }
    }

    /** Groups of 3 leave out two of 8 ranks if they take the ranks in turn, and one on each host of 4 if they are neighbours. */
    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void ranksThatAreLeftOverFromGroupsMakeNoCall(Mpi mpi) throws IOException {
        List<Work> work = new ArrayList<>();
        // Only a team that has another after it frees its communicators.
        for (int ranks : List.of(7, 8)) {
            for (int seats : List.of(0, 4)) {
                work.add(new Work(
                        new Shape(ranks, 0),
                        new Task.Timing(
                                Collective.ALLREDUCE, 3, seats, 64, Style.GROUPS, List.of(Contender.CONFIGURED)),
                        false));
            }
        }
        assertDoneInOneLaunch(mpi, new Shape(8, 0), work);
    }

    @ParameterizedTest
    @Tag("timing")
    @ValueSource(booleans = {true, false})
    @Tag("alone")
    void aRootedCallIsTimedWithItsBarrierOnlyWhereRanksShareACore(boolean shared) throws IOException {
        Shape shape = new Shape(2, 0);
        List<Task> tasks = List.of(new Task.Timing(Collective.BCAST, 2, 8, Style.PLAIN, List.of(Contender.CONFIGURED)));
        McaSet slowBarrier = McaSet.EMPTY
                .with("mpi_yield_when_idle", "1")
                .with(
                        "mca_base_env_list",
                        "FAULTS=slow_barrier;" + Mpi.faulty("").get(1))
                .with(shared ? McaSet.EMPTY.with("hwloc_base_cpu_list", "0") : McaSet.EMPTY);
        Executor executor = Mpi.V4.executor(Datatype.INT);
        // The first launch shows where the ranks are.
        assertThat(executor.launch("test", shape, slowBarrier, tasks, Executor.NO_DEADLINE))
                .allMatch(Reading::ok);
        Cli.need(shared || executor.placement(shape).orElseThrow().sharedCores().isEmpty(), "two cores");
        List<Reading> readings = executor.launch("test", shape, slowBarrier, tasks, Executor.NO_DEADLINE);
        assertThat(readings.getFirst().value() >= 5000)
                .as("%s us", readings.getFirst().value())
                .isEqualTo(shared);
    }

    /** In place, basic_linear needs two temporary buffers. A fresh program gives them back to the kernel after each call. */
    @Test
    @Tag("timing")
    @Tag("alone")
    void aCallInPlacePaysForThePageFaultsOfAFreshProgram() throws IOException {
        List<Task> tasks = Stream.of(Style.USED_HEAP, Style.IN_PLACE)
                .<Task>map(style ->
                        new Task.Timing(Collective.ALLREDUCE, 2, 4 << 20, style, List.of(Contender.CONFIGURED)))
                .toList();
        McaSet linear = McaSet.EMPTY.with(Mca.USE_RULES, "1").with(Mca.forcedAlgorithm(Collective.ALLREDUCE), "1");
        try (Executor executor = Mpi.V4.executor(Datatype.INT)) {
            List<Reading> readings = executor.launch("test", new Shape(2, 0), linear, tasks, Executor.NO_DEADLINE);
            assertThat(readings.getLast().value())
                    .isGreaterThan(2 * readings.getFirst().value());
        }
    }

    @Test
    void aDryRunStartsNoRankAndWritesNothing() throws IOException {
        // With this transport, any launch would fail.
        JsonNode plan = Cli.run(
                        Map.of("XDG_CACHE_HOME", folder.resolve("cache").toString()),
                        "tune --dry-run --json --ranks 4,8,16 --oversubscribe --mca btl self --out %s",
                        folder.resolve("run"))
                .succeeded()
                .json();
        assertThat(plan.get("ranks").toString()).isEqualTo("[4,8,16]");
        // The job of 16 ranks holds the smaller ones, and a run may take ten launches.
        assertThat(plan.get("launches").asInt()).isBetween(Thresholds.LEAST_LAUNCHES + 1, 10);
        assertThat(plan.get("node_hours").asDouble())
                .isCloseTo(plan.get("seconds").asDouble() / 3600, Offset.offset(0.001));
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void anInvestigationThatIsStoppedKeepsItsScan() throws Exception {
        Path out = folder.resolve("spike");
        Process process = Cli.start("%s investigate --ranks 4 --size 4K --out %s %s", Cli.jar(), out, Mpi.V4.local());
        try {
            Cli.await("the first result", () -> Files.exists(out.resolve(Spike.FILE)));
        } finally {
            process.destroy();
            process.waitFor();
        }
        Spike spike = Json.read(out.resolve(Spike.FILE), Spike.class);
        assertThat(spike.complete()).isFalse();
        assertThat(spike.scan()).containsKey(4096L);
    }
}
