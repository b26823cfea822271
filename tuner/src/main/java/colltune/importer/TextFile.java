package colltune.importer;

import static java.util.Objects.requireNonNullElse;

import colltune.algorithms.Sizes;
import colltune.model.Failure;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.LineNumberReader;
import java.io.Reader;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ProxyReader;
import org.apache.commons.io.input.SequenceReader;

/**
 * Opens a user's text file or pipe in the right encoding: a benchmark log, a table of times, Slurm's accounting, a
 * profile or a configuration file. {@link #lines} also refuses a file that is too large or has over-long lines, as a
 * binary file would.
 */
public final class TextFile {
    static final int MAX_LINE_LENGTH = 1 << 16;

    private TextFile() {}

    /** Opens a file as UTF-8, or in the encoding that its byte-order mark names. */
    public static Reader open(Path file) throws IOException {
        if (Files.isDirectory(file)) {
            throw Failure.usage(file + " is a folder, not a file");
        }
        BOMInputStream bytes = BOMInputStream.builder()
                .setPath(file)
                .setByteOrderMarks(
                        ByteOrderMark.UTF_8,
                        ByteOrderMark.UTF_16LE,
                        ByteOrderMark.UTF_16BE,
                        ByteOrderMark.UTF_32LE,
                        ByteOrderMark.UTF_32BE)
                .get();
        return new InputStreamReader(bytes, requireNonNullElse(bytes.getBOMCharsetName(), "UTF-8"));
    }

    /** Like {@link #open}, with limits on the file's size and on a line's length. */
    static LineNumberReader lines(Path file, long maxBytes) throws IOException {
        if (Files.isRegularFile(file) && Files.size(file) >= maxBytes) {
            throw Failure.usage(file + " is over the limit of " + Sizes.format(maxBytes));
        }
        return new LineLimit(file).lines;
    }

    /** The first lines of a file. */
    static List<String> head(LineNumberReader lines, int most) throws IOException {
        List<String> head = new ArrayList<>();
        for (String line = lines.readLine(); line != null; line = head.size() < most ? lines.readLine() : null) {
            head.add(line);
        }
        return head;
    }

    /**
     * Reads {@code head} again from the line at {@code index}, and then {@code rest}. A pipe cannot be opened twice, so
     * lines that were already read must come from memory.
     */
    static LineNumberReader from(int index, List<String> head, Reader rest) {
        StringBuilder start = new StringBuilder();
        head.subList(index, head.size()).forEach(line -> start.append(line).append('\n'));
        LineNumberReader lines = new LineNumberReader(new SequenceReader(new StringReader(start.toString()), rest));
        lines.setLineNumber(index);
        return lines;
    }

    /** Stops at an over-long line, so that a binary file is refused before it fills the memory. */
    private static final class LineLimit extends ProxyReader {
        private final LineNumberReader lines = new LineNumberReader(this);
        private final Path file;
        private int length;

        LineLimit(Path file) throws IOException {
            super(open(file));
            this.file = file;
        }

        @Override
        public int read(char[] text, int offset, int most) throws IOException {
            int count = super.read(text, offset, most);
            for (int i = offset; i < offset + count; i++) {
                length = text[i] == '\n' || text[i] == '\r' ? 0 : length + 1;
                if (length > MAX_LINE_LENGTH) {
                    throw Failure.usage(file + ":" + (lines.getLineNumber() + 1) + ": the line is over the limit of "
                            + MAX_LINE_LENGTH + " characters. Is this a text file?");
                }
            }
            return count;
        }
    }
}
