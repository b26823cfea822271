package colltune.store;

import colltune.algorithms.Version;
import colltune.model.StagingArea;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.McaSet;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.commons.io.FileUtils;

/**
 * A scratch folder for the rules files that colltune's launches load, as in the checks before measuring or a comparison
 * of whole setups. A run or a night has the folder inside its locked folder, while {@code check --live} and a live
 * {@code explain} make a {@link #temporary} one. Users' jobs never read these files, and they are deleted when the
 * command ends. Each set gets a new subfolder, so no host can have cached an older file.
 */
public record Staging(Path folder) implements StagingArea, Closeable {

    /**
     * Creates a scratch folder for a command that has no output folder. It lies in the temporary folder if all ranks
     * are {@code local}. Otherwise it lies in the working folder, which other hosts are more likely to see.
     */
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
        Path subfolder = newSubfolder();
        write(subfolder, deployment.ruleFiles(), deployment.target());
        return deployment.parameters(subfolder);
    }

    @Override
    public McaSet stageGuarded(Deployment wide, Deployment fallback) {
        Path top = newSubfolder();
        Version version = wide.target();
        Guard guard = Guard.of(
                wide,
                top.resolve(Guard.FOLDER),
                fallback,
                top,
                version.major() + "." + version.minor(),
                Audience.EVERYBODY,
                Optional.empty());
        write(top, fallback.ruleFiles(), version);
        write(guard.folder(), wide.ruleFiles(), version);
        write(guard.folder(), guard.files(), version);
        return guard.loading(fallback.parameters(top));
    }

    private Path newSubfolder() {
        return folder.resolve(UUID.randomUUID().toString()).toAbsolutePath().normalize();
    }

    private static void write(Path subfolder, Map<String, String> files, Version target) {
        try {
            Disk.writeBytes(subfolder, SetFiles.of(files, target));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        Disk.delete(folder);
    }
}
