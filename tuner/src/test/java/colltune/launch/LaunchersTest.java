package colltune.launch;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.launch.LaunchOptions.Launcher;
import colltune.model.Shape;
import colltune.rules.McaSet;
import colltune.rules.Shell;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which launcher is taken and which hosts it is told, on a made-up installation. */
class LaunchersTest {
    @TempDir
    Path folder;

    private String program(String path, String answer) throws IOException {
        Path file = folder.resolve(path);
        Files.createDirectories(file.getParent());
        Files.writeString(file, "#!/bin/sh\necho " + Shell.quote(answer) + "\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
        return file.getParent().toString();
    }

    @BeforeEach
    void install() throws IOException {
        program("bin/ompi_info", "ompi:version:full:4.1.6");
    }

    @Test
    void anOfflineCommandTakesTheVersionFromAnInstallationWithNoMpirun() throws IOException {
        Map<String, String> path = Map.of("PATH", folder.resolve("bin").toString());
        assertThat(Cli.run(path, "explain --ranks 4 --size 8").succeeded().out())
                .contains("4.1.6");
        Cli.run(path, "check %s", Cli.ROOT.resolve("samples/run/tuned.rules")).succeeded();
        Cli.run(path, "tune --out %s", folder.resolve("run")).failed(3, "has no mpirun");
    }

    @ParameterizedTest
    @CsvSource({"HYDRA build details,is another MPI", "mpirun (Open MPI) 5.0.3,Choose an installation"})
    void aForeignMpirunAheadOnPathIsRefused(String banner, String cause) throws IOException {
        String path = program("other/mpirun", banner) + ":" + program("bin/mpirun", "mpirun (Open MPI) 4.1.6");
        Cli.run(Map.of("PATH", path), "tune --out %s", folder.resolve("run")).failed(3, cause);
    }

    @ParameterizedTest
    @CsvSource({
        "'','',HOME,--hostfile /pbs/nodes --mca orte_set_default_slots 1",
        "mine,'',HOME,--hostfile mine",
        "'',-machinefile mine,HOME,-machinefile mine",
        "'','',SLURM_JOB_NODELIST,''"
    })
    void mpirunGetsThePbsNodeFileUnlessSomethingElseNamesTheHosts(
            String hostfile, String extra, String variable, String expected) throws IOException {
        Map<String, String> environment = Map.of(
                "PATH",
                program("bin/mpirun", "mpirun (Open MPI) 4.1.6"),
                "XDG_CACHE_HOME",
                folder.toString(),
                "OMPI_ALLOW_RUN_AS_ROOT",
                "1",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
                "1",
                "PBS_NODEFILE",
                "/pbs/nodes",
                variable,
                "h1");
        LaunchOptions options = new LaunchOptions(
                "",
                Optional.empty(),
                Launcher.MPIRUN,
                McaSet.EMPTY,
                List.of(),
                "",
                hostfile,
                "",
                "",
                false,
                false,
                Shell.split(extra),
                Duration.ofMinutes(1),
                environment);
        List<String> line = new MpiCluster(Installation.find(options), options, Map.of("h1", 1), 0, false, 0)
                .launcherLine(new Shape(2, 0), McaSet.EMPTY);
        assertThat(line.subList(3, line.size())).isEqualTo(Shell.split(expected));
    }
}
