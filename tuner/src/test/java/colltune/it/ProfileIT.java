package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import colltune.rules.Shell;
import colltune.store.Disk;
import colltune.store.JobProfile;
import colltune.store.JobProfile.Calls;
import colltune.store.Json;
import colltune.testing.Cli;
import colltune.testing.Hosts;
import colltune.testing.Languages;
import colltune.testing.Mpi;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Records real jobs whose calls are known. */
class ProfileIT {

    @TempDir
    Path folder;

    private Path out() {
        return folder.resolve("job.json");
    }

    private JobProfile profile() throws IOException {
        return Json.read(out(), JobProfile.class);
    }

    private Result record(Mpi mpi, Object... program) throws IOException {
        return Cli.exec(
                "%s profile --out %s -- %s -np 4 %s %s", Cli.jar(), out(), mpi.mpirun(), Mpi.LOCAL, List.of(program));
    }

    private void assertCommonCalls(Result result) throws IOException {
        assertThat(result.succeeded().out()).isEqualTo("sum 6\n");
        assertThat(profile().calls())
                .extracting(
                        Calls::collective,
                        Calls::ranks,
                        Calls::bytes,
                        Calls::count,
                        Calls::datatypes,
                        Calls::inPlace,
                        Calls::tunable)
                .containsExactlyInAnyOrder(
                        tuple("allreduce", 4, 1000L, 100L, List.of("double"), false, true),
                        tuple("bcast", 4, 12L, 7L, List.of("int"), false, true),
                        tuple("allreduce", 2, 16L, 10L, List.of("double"), true, true),
                        tuple("ibarrier", 4, 0L, 1L, List.of(), false, false));
        assertThat(profile().conditionsMet()).containsExactly("commutative", "uniform-calls");
        assertThat(result.err()).contains("no choice of algorithm for ibarrier");
        assertThat(Disk.list(folder)).noneMatch(entry -> entry.toString().contains(".colltune-profile"));
    }

    @ParameterizedTest
    @CsvSource({
        "V4,c",
        "V4,c++",
        "V4,MPIF_H",
        "V4,USE_MPI",
        "V4,USE_F08",
        "V4,python",
        "V5,c",
        "V5,MPIF_H",
        "V5,USE_MPI",
        "V5,USE_F08",
        "V5,python"
    })
    void countsAndSizesAreExactInEveryLanguage(Mpi mpi, String language) throws IOException {
        assertCommonCalls(record(mpi, program(mpi, language).toArray()));
    }

    private List<String> program(Mpi mpi, String language) throws IOException {
        return Languages.program("known_calls", mpi, language, folder);
    }

    /** On Open MPI 6, half of the ranks make these calls through the large-count functions. */
    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void callsWithLargeCountsAreRecordedLikeTheOthers(Mpi mpi) throws IOException {
        record(mpi, mpi.compile("large_counts")).succeeded();
        assertThat(profile().calls())
                .extracting(Calls::collective, Calls::bytes, Calls::count)
                .containsExactlyInAnyOrderElementsOf(
                        Stream.of("allreduce", "reduce", "reduce_scatter", "bcast", "allgather")
                                .map(name -> tuple(name, 12000L, 1L))
                                .toList());
    }

    @Test
    void anAllToAllInPlaceLeavesThePlainOnesTunable() throws IOException {
        record(Mpi.V4, Mpi.V4.compile("once_in_place")).succeeded();
        assertThat(profile().calls())
                .extracting(Calls::collective, Calls::count, Calls::inPlace, Calls::tunable)
                .containsExactlyInAnyOrder(
                        tuple("alltoall", 9L, false, true),
                        tuple("alltoall", 1L, true, false),
                        tuple("alltoallv", 9L, false, true),
                        tuple("alltoallv", 1L, true, false),
                        tuple("reduce", 10L, true, true));
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void awkwardCallsAndThreadsAreRecorded(Mpi mpi) throws IOException {
        record(
                        mpi,
                        Cli.words("%s %s awkward", mpi.forThreads(), mpi.compile("known_calls", "-pthread"))
                                .toArray())
                .succeeded();
        assertThat(profile().calls())
                .extracting(Calls::collective, Calls::ranks, Calls::bytes, Calls::count, Calls::uniform)
                .containsExactlyInAnyOrder(
                        tuple("reduce", 4, 40L, 1L, true),
                        tuple("gather", 4, 48L, 1L, false),
                        tuple("scatter", 4, 56L, 1L, true),
                        tuple("allgather", 4, 64L, 1L, false),
                        tuple("alltoall", 4, 72L, 1L, true),
                        tuple("alltoallv", 4, 16L, 1L, true),
                        tuple("allgatherv", 4, 24L, 1L, false),
                        tuple("gatherv", 4, 24L, 1L, false),
                        tuple("reduce_scatter", 4, 24L, 1L, true),
                        tuple("reduce_scatter_block", 4, 80L, 1L, true),
                        tuple("scan", 4, 88L, 1L, true),
                        tuple("exscan", 4, 96L, 1L, true),
                        tuple("bcast", 4, 32L, 1L, false),
                        tuple("barrier", 1, 0L, 4L, true),
                        tuple("barrier", 2, 0L, 2L, true),
                        tuple("allreduce", 4, 4L, 600L, true));
        assertThat(profile().calls())
                .filteredOn(Calls::gaps)
                .extracting(Calls::collective)
                .containsExactly("bcast");
        assertThat(profile().calls())
                .filteredOn(calls -> calls.operations().contains("user_non_commutative"))
                .extracting(Calls::collective)
                .containsExactly("reduce");
        assertThat(profile().conditionsMet()).isEmpty();
    }

    @Test
    @Tag("timing")
    @Tag("alone")
    void timeSpentOnRanksThatAreLateInTurnIsWaiting() throws IOException {
        record(Mpi.V4, Mpi.V4.compile("known_calls", "-pthread"), "late").succeeded();
        Calls barriers = profile().calls().getFirst();
        assertThat(barriers.seconds()).isGreaterThan(0.25);
        assertThat(barriers.waitingSeconds()).isGreaterThan(0.8 * barriers.seconds());
    }

    @Test
    void theExitCodeStaysTheJobsOwn() throws IOException {
        Path program = Mpi.V4.compile("known_calls", "-pthread");
        record(Mpi.V4, program, "die").failed(7, "no profile was written: the job failed with exit code 7");
        assertThat(folder).isEmptyDirectory();
        assertThat(record(Mpi.V4, program, "exit").code()).isEqualTo(5);
        assertThat(profile().calls()).hasSize(4);
    }

    @Test
    void aCommandWithoutMpiRunsAsEverAndIsToldSo() throws IOException {
        Result result = Cli.exec("%s profile --out %s -- sh -c %s", Cli.jar(), out(), "echo hello");
        result.failed(3, "no rank recorded anything");
        assertThat(result.out()).isEqualTo("hello\n");
        Cli.run("profile --out %s -- no-such-program", out()).failed(2, "cannot run no-such-program");
        Files.writeString(out(), "{\"mine\": 1}");
        Cli.run("profile --out %s -- true", out()).failed(2, "is not a profile");
        assertThat(out()).hasContent("{\"mine\": 1}");
    }

    @ParameterizedTest
    @CsvSource({"V4,false", "V4,true", "V5,false", "V5,true"})
    void otherHostsAreReachedFromALineOrAScript(Mpi mpi, boolean script) throws IOException {
        try (Hosts hosts = Hosts.up(2, 2)) {
            List<String> line = Cli.words(
                    "%s %s -np 4 -x TOKEN=hunter22 %s",
                    mpi.mpirun(), hosts.mpirunOptions(mpi), mpi.compile("known_calls", "-pthread"));
            assertCommonCalls(hosts.on(
                    "h1",
                    "%s %s profile --out %s -- %s",
                    mpi.variable(),
                    Cli.jar(),
                    out(),
                    script ? List.of("sh", "-c", Shell.join(line)) : line));
        }
        assertThat(profile().calls())
                .extracting(Calls::ranks, Calls::hosts, Calls::ppn, Calls::groups)
                .containsOnly(tuple(4, 2, 2, 1), tuple(2, 1, 2, 2));
        assertThat(out()).content().doesNotContain("hunter22");
    }

    @Test
    void aRecordedProfileDecidesWhatIsTuned() throws IOException {
        record(Mpi.V4, Mpi.V4.compile("known_calls", "-pthread"), "late").succeeded();
        Cli.run("tune --profile %s --ranks 2 %s", out(), Mpi.V4.local()).failed(2, "takes no --ranks");
        JsonNode summary = Cli.run("tune --profile %s --json --out %s %s", out(), folder.resolve("run"), Mpi.V4.local())
                .succeeded()
                .json();
        assertThat(summary.path("results"))
                .extracting(each -> each.path("collective").asText() + each.path("ranks"))
                .containsExactly("barrier4");
        assertThat(summary.at("/applications/0/measured").asDouble()).isEqualTo(1);
        assertThat(folder.resolve("run/report.html")).content().contains("job.json: ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"srun --mpi=pmix -n 4", "salloc -N 2 -n 4 mpirun --bind-to none"})
    void aJobUnderSlurmIsRecorded(String launcher) throws IOException {
        try (Hosts hosts = Hosts.slurm(2)) {
            assertCommonCalls(hosts.on(
                    "h1",
                    "%s profile --out %s -- " + launcher + " %s",
                    Cli.jar(),
                    out(),
                    Mpi.V4.compile("known_calls", "-pthread")));
        }
        assertThat(profile().hosts()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({
        "intercomm_order,,uniform-calls",
        "ignored_type,,commutative",
        "conditions,inter-even,commutative uniform-calls",
        "conditions,inter-uneven,commutative",
        "conditions,non-blocking,commutative",
        "conditions,in-finalize,uniform-calls"
    })
    void callsThatAreNotTunedCountForTheConditions(String program, String mode, String met) throws IOException {
        record(Mpi.V4, Mpi.V4.compile(program), String.valueOf(mode)).succeeded();
        assertThat(String.join(" ", profile().conditionsMet())).isEqualTo(met);
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void aCallInTheHookOfAFreedCommunicatorIsNotMistakenForTheNextOnes(Mpi mpi) throws IOException {
        record(mpi, mpi.compile("free_hook")).succeeded();
        assertThat(profile().calls())
                .extracting(Calls::collective, Calls::ranks, Calls::count)
                .containsExactlyInAnyOrder(tuple("barrier", 4, 100L), tuple("alltoallw", 2, 100L));
    }

    /** The program is named without a folder, which mpirun also looks for in the working directory. */
    @ParameterizedTest
    @CsvSource({"V4,mca_base_env_list=KEPT=1", "V4,-x KEPT=1", "V5,mca_base_env_list=KEPT=1"})
    void theVariablesOfAParameterFileStillReachOtherHosts(Mpi mpi, String setting) throws IOException {
        Path file = Files.writeString(folder.resolve("site.conf"), setting + "\n");
        Path program = Files.writeString(
                folder.resolve("program"),
                "#!/bin/sh\n[ \"$KEPT\" ] && exec " + mpi.compile("known_calls", "-pthread") + "\n");
        assertThat(program.toFile().setExecutable(true)).isTrue();
        try (Hosts hosts = Hosts.up(2, 2)) {
            List<String> line = Cli.words(
                    "%s %s -np 4 --tune %s --wdir %s program", mpi.mpirun(), hosts.mpirunOptions(mpi), file, folder);
            assertCommonCalls(hosts.on(
                    "h1", "%s %s profile --out %s -- sh -c %s", mpi.variable(), Cli.jar(), out(), Shell.join(line)));
        }
    }

    @Test
    void aListOfVariablesInTheUsersParameterFileDoesNotAbortTheJob() throws IOException {
        Files.writeString(
                Files.createDirectory(folder.resolve(".openmpi")).resolve("mca-params.conf"),
                "mca_base_env_list=KEPT=1\n");
        assertCommonCalls(Cli.exec(
                "env %s %s profile --out %s -- %s -np 4 %s %s",
                "HOME=" + folder,
                Cli.jar(),
                out(),
                Mpi.V4.mpirun(),
                Mpi.LOCAL,
                Mpi.V4.compile("known_calls", "-pthread")));
    }

    @Test
    void aScriptWithAnAbortedJobGetsNoProfile() throws IOException {
        String job = Shell.join(
                Cli.words("%s -np 4 %s %s", Mpi.V4.mpirun(), Mpi.LOCAL, Mpi.V4.compile("known_calls", "-pthread")));
        Cli.exec("%s profile --out %s -- sh -c %s", Cli.jar(), out(), job + " die; " + job)
                .failed(3, "an MPI job of the command ended early: 4 ranks did not reach MPI_Finalize");
        assertThat(folder).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"profile", "compare default default"})
    void theJobEndsWhenColltuneIsKilled(String command) throws Exception {
        Path pid = folder.resolve("pid");
        Process colltune = Cli.start(
                "%s " + command + " --out %s -- sh -c %s",
                Cli.jar(),
                out(),
                "sleep 600 & sleep 1; echo $! >" + pid + "; wait");
        Cli.await("the job runs", () -> pid.toFile().length() > 0);
        ProcessHandle job =
                ProcessHandle.of(Long.parseLong(Files.readString(pid).strip())).orElseThrow();
        try {
            colltune.destroyForcibly();
            Cli.await("the job has ended", () -> job.info().command().isEmpty());
            Cli.await(
                    "the recorder is removed",
                    () -> Disk.list(folder).stream()
                            .noneMatch(entry -> entry.toString().contains(".colltune-profile")));
        } finally {
            job.destroy();
        }
    }
}
