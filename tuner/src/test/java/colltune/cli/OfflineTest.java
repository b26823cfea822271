package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.rules.Shell;
import colltune.testing.Cli;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OfflineTest {
    @TempDir
    Path folder;

    private Path rules() throws IOException {
        return Files.writeString(folder.resolve("site.rules"), "1\n2\n1\n2\n3\n0 6 0 0\n1024 0 0 0\n65536 1 0 0\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            --ranks 8 --size 8191 --target 4.1.4 ~ recursive_doubling ~ recursive_doubling ~ built-in table of Open MPI 4.1
            --ranks 2 --size 128K --target 5.0.11 ~ segmented_ring ~ ring ~ built-in table of Open MPI 5.0
            --ranks 96 --size 8M --target 4.0.7 ~ ring ~ ring ~ built-in table of Open MPI 4.0
            --ranks 8 --size 2M --non-commutative --target 4.1.4 ~ nonoverlapping ~ nonoverlapping ~ built-in
            --ranks 8 --size 32 --datatype double --rules RULES --target 4.1.4 ~ rabenseifner ~ basic_linear ~ line 6
            --ranks 8 --size 2K --rules RULES --target 4.1.4 ~ recursive_doubling ~ recursive_doubling ~ built-in
            --ranks 8 --size 64K --rules RULES --mca coll_tuned_allreduce_algorithm 3 --target 4.1.4 ~ basic_linear ~ basic_linear ~ line 8
            --ranks 8 --size 64K --rules RULES --mca coll_tuned_allreduce_algorithm 3 --target 5.0.11 ~ recursive_doubling ~ recursive_doubling ~ forced variable
            --ranks 8 --size 64K --mca coll_tuned_allreduce_algorithm 3 --target 5.0.11 ~ rabenseifner ~ rabenseifner ~ built-in
            --ranks 8 --ppn 2 --size 64K --rules RULES --target 5.0.11 ~ han_intra ~ han_intra ~ han's default
            --ranks 8 --size 64K --collectives bcast --target 4.1.4 ~ basic_linear ~ basic_linear ~ built-in table
            """)
    void explainFollowsOpenMpisOrder(String options, String algorithm, String effective, String source)
            throws IOException {
        JsonNode answer = Cli.offline("explain --json " + options.replace("RULES", "%s"), rules())
                .succeeded()
                .json();
        assertThat(List.of(
                        answer.get("algorithm").asText(),
                        answer.get("effective_algorithm").asText()))
                .containsExactly(algorithm, effective);
        assertThat(answer.get("source").asText()).contains(source);
    }

    @Test
    void explainGivesTheNearestSwitchPoints() throws IOException {
        assertThat(Cli.offline("explain --json --ranks 8 --size 2K --rules %s --target 4.1.4", rules())
                        .json()
                        .get("switches")
                        .findValuesAsText("bytes"))
                .containsExactly("1024", "8192");
    }

    @Test
    void checkExitsWithOneOnAnError() throws IOException {
        assertThat(Cli.offline("check %s --target 4.1.4", rules()).code()).isZero();
        Result ring = Cli.offline(
                "check %s --target 4.1.4 --json", Files.writeString(folder.resolve("ring.rules"), "1 2 1 2 1 0 4 0 0"));
        assertThat(ring.code()).isEqualTo(1);
        assertThat(ring.json().get("findings").findValuesAsText("severity")).contains("error");
    }

    @Test
    void exportRefusesAFileThatIsMisreadOrThatTheTargetWouldMisread() throws IOException {
        Cli.offline(
                        "export %s --format json",
                        Files.writeString(folder.resolve("bad.rules"), "1 2 1 2 2 0 3 0 0 8K 1 0 0"))
                .failed(2, "is read as 8");
        Path json = Files.writeString(
                folder.resolve("six.json"),
                Cli.offline("export %s --format json", rules()).succeeded().out());
        Cli.offline("export %s --format env --target 5.0.11", json).failed(2, "Convert it first");
    }

    @Test
    void aConfigFileAsWindowsSavesItGivesOptionsAndTheCommandLineWins() throws IOException {
        Path config = Files.writeString(folder.resolve("site.toml"), """
                \ufeffRanks = 8
                size = "4"
                target = "4.1.4"
                budget = "5m"
                non_commutative = false

                [mca]
                coll_tuned_use_dynamic_rules = 1
                coll_tuned_allreduce_algorithm = 6
                """.replace("\n", "\r\n"));
        assertThat(Cli.offline("explain --json --config %s", config)
                        .json()
                        .get("effective_algorithm")
                        .asText())
                .isEqualTo("basic_linear");
        assertThat(Cli.offline("explain --json --size 1K --config %s", config)
                        .json()
                        .get("effective_algorithm")
                        .asText())
                .isEqualTo("rabenseifner");
        assertThat(Cli.offline(
                                "explain --ranks 8 --target 4.1.4 --collective bcast --config %s",
                                Files.writeString(config, "collectives = 'reduce'"))
                        .succeeded()
                        .out())
                .contains("bcast")
                .doesNotContain("reduce");
        Cli.offline("tune --config %s", Files.writeString(config, "rnaks = 4")).failed(2, "unknown key 'rnaks'");
        Cli.offline("tune --config %s", Files.writeString(config, "\nsizes = 4:1M"))
                .failed(2, "site.toml:2: not valid TOML");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            tune ~ 3 ~ no Open MPI found
            tune --mpi /nowhere ~ 2 ~ no Open MPI at
            tune --sizes 4M:4 ~ 2 ~ smaller to a larger
            tune --ranks two ~ 2 ~ --ranks
            tune --budget soon ~ 2 ~ not a time
            tune --binding python ~ 2 ~ --binding
            tune --launcher srun --bind-to core ~ 2 ~ mpirun's
            tnue ~ 2 ~ tune
            explain --ranks 8 --size 8 ~ 2 ~ Give --target
            explain --ranks 8 --size 6 --datatype int --target 4.1.4 ~ 2 ~ whole number of int
            explain --ranks 8 --size 8 --target 3.1 ~ 2 ~ not supported
            check /nowhere --target 4.1.4 ~ 2 ~ no such file
            history --site /nowhere ~ 2 ~ not a site folder
            job --scheduler slurm -- tune --rnaks 4 ~ 2 ~ --rnaks
            job --scheduler slurm --time 30 -- tune --ranks 4 ~ 2 ~ needs a unit
            job --scheduler pbs --nodes 2 --ntasks-per-node 4 -- tune --ranks 64 ~ 2 ~ too few slots
            job --scheduler slurm --partition "a b" -- tune --ranks 4 ~ 2 ~ not the name of a partition
            """)
    void badUsageNamesItsCause(String command, int code, String cause) {
        Cli.offline(command).failed(code, cause);
    }

    @Test
    void anotherMpiIsNamed() throws IOException {
        Path mpirun = Files.writeString(
                Files.createDirectory(folder.resolve("bin")).resolve("mpirun"),
                "#!/bin/sh\necho 'HYDRA build details:'\n");
        Files.setPosixFilePermissions(mpirun, PosixFilePermissions.fromString("rwx------"));
        Cli.run("tune --mpi %s", folder).failed(3, "another MPI");
    }

    @ParameterizedTest
    @CsvSource({
        "slurm,#SBATCH --nodes=4,#SBATCH --time=00:13:30",
        "pbs,#PBS -l select=4:ncpus=2:mpiprocs=2,#PBS -l walltime=00:13:30"
    })
    void aJobScriptFitsItsCommandAndKeepsTextAsText(String scheduler, String nodes, String time) {
        List<String> lines = Cli.offline(
                        "job --scheduler %s -- tune --ranks 4,8 --ppn 2 --budget 10m --out %s",
                        scheduler, "it's $(here)")
                .succeeded()
                .out()
                .lines()
                .toList();
        assertThat(lines).contains(nodes, time);
        assertThat(Shell.split(lines.getLast())).endsWith("--out", "it's $(here)");
    }

    @Test
    void aJobAsksForTheTimeThatItsPlanNeeds() {
        List<Duration> limits = Stream.of("--ranks 4", "--collectives all")
                .map(more -> Cli.offline("job --scheduler slurm --nodes 8 --ntasks-per-node 32 -- tune " + more)
                        .succeeded()
                        .out()
                        .replaceFirst("(?s).*--time=(\\d+):(\\d+).*", "PT$1H$2M"))
                .map(Duration::parse)
                .toList();
        assertThat(limits.getFirst()).isBetween(Duration.ofMinutes(5), Duration.ofMinutes(15));
        assertThat(limits.getLast()).isGreaterThan(Duration.ofHours(1));
    }
}
