package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Datatype;
import colltune.decide.Deployed;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.store.RunFolder;
import colltune.tune.Session;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SimulatedResumeTest {
    @TempDir
    Path folder;

    private void tuneOn(String network) throws IOException {
        SimulatedCluster cluster = new SimulatedCluster((_, _) -> 100, Jitter.SLIGHT, 1);
        cluster.network = network;
        SimulatedRun run = new SimulatedRun(cluster, 4);
        run.grid = new Grid(4, 64, Datatype.INT);
        Settings settings = run.settings();
        try (RunFolder out = RunFolder.open(folder, true)) {
            new Session(cluster.machine(), settings, out, _ -> false, 1, Progress.SILENT)
                    .tune(out, settings, Deployed.NOTHING);
        }
    }

    @Test
    void aRunGoesOnOnlyWithTheSameNetworkAdapters() throws IOException {
        tuneOn("0x1017");
        Files.delete(folder.resolve(RunFolder.SUMMARY));
        String before = Files.readString(folder.resolve(RunFolder.INFO));

        assertThatThrownBy(() -> tuneOn("0x101b")).hasMessageContaining("network was '0x1017' and is now '0x101b'");
        assertThat(folder.resolve(RunFolder.INFO)).hasContent(before);

        tuneOn("0x1017");
        assertThat(folder.resolve(RunFolder.SUMMARY)).exists();
    }
}
