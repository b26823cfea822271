package colltune.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import colltune.model.Failure;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * A text file that grows by whole lines, as the CSV files do in which a run or an investigation keeps its times. Each
 * line goes to the operating system at once, so a killed colltune loses no time that it has measured. Opening the file
 * cuts off a line that a crash or a full disk left unfinished, so that {@code --resume} can go on appending.
 */
final class AppendOnlyFile implements Closeable {
    private final Path path;
    private final FileOutputStream out;

    AppendOnlyFile(Path path, String header) throws IOException {
        this.path = path;
        if (Files.exists(path)) {
            try (FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                long end = file.size();
                for (ByteBuffer last = ByteBuffer.allocate(1);
                        end > 0 && file.read(last.clear(), end - 1) == 1 && last.get(0) != '\n'; ) {
                    end--;
                }
                file.truncate(end);
            }
        } else {
            Disk.write(path, header);
        }
        out = new FileOutputStream(path.toFile(), true);
    }

    void append(String line) {
        try {
            out.write(line.getBytes(UTF_8));
        } catch (IOException e) {
            throw Failure.machine("cannot write " + path + ": " + e.getMessage()
                    + ". What was measured is kept; go on with --resume");
        }
    }

    void sync() throws IOException {
        out.getFD().sync();
    }

    @Override
    public void close() throws IOException {
        out.close();
    }
}
