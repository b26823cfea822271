package colltune.store;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The sole right to write in a folder, with scratch space there. The folder may be a user's, so the lock and the scratch
 * have colltune in their names. Closing leaves no trace of either, nor of folders that were made and stayed empty.
 */
public final class FolderLock implements Closeable {
    static final String LOCK = ".colltune-lock";

    private static final String WORK = ".colltune-work";

    private final Path folder;
    private final List<Path> created;
    private final FileChannel channel;

    private FolderLock(Path folder, List<Path> created, FileChannel channel) {
        this.folder = folder;
        this.created = created;
        this.channel = channel;
    }

    /** Makes the folder, given by its absolute path, and locks it until the process ends. Empty if another holds it. */
    public static Optional<FolderLock> take(Path folder) throws IOException {
        List<Path> created = new ArrayList<>();
        for (Path step = folder; !Files.exists(step, NOFOLLOW_LINKS); step = requireNonNull(step.getParent())) {
            created.add(step);
        }
        Disk.createFolder(folder);
        Path file = folder.resolve(LOCK);
        try {
            Files.createFile(file);
        } catch (FileAlreadyExistsException _) {
            // Its holder is at work, or crashed. The lock tells which.
        }
        try {
            return lock(file).map(channel -> new FolderLock(folder, created, channel));
        } catch (NoSuchFileException _) {
            // Its holder has just finished.
            return Optional.empty();
        }
    }

    private static Optional<FileChannel> lock(Path file) throws IOException {
        Object opened = key(file);
        FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE);
        boolean held = false;
        try {
            // A holder deletes the file as it leaves, and a lock on a deleted file keeps nobody out.
            held = channel.tryLock() != null && opened.equals(key(file));
        } catch (OverlappingFileLockException _) {
            // Another thread of this process holds it.
        } finally {
            if (!held) {
                channel.close();
            }
        }
        return held ? Optional.of(channel) : Optional.empty();
    }

    private static Object key(Path file) throws IOException {
        return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
    }

    /** Scratch space. It goes with the lock, along with any that a crash left. */
    public Staging staging() {
        return new Staging(folder.resolve(WORK));
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            Disk.delete(folder.resolve(WORK));
            Files.deleteIfExists(folder.resolve(LOCK));
        }
        for (Path made : created) {
            Disk.deleteIfEmpty(made);
        }
    }
}
