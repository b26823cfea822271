package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.store.Json;
import colltune.store.RunInfo;
import colltune.testing.Cli;
import colltune.testing.Hosts;
import colltune.testing.Mpi;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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

    @Test
    void anOldPatchReleaseTunesTwoHosts() throws IOException {
        try (Hosts hosts = Hosts.up(2, 1)) {
            hosts.colltune(Mpi.OLD, "%s --out %s", TUNE, run()).succeeded();
            assertTunedOn("h1", "h2");
        }
    }
}
