package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.rules.Shell;
import colltune.store.Disk;
import colltune.testing.Cli;
import colltune.testing.Hosts;
import colltune.testing.Mpi;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The walk of docs/getting-started.md, from the page's own code blocks, on Open MPI 5 under Slurm. It fills in what a
 * reader does: the shared folder, the numbers of nodes and cores, and the program. Only the sizes are cut, to save time.
 */
@Tag("timing")
class WalkIT {
    /** The fewest nodes of 2 cores on which groups of 3 ranks leave a rank over. */
    private static final int NODES = 3;

    private static final String WHOLE_CLUSTER = "--nodes " + NODES + " --ntasks-per-node 2";

    /** On a busy machine, mpirun of 5.0 can miss the end of ranks that exit at once, and then waits for ever. */
    private static final String NAME_THE_SET = "sh -c 'printenv COLLTUNE_SET; sleep 1'";

    @TempDir
    Path shared;

    @Test
    void theFirstNightPromotesRulesThatJobsGetAndBarsNothing() throws Exception {
        Cli.needProgram("asciidoctor");
        Path site = shared.resolve("colltune");
        logIn();
        // Slow links give other algorithms a gain that does not depend on this machine's speed.
        try (Hosts hosts = Hosts.slurm(NODES).shape("200mbit")) {
            List<String> install = blocks(1, 2);
            Path archive = Path.of(Cli.exec("env -C %s sh -ec %s", Cli.ROOT, install.getFirst())
                    .succeeded()
                    .out()
                    .strip());
            Files.move(archive, shared.resolve(archive.getFileName()));
            type(hosts, install.getLast());

            assertThat(type(hosts, blocks(2, 1).getFirst()))
                    .contains("Open MPI " + Mpi.V5.installation().release(), "btl tcp");

            List<String> plan = blocks(3, 2);
            Files.writeString(
                    shared.resolve("tuning/site.toml"), plan.getFirst().replace("\"4:4M\"", "\"32K:48K\""));
            assertThat(type(hosts, plan.getLast())).containsPattern("measures +2, 3, 4, 6 ranks");

            List<String> night = blocks(4, 2);
            assertThat(type(hosts, night.getFirst())).contains("Submitted batch job");
            hosts.awaitEmptyQueue();
            String log = type(hosts, "cat colltune-*.log");
            assertThat(type(hosts, night.getLast()))
                    .as(log)
                    .contains("promoted")
                    .doesNotContain("failed");
            assertThat(site.resolve("index.html")).isNotEmptyFile();
            Path run = Disk.list(site.resolve("runs")).getFirst();
            assertThat(run.resolve("summary.json")).content().doesNotContain("The default itself");
            // Whatever bars an algorithm leaves a row with its fault.
            for (String times : List.of("measurements.csv", "comparisons.csv")) {
                assertThat(run.resolve(times))
                        .content()
                        .doesNotContainPattern(",(wrong|error|hung|crashed|interrupted|failed),");
            }

            assertThat(type(hosts, blocks(5, 1).getFirst()))
                    .contains("pairs of runs")
                    .doesNotContain("slower");

            String release = site.resolve("current").toRealPath().toString();
            String job = line(6, "\\. .*/env.sh") + "; mpirun ./your_program >&2; mpirun " + NAME_THE_SET;
            assertEachRankNames(
                    release, type(hosts, "salloc " + WHOLE_CLUSTER + " --exclusive sh -ec " + Shell.quote(job)));
            type(hosts, "echo " + Shell.quote(line(6, "TaskProlog=.*")) + " >>$SLURM_CONF; scontrol reconfigure");
            String batch = "for start in 'srun --mpi=pmix' mpirun; do $start ./your_program &&" + " $start "
                    + NAME_THE_SET + " >sets-${start%% *}; done";
            type(hosts, "sbatch " + WHOLE_CLUSTER + " --exclusive --wrap " + Shell.quote(batch));
            hosts.awaitEmptyQueue();
            assertEachRankNames(release, type(hosts, "cat sets-srun"));
            assertEachRankNames(release, type(hosts, "cat sets-mpirun"));

            // Without current there is no task prolog, and Slurm would not start the night that restores it.
            Files.delete(site.resolve("current"));
            type(hosts, night.getFirst().replace("--submit", "--scheduler-args=--hold --submit"));
            assertThat(site.resolve("current").toRealPath()).hasToString(release);

            type(hosts, blocks(7, 1).getFirst());
            assertThat(site.resolve("current").toRealPath().toString()).isNotEqualTo(release);
        }
    }

    private static void assertEachRankNames(String release, String output) {
        List<String> sets = output.lines().toList();
        assertThat(sets).hasSize(2 * NODES).containsOnly(sets.getFirst());
        assertThat(sets.getFirst()).startsWith(release);
    }

    /** Gives the reader a shell and a program. The rig has no module system, so a function stands in for it. */
    private void logIn() throws IOException {
        Files.writeString(
                shared.resolve("shell"),
                "cd " + Shell.quote(shared.toString()) + "\nmodule() { PATH="
                        + Shell.quote(Mpi.V5.installation().bin().toString()) + ":$PATH; }\n");
        Path program = Files.createDirectory(shared.resolve("tuning")).resolve("your_program");
        Files.writeString(
                program,
                "#!/bin/sh\nexec " + Shell.quote(Mpi.V5.compile("stopwatch").toString()) + " 40000\n");
        assertThat(program.toFile().setExecutable(true)).isTrue();
    }

    /** Runs commands on the login node, in a shell that keeps its folder and its PATH for the next ones. Returns their output. */
    private String type(Hosts hosts, String commands) throws IOException {
        String script = ". \"$0\"\n" + commands + "\nprintf 'cd %q; PATH=%q\\n' \"$PWD\" \"$PATH\" >>\"$0\"";
        return hosts.on("h1", "bash -ec %s %s", script, shared.resolve("shell"))
                .succeeded()
                .out();
    }

    /** The code blocks of a step. A block that is added to the page must be added to the walk. */
    private List<String> blocks(int step, int expected) throws IOException {
        List<String> blocks = Pattern.compile("(?s)```\\w*\n(.*?)```")
                .matcher(section(step))
                .results()
                .map(block -> block.group(1))
                .toList();
        assertThat(blocks).as("the code blocks of step %d", step).hasSize(expected);
        return blocks;
    }

    private String line(int step, String pattern) throws IOException {
        return section(step)
                .lines()
                .filter(line -> line.matches(pattern))
                .findFirst()
                .orElseThrow();
    }

    private String section(int step) throws IOException {
        return Files.readString(Cli.ROOT.resolve("docs/getting-started.md"))
                .split("(?m)^## \\d\\. ", -1)[step]
                .replace("/shared", shared.toString())
                .replace("--nodes 4", "--nodes " + NODES)
                .replace("--ntasks-per-node 8", "--ntasks-per-node 2");
    }
}
