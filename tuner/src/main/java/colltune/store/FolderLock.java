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
 * An exclusive lock on an output folder or a site, with scratch space in that folder. A command holds the lock for as
 * long as it works there, so a second run in the same {@code --out}, or a second night on the same site, is refused.
 * The scratch space holds the rules files for colltune's launches.
 *
 * <p>The folder may be a user's, so the lock file and the scratch folder have colltune in their names. Closing deletes
 * both, and also the folders that the lock created if they are still empty.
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

    /**
     * Creates the folder if need be, and locks it until the lock is closed or the process ends. Empty if someone else
     * holds the lock. The path must be absolute.
     */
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

    /** Returns the scratch space, which is deleted when the lock is closed. */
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
