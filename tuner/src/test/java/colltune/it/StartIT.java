package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.rules.Shell;
import colltune.store.Disk;
import colltune.store.Json;
import colltune.store.RunInfo;
import colltune.testing.Cli;
import colltune.testing.Hosts;
import colltune.testing.Mpi;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Installations, batch systems and limits under which ranks must still start. */
class StartIT {
    private static final List<String> TUNE = Cli.words("tune --ranks 2 --sizes 64:128");

    @TempDir
    Path folder;

    private Path run() {
        return folder.resolve("run");
    }

    private void assertTunedOn(String... hosts) throws IOException {
        assertThat(run().resolve("summary.json")).exists();
        assertThat(Json.read(run().resolve("run.json"), RunInfo.class).hosts()).containsExactly(hosts);
    }

    @Test
    void anMpirunThatStripsQuotesStartsRanksEvenFromAPathThatEndsInOne() throws IOException {
        Path jar = Files.copy(Path.of(Cli.jar().getLast()), folder.resolve("it's \"colltune\""));
        Cli.exec("%s -jar %s %s --out %s %s", Cli.jar().getFirst(), jar, TUNE, run(), Mpi.OLD.local())
                .succeeded();
        assertThat(run().resolve("summary.json")).exists();
    }

    @ParameterizedTest
    @CsvSource({"V4,''", "V4,--map-by slot", "V5,''"})
    void ranksRunOnTheHostsOfAPbsJob(Mpi mpi, String mapping) throws IOException {
        Path nodes = Files.writeString(folder.resolve("nodes"), "h1\nh2\n");
        try (Hosts hosts = Hosts.up(2, 1)) {
            List<String> options = hosts.mpirunOptions(mpi);
            hosts.on(
                            "h1",
                            "env PBS_JOBID=1 PBS_ENVIRONMENT=PBS_BATCH %s %s %s --out %s %s %s --bind-to none --launcher-args %s",
                            "PBS_NODEFILE=" + nodes,
                            Cli.jar(),
                            TUNE,
                            run(),
                            mpi.option(),
                            Cli.words(mapping + " --oversubscribe"),
                            Shell.join(options.subList(options.size() - 3, options.size())))
                    .succeeded();
            assertTunedOn("h1", "h2");
        }
    }

    @Test
    void srunNeedsNoMpirun() throws IOException {
        Path bin = Files.createDirectories(folder.resolve("mpi/bin"));
        Files.createSymbolicLink(
                bin.resolve("ompi_info"), Mpi.V5.installation().bin().resolve("ompi_info"));
        String path = bin + ":" + System.getenv("PATH");
        Cli.run(Map.of("PATH", path), "%s --out %s", TUNE, run()).failed(3, "has no mpirun");
        try (Hosts hosts = Hosts.slurm(2)) {
            hosts.on("h1", "env %s salloc -N 2 %s %s --launcher srun --out %s", "PATH=" + path, Cli.jar(), TUNE, run())
                    .succeeded();
            assertTunedOn("h1", "h2");
            assertThat(Files.readString(run().resolve("run.json")))
                    .contains(Mpi.V5.installation().release());
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void aJobScriptTunesAndWritesTheClassArchiveIn1GbOfAddressSpace(Mpi mpi) throws IOException {
        String script = Cli.exec("%s job --scheduler pbs -- %s --out %s %s", Cli.jar(), TUNE, run(), mpi.local())
                .succeeded()
                .out();
        Cli.exec("env %s sh -c %s", "XDG_CACHE_HOME=" + folder, "ulimit -v 1000000\n" + script)
                .succeeded();
        assertThat(run().resolve("summary.json")).exists();
        assertThat(Disk.list(folder.resolve("colltune/ranks")))
                .singleElement()
                .asString()
                .endsWith(".jsa");
    }

    @Test
    void theCheckoutsScriptFitsIn1GbOfAddressSpace() throws IOException {
        Cli.exec(
                        "prlimit --as=1024000000 %s fit %s --out %s",
                        Cli.ROOT.resolve("bin/colltune"), Cli.ROOT.resolve("samples/run"), run())
                .succeeded();
        assertThat(run().resolve("tuned.rules")).exists();
    }
}
