package colltune.launch;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Datatype;
import colltune.execute.Cluster;
import colltune.launch.LaunchOptions.Launcher;
import colltune.model.Shape;
import colltune.probe.CoreLimit;
import colltune.probe.Plan;
import colltune.rules.McaSet;
import colltune.rules.Shell;
import colltune.scheduler.Allocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the launcher is told once a host has gone, on a made-up installation. */
class LostHostTest {
    private static final Map<String, String> SLURM =
            Map.of("SLURM_JOB_NODELIST", "n[1-3]", "SLURM_TASKS_PER_NODE", "2(x2),1");

    @TempDir
    Path folder;

    private void program(String name, String script) throws IOException {
        Path file = Files.createDirectories(folder.resolve("bin")).resolve(name);
        Files.writeString(file, "#!/bin/sh\n" + script + "\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }

    private LaunchOptions options(
            Launcher launcher, String host, String hostfile, String extra, Map<String, String> job) throws IOException {
        program("ompi_info", "echo ompi:version:full:4.1.6; echo path:libdir:" + Shell.quote(folder.toString()));
        Files.writeString(folder.resolve("libmpi.so"), "");
        Map<String, String> environment = new HashMap<>(job);
        environment.put("PATH", folder.resolve("bin") + ":/usr/bin:/bin");
        environment.put("XDG_CACHE_HOME", folder.toString());
        environment.put("OMPI_ALLOW_RUN_AS_ROOT", "1");
        environment.put("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
        return new LaunchOptions(
                "",
                Optional.empty(),
                launcher,
                McaSet.EMPTY,
                List.of(),
                host,
                hostfile,
                "",
                "",
                false,
                false,
                Shell.split(extra),
                Duration.ofSeconds(2),
                environment);
    }

    private String withoutN2(LaunchOptions options, Shape shape) throws IOException {
        List<String> line = new LauncherCommand(
                        Installation.find(options),
                        options,
                        Allocation.find(options).slots(),
                        0)
                .on(Set.of("n1", "n3"), folder.resolve("copy"), shape, McaSet.EMPTY);
        return String.join(" ", line);
    }

    @Test
    void aHostFileKeepsTheOtherLinesWhole() throws IOException {
        Path file = Files.writeString(folder.resolve("hosts"), "# ours\nn1 slots=2 port=2222\nn2\n n3# bare\n");
        assertThat(withoutN2(options(Launcher.MPIRUN, "", file.toString(), "", Map.of()), new Shape(3, 0)))
                .endsWith("-np 3 --hostfile " + folder.resolve("copy"));
        assertThat(folder.resolve("copy")).hasContent("n1 slots=2 port=2222\n n3# bare\n");
    }

    @Test
    void aPbsNodeFileKeepsALineForEachSlot() throws IOException {
        Path file = Files.writeString(folder.resolve("nodes"), "n1\nn1\nn2\nn2\nn3\n");
        assertThat(withoutN2(
                        options(Launcher.MPIRUN, "", "", "", Map.of("PBS_NODEFILE", file.toString())), new Shape(3, 0)))
                .endsWith("-np 3 --hostfile " + folder.resolve("copy") + " --mca orte_set_default_slots 1");
        assertThat(folder.resolve("copy")).hasContent("n1\nn1\nn3\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MPIRUN | ''           | 0 | -np 3 --host n1:2,n3:1
            SRUN   | ''           | 0 | --ntasks=3 --nodes=2 --exclude=n2
            SRUN   | ''           | 2 | --nodes=2 --ntasks-per-node=2 --distribution=block,Pack --exclude=n2
            SRUN   | -x n7        | 0 | --exclude=n7,n2
            SRUN   | --exclude=n7 | 0 | --exclude=n7,n2
            """)
    void inASlurmJob(Launcher launcher, String extra, int ppn, String ending) throws IOException {
        assertThat(withoutN2(options(launcher, "", "", extra, SLURM), new Shape(3, ppn)))
                .endsWith(ending);
    }

    /** Its mpirun does {@code fault} when the arguments match {@code pattern}; otherwise it prints the first five and answers. */
    private MpiCluster cluster(String host, String extra, String pattern, String fault) throws IOException {
        program("mpirun", """
                case "$*" in --version) echo Open MPI; exit;; %s) %s;; esac
                echo "$1 $2 $3 $4 $5"
                case "$*" in *printf*) while [ "$1" != /bin/sh ]; do shift; done; exec "$@";; esac
                """.formatted(pattern, fault));
        LaunchOptions options = options(Launcher.MPIRUN, host, "", extra, Map.of());
        Allocation allocation = Allocation.find(options);
        return new MpiCluster(
                Installation.find(options), options, allocation.slots(), 0, allocation.local(), System.nanoTime());
    }

    @ParameterizedTest
    @CsvSource({"echo \"cannot start $*\"; exit 1", "exec sleep 60"})
    void aHostThatFailsOrHangsIsDroppedOnce(String fault) throws IOException {
        MpiCluster cluster = cluster("n1:2,n2:4,n3", "", "*n2:*", fault);
        assertThat(cluster.dropLostHosts()).containsExactly("n2");
        assertThat(cluster.dropLostHosts()).isEmpty();
        assertThat(cluster.hosts()).isEqualTo(2);
        assertThat(cluster.slots()).isEqualTo(3);
        Plan plan = new Plan(Datatype.INT, 1, 600, false, CoreLimit.NONE, List.of());
        try (Cluster.LiveJob job = cluster.start(new Cluster.Launch(new Shape(3, 0), McaSet.EMPTY, false))) {
            assertThat(job.ask(plan, cluster.now() + 20, _ -> {}).log().getFirst())
                    .startsWith("-np 3 --host n1:2,n3:1 /bin/sh");
        }
    }

    @ParameterizedTest
    @CsvSource({"'n1,n2','',*", "'','',*", "'n1,n2',-H n1,*n2:*"})
    void nothingIsDroppedWhenAllFailOrTheHostsAreNotOursToChoose(String host, String extra, String failing)
            throws IOException {
        MpiCluster cluster = cluster(host, extra, failing, "exit 1");
        assertThat(cluster.dropLostHosts()).isEmpty();
        assertThat(cluster.hosts()).isEqualTo(host.isEmpty() ? 1 : 2);
    }
}
