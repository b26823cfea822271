package colltune.store;

import java.io.Closeable;
import colltune.rules.Deployment;
import java.io.IOException;
import colltune.rules.McaSet;
import java.nio.file.Path;
import java.util.UUID;
import java.io.UncheckedIOException;
import colltune.verify.Workbench;
/** A scratch folder for rules under test. Each set gets a new subfolder, so no host can have cached an older file. */
public record Staging(Path folder) implements Workbench, Closeable {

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
