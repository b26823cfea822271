package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import colltune.testing.Mpi;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** No value that the user passes reaches the terminal or a file. */
class SecretsIT {
    @TempDir
    Path folder;

    private void assertNoValue(Result result, Path written) throws IOException {
        assertThat(result.out() + result.err()).doesNotContain("made-up");
        try (Stream<Path> files = Files.walk(written)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                assertThat(file).content().doesNotContain("made-up");
            }
        }
    }

    @Test
    void aRunKeepsOnlyTheNames() throws IOException {
        Path config =
                Files.writeString(folder.resolve("site.toml"), "x = [\"C=made-up-1\"]\n[mca]\nkey = \"made-up-2\"\n");
        Path run = folder.resolve("run");
        Result result = Cli.run(
                        "tune --ranks 2 --sizes 4:8 --config %s --launcher-args '-x KEY=made-up-3 --gmca token made-up-4' --out %s %s",
                        config, run, Mpi.V4.local())
                .succeeded();
        assertNoValue(result, run);
        assertThat(run.resolve("run.json")).content().contains("-x KEY=...", "btl=self,vader", "key=...", "token=...");
    }

    @Test
    void aLaunchersComplaintIsQuotedWithoutTheValues() throws IOException {
        // mpirun prints the whole list when it lacks one of the variables, and the agent when it cannot find it.
        Map<String, String> list = Map.of("OMPI_MCA_mca_base_env_list", "KEY=made-up-1;NOT_SET");
        Result result = Cli.run(
                list,
                "doctor --mca plm rsh --mca plm_rsh_agent 'nosuch -p made-up-3' --command %s %s",
                "mpirun ./app --mca token made-up-2",
                Mpi.V4.local());
        assertThat(result.out()).contains("a launch of 2 ranks failed", "'--mca token ...' comes after");
        assertNoValue(result, folder);
    }

    @Test
    void aComparisonKeepsAndShowsNothingOfAScript() throws IOException {
        Path out = folder.resolve("out");
        assertNoValue(
                Cli.run("compare default default --json --out %s -- sh -c %s", out, "true --password made-up-1")
                        .succeeded(),
                out);
        Result failed = Cli.run(
                "compare default default --out %s -- sh -c %s", folder.resolve("failed"), "ls --password='made-up-2'");
        failed.failed(3, "ls: ");
        assertNoValue(failed, folder);
        Path stored = out.resolve("comparison.json");
        Files.writeString(
                stored,
                Files.readString(stored)
                        .replaceFirst("\"command\" : \".*\"", "\"command\" : \"mpirun -np 2 ... -H made-up-3\""));
        Cli.run("report %s --out %s", out, folder.resolve("page.html")).succeeded();
        assertThat(folder.resolve("page.html"))
                .content()
                .contains("mpirun -np 2 ...")
                .doesNotContain("made-up");
    }
}
