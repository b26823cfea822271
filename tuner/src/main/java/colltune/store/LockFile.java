package colltune.store;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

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
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/**
 * A lock between processes, held on a file. One such lock keeps a second colltune out of a run's folder or a site, and
 * another makes the changes to a site take turns, such as a night's and a rollback's. The operating system releases the
 * lock when its process dies. So a file that a crash left behind blocks nobody, even if it belongs to another user.
 * Releasing the lock in the normal way deletes the file.
 */
public final class LockFile implements Closeable {
    private static final Duration PAUSE = Duration.ofMillis(50);

    private final Path file;
    private final FileChannel channel;

    private LockFile(Path file, FileChannel channel) {
        this.file = file;
        this.channel = channel;
    }

    /** Waits until no other process holds the lock, and takes it. */
    public static LockFile await(Path file) throws IOException {
        Optional<LockFile> lock = take(file);
        while (lock.isEmpty()) {
            LockSupport.parkNanos(PAUSE.toNanos());
            lock = take(file);
        }
        return lock.get();
    }

    /** Takes the lock without waiting. Empty if another process or thread holds it. */
    static Optional<LockFile> take(Path file) throws IOException {
        boolean made = true;
        try {
            Files.createFile(file);
        } catch (FileAlreadyExistsException _) {
            // The file's holder is either still running or has crashed. Trying to lock the file tells which.
            made = false;
        }
        try {
            if (made) {
                Disk.share(file, false);
            }
            if (made || Files.isWritable(file)) {
                return lock(file, false);
            }
            return deleteIfAbandoned(file) ? take(file) : Optional.empty();
        } catch (NoSuchFileException _) {
            // The holder has just released the lock and deleted the file.
            return Optional.empty();
        }
    }

    /**
     * Deletes another user's lock file if nobody holds it, and returns whether it did. Taking a shared lock needs only
     * the right to read, and shows that nobody holds the file.
     *
     * <p>Two processes could both get the shared lock, and the slower would then delete the new file that the faster
     * has created. So they take turns, by a second lock whose name ends in {@code -clearing}.
     */
    private static boolean deleteIfAbandoned(Path file) throws IOException {
        try (LockFile turn = take(file.resolveSibling(file.getFileName() + "-clearing"))
                        .orElse(null);
                LockFile abandoned = turn == null ? null : lock(file, true).orElse(null)) {
            return abandoned != null;
        }
    }

    private static Optional<LockFile> lock(Path file, boolean shared) throws IOException {
        Object opened = key(file);
        FileChannel channel =
                FileChannel.open(file, shared ? StandardOpenOption.READ : StandardOpenOption.WRITE, NOFOLLOW_LINKS);
        boolean held = false;
        try {
            // A holder deletes the file as it leaves, and a lock on a deleted file keeps nobody out.
            held = channel.tryLock(0, Long.MAX_VALUE, shared) != null && opened.equals(key(file));
        } catch (OverlappingFileLockException _) {
            // Another thread of this process holds it.
        } finally {
            if (!held) {
                channel.close();
            }
        }
        return held ? Optional.of(new LockFile(file, channel)) : Optional.empty();
    }

    /** Returns a file's identity, its device and inode, which differs if the file was deleted and made anew. */
    private static Object key(Path file) throws IOException {
        BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS);
        if (!attributes.isRegularFile()) {
            throw new IOException(file + " is not a plain file, and colltune needs the name for a lock. Move it away");
        }
        return attributes.fileKey();
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            Files.deleteIfExists(file);
        }
    }
}
