package colltune.launch;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A JVM class-data archive in the user's cache. The ranks of colltune's launches are JVMs, and the archive saves each
 * rank a quarter of its start-up.
 *
 * <p>While there is no archive, rank 0 of a command's first launch writes a draft, which becomes the archive if that
 * launch ends well. Later launches and commands then use it. The JVM checks an archive against its jars, and starts
 * without an archive that is missing or stale, so nothing depends on it.
 */
final class ClassArchive {
    private static final Duration KEPT_FOR = Duration.ofDays(7);

    /**
     * The files to delete once they are old: archives of other builds, and drafts that killed runs left on hosts that
     * share the cache.
     */
    private static final Pattern OURS = Pattern.compile("[0-9a-f]{1,8}\\.jsa|colltune-[0-9a-f]{8}-\\d+-[0-9a-f]{16}");

    private final Path file;
    private final Path draft;
    private boolean shouldWrite;

    /**
     * Names the archive by the paths and dates of java and the jars, so that each build has a separate archive. It also
     * deletes old files. No archive is written if the class path holds a folder, or if the archive's path has a
     * character that the JVM's option cannot carry.
     */
    ClassArchive(Path cache, String java, List<String> classPath) throws IOException {
        int key = Stream.concat(Stream.of(java), classPath.stream())
                .map(path -> path + new File(path).lastModified())
                .toList()
                .hashCode();
        file = cache.resolve("ranks").resolve(Integer.toHexString(key) + ".jsa");
        Scratch drafts = new Scratch(cache.resolve("ranks"));
        drafts.clearStale();
        draft = drafts.newPath();
        File folder = cache.resolve("ranks").toFile();
        shouldWrite = !Files.exists(file)
                && classPath.stream().allMatch(path -> path.endsWith(".jar"))
                && !file.toString().matches(".*[\"\\\\:].*");
        for (File old : Objects.requireNonNullElse(folder.listFiles(), new File[0])) {
            if (OURS.matcher(old.getName()).matches()
                    && !old.equals(file.toFile())
                    && old.lastModified() < Instant.now().minus(KEPT_FOR).toEpochMilli()) {
                var _ = old.delete();
            }
        }
    }

    Optional<String> useOption() {
        return !shouldWrite && Files.exists(file) ? Optional.of("-XX:SharedArchiveFile=" + file) : Optional.empty();
    }

    Optional<String> dumpOption() {
        return draft().map(path -> "-XX:ArchiveClassesAtExit=" + path);
    }

    /**
     * The path at which the next launch writes its draft, or empty if no archive is to be written. Creates the folder.
     * The launch's supervisor removes the draft, unless {@link #settle} has kept it.
     */
    Optional<Path> draft() {
        File folder = draft.resolveSibling("").toFile();
        shouldWrite = shouldWrite && (folder.mkdirs() || folder.canWrite());
        return shouldWrite ? Optional.of(draft) : Optional.empty();
    }

    /** Makes the draft the archive if the launch ended well. Either way, later launches write no draft. */
    void settle(boolean endedWell) {
        if (shouldWrite && endedWell) {
            var _ = draft.toFile().renameTo(file.toFile());
        }
        shouldWrite = false;
    }
}
