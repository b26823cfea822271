package colltune.store;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
    private final LockFile lock;

    private FolderLock(Path folder, List<Path> created, LockFile lock) {
        this.folder = folder;
        this.created = created;
        this.lock = lock;
    }

    /** Makes the folder, given by its absolute path, and locks it until the process ends. Empty if another holds it. */
    public static Optional<FolderLock> take(Path folder) throws IOException {
        List<Path> created = new ArrayList<>();
        for (Path step = folder; !Files.exists(step, NOFOLLOW_LINKS); step = requireNonNull(step.getParent())) {
            created.add(step);
        }
        Disk.createFolder(folder);
        Optional<LockFile> lock = LockFile.take(folder.resolve(LOCK));
        if (lock.isPresent()) {
            Disk.clear(folder.resolve(WORK));
        }
        return lock.map(held -> new FolderLock(folder, created, held));
    }

    /** Scratch space. It goes with the lock. */
    public Staging staging() {
        return new Staging(folder.resolve(WORK));
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            Disk.delete(folder.resolve(WORK));
        }
        for (Path made : created) {
            Disk.deleteIfEmpty(made);
        }
    }
}
