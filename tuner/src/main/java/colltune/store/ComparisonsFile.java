package colltune.store;

import colltune.model.Observation;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes the observations of a live {@code colltune investigate} to a comparisons.csv, a row at a time as they are
 * measured. An investigation makes no run and cannot be resumed, so the file is only a record for the user. It is
 * created at the first observation, so an investigation whose ranks never start leaves its folder free for another try.
 */
public final class ComparisonsFile implements Closeable {
    private final Path path;
    private @Nullable AppendOnlyFile file;

    public ComparisonsFile(Path folder) {
        path = folder.resolve(JournalFiles.COMPARISONS);
    }

    public void append(Observation observation) {
        try {
            if (file == null) {
                file = new AppendOnlyFile(path, JournalFiles.text(List.of()));
            }
            file.append(JournalFiles.line(observation));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            file.close();
        }
    }
}
