package colltune.importer;

import colltune.algorithms.Sizes;
import colltune.model.Failure;
import colltune.store.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.io.PushbackReader;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The lines of a user's text file, with a limit on their length so that a binary file is refused quickly. */
final class Lines implements Closeable {
    static final int MAX_LENGTH = 1 << 16;
    static final long MAX_FILE_BYTES = 1L << 31;

    private final Path file;
    private final Reader reader;
    private final char[] buffer = new char[2 * MAX_LENGTH];
    private int start;
    private int end;
    private int number;
    private boolean afterReturn;

    Lines(Path file, long maxBytes) throws IOException {
        this.file = file;
        if (Files.isRegularFile(file) && Files.size(file) >= maxBytes) {
            throw Failure.usage(file + " is over the limit of " + Sizes.format(maxBytes));
        }
        this.reader = Disk.read(file);
    }

    /** The number of the last line read, from 1. */
    int number() {
        return number;
    }

    @Nullable
    String next() throws IOException {
        for (int i = start; ; i++) {
            if (i == end) {
                i -= start;
                if (!fill()) {
                    return end == 0 ? null : take(end, 0);
                }
            }
            char c = buffer[i];
            boolean secondHalf = afterReturn && c == '\n';
            afterReturn = c == '\r';
            if (secondHalf) {
                start++;
            } else if (c == '\n' || c == '\r') {
                return take(i, 1);
            } else if (i - start >= MAX_LENGTH) {
                throw Failure.usage(file + ":" + (number + 1) + ": the line is over the limit of " + MAX_LENGTH
                        + " characters. Is this a text file?");
            }
        }
    }

    private String take(int until, int skip) {
        String line = new String(buffer, start, until - start);
        start = until + skip;
        number++;
        return line;
    }

    private boolean fill() throws IOException {
        System.arraycopy(buffer, start, buffer, 0, end - start);
        end -= start;
        start = 0;
        int read = reader.read(buffer, end, buffer.length - end);
        end += Math.max(0, read);
        return read > 0;
    }

    /** What is left of the file. */
    Reader rest() throws IOException {
        PushbackReader rest = new PushbackReader(reader, buffer.length);
        int from = afterReturn && start < end && buffer[start] == '\n' ? start + 1 : start;
        rest.unread(buffer, from, end - from);
        return rest;
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }
}
