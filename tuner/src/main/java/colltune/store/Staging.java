package colltune.store;

import colltune.model.StagingArea;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.UUID;
import org.apache.commons.io.FileUtils;

/** A scratch folder for rules under test. Each set gets a new subfolder, so no host can have cached an older file. */
public record Staging(Path folder) implements StagingArea, Closeable {

    /** For a command with no folder of its own. Other hosts are more likely to see the working folder than /tmp. */
    public static Staging temporary(boolean local) throws IOException {
        Staging staging =
                new Staging(Path.of(local ? System.getProperty("java.io.tmpdir") : "", ".colltune-" + UUID.randomUUID())
                        .toAbsolutePath());
        Disk.createFolder(staging.folder);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> FileUtils.deleteQuietly(staging.folder.toFile())));
        return staging;
    }

    @Override
    public McaSet stage(Deployment deployment) {
        Path subfolder = folder.resolve(UUID.randomUUID().toString());
        try {
            Disk.write(subfolder, deployment.ruleFiles());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return deployment.parameters(subfolder);
    }

    @Override
    public void close() throws IOException {
        Disk.delete(folder);
    }
}
