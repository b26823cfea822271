package colltune.store;

import colltune.model.Observation;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The journal of a command that fits no rules, as a comparisons.csv. The file is made at the first answer, so a command whose ranks
 * never start leaves its folder free for another try.
 */
public final class AnswerFile implements Closeable {
    private final Path path;
    private @Nullable AppendOnlyFile file;

    public AnswerFile(Path folder) {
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
