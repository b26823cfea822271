package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.rules.Shell;
import colltune.store.Disk;
import colltune.testing.Cli;
import colltune.testing.Mpi;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompareIT {
    @TempDir
    Path folder;

    private Path out() {
        return folder.resolve("out");
    }

    @Test
    @Tag("timing")
    void aSlowAlgorithmIsFoundAndNamed() throws IOException {
        Path ring = Files.writeString(
                folder.resolve("ring.conf"), "coll_tuned_use_dynamic_rules=1\ncoll_tuned_allreduce_algorithm=4\n");
        JsonNode found = Cli.run(
                        "compare default %s --ranks 2 --sizes 64:256 --json --out %s %s %s",
                        ring, out(), Mpi.V4.local(), Mpi.faulty("ring=slow"))
                .succeeded()
                .json();
        assertThat(found.path("verdict").asText()).isEqualTo("slower");
        assertThat(found.at("/ranges/0/b/algorithm").asText()).isEqualTo("ring");
        Cli.run("report %s --out %s", out(), folder.resolve("again.html")).succeeded();
        assertThat(folder.resolve("again.html")).hasSameTextualContentAs(out().resolve("report.html"));
    }

    @Test
    void aJobRunsUnderEachInstallationAndNoValueIsKept() throws IOException {
        Path log = folder.resolve("log");
        Cli.run(
                        "compare %s %s --out %s -- env TOKEN=hunter22 sh -c %s",
                        Mpi.V4.installation().prefix(),
                        Mpi.V5.installation().prefix(),
                        out(),
                        "mpirun --version | head -n 1 >>" + log)
                .succeeded();
        String newer = Integer.toString(Mpi.V5.version().major());
        assertThat(Files.readAllLines(log).subList(0, 5))
                .extracting(line -> line.replaceAll(".* (\\d)\\..*", "$1"))
                .containsExactly("4", "4", newer, newer, "4");
        for (Path file : Disk.list(out())) {
            assertThat(file).content().doesNotContain("hunter22");
        }
    }

    @Test
    void theDefaultSideGoesWithoutASetThatTheShellHasLoaded() throws IOException {
        Path log = folder.resolve("log");
        String rules = "coll_tuned_dynamic_rules_filename";
        Cli.run(
                        Map.of(
                                "COLLTUNE_NAMES",
                                rules,
                                "COLLTUNE_OURS_" + rules,
                                "/ours",
                                "OMPI_MCA_" + rules,
                                "/ours"),
                        "compare default default --out %s -- sh -c %s",
                        out(),
                        "echo ${OMPI_MCA_" + rules + ":-none} $COLLTUNE >>" + log)
                .succeeded();
        assertThat(Files.readAllLines(log)).isNotEmpty().containsOnly("none keep");
    }

    @Test
    void aJobThatFailsOrHangsEndsTheComparison() throws IOException {
        Cli.run("compare default default --out %s -- sh -c %s", out(), "cat; ls /no-such-input")
                .failed(3, "under default, the command failed with exit code 2:\n  ls: ");
        Path pid = folder.resolve("pid");
        Cli.run(
                        "compare default default --budget 15s --out %s -- sh -c %s",
                        out(), "sleep 600 & echo $! >" + pid + "; wait")
                .failed(2, "budget is too short");
        assertThat(ProcessHandle.of(Long.parseLong(Files.readString(pid).strip()))
                        .flatMap(each -> each.info().command()))
                .isEmpty();
    }

    private Path set() throws IOException {
        Path rules = Files.writeString(folder.resolve("tuned.rules"), "0\n");
        return Files.writeString(
                folder.resolve("set.conf"),
                "coll_tuned_use_dynamic_rules=1\ncoll_tuned_dynamic_rules_filename=" + rules + "\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            V4 ~ export COLLTUNE_SET=/some/set; MPIRUN ~ COLLTUNE_SET
            V4 ~ export OMPI_MCA_$NAME=$PWD/tuned.rules; MPIRUN ~ coll_tuned_dynamic_rules_filename
            V4 ~ MPIRUN --tune set.conf ~ coll_tuned_dynamic_rules_filename
            V5 ~ MPIRUN --tune set.conf ~ coll_tuned_dynamic_rules_filename
            V4 ~ MPIRUN --mca $NAME other.rules ~ coll_tuned_dynamic_rules_filename
            """)
    void aJobThatLoadsRulesByItselfIsRefused(Mpi mpi, String line, String named) throws IOException {
        String mpirun = Shell.join(Cli.words("%s -np 1 %s", mpi.mpirun(), Mpi.LOCAL));
        Path script = Files.writeString(
                folder.resolve("job.sh"),
                "cd " + folder + "; NAME=coll_tuned_dynamic_rules_filename\n" + line.replace("MPIRUN", mpirun)
                        + " sleep 0.3\n");
        Cli.run("compare %s default --out %s -- sh %s", set(), out(), script)
                .failed(2, "the job sets " + named + " by itself");
    }

    @Test
    void aJobThatLoadsNothingGetsEachSidesRules() throws IOException {
        Path log = folder.resolve("log");
        Cli.run(
                        "compare %s default --out %s -- sh -c %s",
                        set(), out(), "sleep 0.05; echo ${OMPI_MCA_coll_tuned_dynamic_rules_filename:+rules}. >>" + log)
                .succeeded();
        assertThat(Files.readAllLines(log).subList(1, 5)).containsExactly("rules.", ".", ".", "rules.");
    }
}
