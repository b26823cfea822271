package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Mca;
import colltune.rules.McaSet;
import colltune.store.Disk;
import colltune.testing.Cli;
import colltune.testing.Mpi;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The doctor, and investigations on one machine. */
class DiagnoseIT {
    private static final String PINNED =
            "--bind-to core:overload-allowed --launcher-args '--cpu-set 0' --mca btl self,vader";

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"V4,vader", "V5,sm"})
    void aHealthyNodeUsesSharedMemory(Mpi mpi, String btl) throws IOException {
        JsonNode result = Cli.run("doctor --json %s", mpi.local()).succeeded().json();
        assertThat(List.of(result.get("pml").asText(), result.get("btl").asText()))
                .containsExactly("ob1", btl);
        assertThat(result.get("installations").toString())
                .contains(
                        "/dev/shm",
                        "latency within a host",
                        "bandwidth within a host",
                        "self,vader (from environment)",
                        "tuned");
    }

    @Test
    @Tag("timing")
    @Tag("alone")
    void twoRanksOnOneCoreAreNamedAndAreTheCauseOfASpike() throws IOException {
        Result doctor = Cli.run("doctor %s " + PINNED, Mpi.V4.option());
        assertThat(doctor.out()).contains("error: ranks 0 and 1 share core 0");
        assertThat(doctor.code()).isEqualTo(1);
        JsonNode spike = Cli.run(
                        "investigate --json --ranks 2 --size 64 --out %s %s " + PINNED,
                        folder.resolve("spike"),
                        Mpi.V4.option())
                .succeeded()
                .json();
        assertThat(spike.get("cause").asText()).isEqualTo("placement");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void tcpInsideANodeAndUcxWithoutInfiniBandAreNamed(Mpi mpi) throws IOException {
        JsonNode tcp = Cli.run(
                        "doctor --json --oversubscribe --mca btl self,tcp --mca btl_tcp_if_include lo %s", mpi.option())
                .json();
        assertThat(tcp.get("btl").asText()).isEqualTo("tcp");
        assertThat(tcp.get("findings").toString()).contains("TCP is used inside a node", "btl=self,tcp");
        Result ucx = Cli.run("doctor --mca pml ucx %s", mpi.local());
        assertThat(ucx.out())
                .contains(
                        "error: pml=ucx",
                        mpi.installation().has("pml", "ucx")
                                ? "no active InfiniBand port"
                                : "this build has no pml ucx");
        assertThat(ucx.code()).isEqualTo(1);
    }

    @Test
    void anActivePortThatIsNotUsedIsNamedInAMadeUpSysfs() throws IOException {
        for (Map.Entry<String, String> port :
                Map.of("1", "4: ACTIVE\n", "2", "1: DOWN\n").entrySet()) {
            Disk.write(
                    folder.resolve("class/infiniband/mlx5_0/ports/" + port.getKey()),
                    Map.of("state", port.getValue(), "link_layer", "InfiniBand\n"));
        }
        assertThat(Cli.run("doctor --sysfs %s --mca pml ^ucx %s", folder, Mpi.V4.local())
                        .out())
                .contains("port mlx5_0:1 is active but not used", "pml=^ucx");
    }

    @Test
    void twoInstallationsStandSideBySide() {
        assertThat(Cli.run("doctor --compare %s %s", Mpi.V5.installation().prefix(), Mpi.V4.local())
                        .out())
                .containsPattern("within a host +btl vader +btl sm");
    }

    @Test
    void aLaunchLineIsReadButNotRun() throws IOException {
        Path marker = folder.resolve("ran");
        String late = Cli.run(
                        "doctor --command %s %s",
                        "mpirun -np 2 --map-by core touch " + marker + " --mca btl self,tcp", Mpi.V4.local())
                .out();
        assertThat(late)
                .contains("'--mca btl self,tcp' comes after the program")
                .doesNotContain("--map-by core' comes");
        assertThat(marker).doesNotExist();
        assertThat(Cli.run("doctor --command %s %s", "mpirun -n 2 " + Mpi.V5.compile("stopwatch"), Mpi.V4.local())
                        .out())
                .contains("is linked to another MPI");
        assertThat(Cli.run("doctor --command %s %s", "mpirun -n 2 " + Mpi.V4.compile("stopwatch"), Mpi.V4.local())
                        .out())
                .doesNotContain("linked");
    }

    @Test
    void aLaunchLinesSettingsAreJudgedAsCheckJudgesThem() {
        Result result = Cli.run(
                "doctor --command %s --mca coll_tuned_priorty 90 %s",
                "mpirun -np 2 --mca coll_tuned_allreduce_algorithm 4 ./app", Mpi.V5.local());
        assertThat(result.out())
                .contains(
                        "coll_tuned_allreduce_algorithm has no effect without " + Mca.USE_RULES,
                        "The nearest is coll_tuned_priority");
        assertThat(result.code()).isEqualTo(1);
    }

    @Test
    @Tag("timing")
    @Tag("alone")
    void withNoSizeTheRangeIsSearched() throws IOException {
        Path rules = Files.writeString(folder.resolve("site.rules"), "1\n2\n1\n2\n2\n0 3 0 0\n1000 1 0 0\n");
        Result result = Cli.run(
                "investigate --ranks 2 --sizes 64:2K --out %s %s %s %s",
                folder.resolve("spike"),
                McaSet.loading(rules).arguments(),
                Mpi.V4.local(),
                Mpi.faulty("basic_linear=slow"));
        assertThat(result.succeeded().out()).contains("Searched", "a switch of algorithm at 1000 B");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    @Tag("timing")
    @Tag("alone")
    void anEagerLimitIsFoundToTheElement(Mpi mpi) throws IOException {
        JsonNode spike = Cli.run(
                        "investigate --json --ranks 2 --size 4K --mca %s 1 --mca coll_tuned_allreduce_algorithm 3 --out %s %s",
                        Mca.USE_RULES, folder.resolve("spike"), mpi.local())
                .succeeded()
                .json();
        assertThat(spike.get("cause").asText()).isEqualTo("transport");
        assertThat(spike.get("headline").asText()).contains("eager_limit=4096");
        assertThat(spike.at("/edges/0/above").asLong())
                .isBetween(3968L, 4096L)
                .isEqualTo(spike.at("/edges/0/below").asLong() + 4);
    }

    @Test
    @Tag("timing")
    @Tag("alone")
    void aBadRuleIsNamedByItsLine() throws IOException {
        Path rules = Files.writeString(folder.resolve("site.rules"), "1\n2\n1\n2\n2\n0 3 0 0\n1000 1 0 0\n");
        Result result = Cli.run(
                "investigate --ranks 2 --size 1K --mca site_token made-up-1 --launcher-args '--x KEY=made-up-2' --out %s %s %s %s",
                folder.resolve("spike"),
                McaSet.loading(rules).arguments(),
                Mpi.V4.local(),
                Mpi.faulty("basic_linear=slow"));
        assertThat(result.succeeded().out())
                .contains(
                        "a switch of algorithm at 1000 B",
                        "line 7",
                        "Fix: ",
                        "fix/tuned.rules",
                        "site_token \"${site_token:?}\"")
                .doesNotContain("FAULTS=", "made-up");
        try (Stream<Path> files = Files.walk(folder.resolve("spike"))) {
            files.filter(Files::isRegularFile)
                    .forEach(file -> assertThat(file)
                            .content(StandardCharsets.ISO_8859_1)
                            .doesNotContain("made-up"));
        }
        assertThat(folder.resolve("spike/ticket.txt")).hasContent(result.out());
    }

    @Test
    @Tag("timing")
    @Tag("alone")
    void aSmoothRangeIsNotReproduced() throws IOException {
        // A fixed delay in every algorithm hides this machine's noise.
        Result result = Cli.run(
                "investigate --ranks 2 --size 256 --out %s %s %s",
                folder.resolve("spike"),
                Mpi.V4.local(),
                Mpi.faulty(
                        "recursivedoubling=slow,ring=slow,basic_linear=slow,nonoverlapping=slow,redscat_allgather=slow"));
        assertThat(result.succeeded().out()).contains("Not reproduced");
    }
}
