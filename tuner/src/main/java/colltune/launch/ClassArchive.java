package colltune.launch;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A class-data archive that saves each rank a quarter of its start-up. Rank 0 of the first launch writes it. The JVM
 * checks an archive against its jars, and starts without one that is missing or stale, so nothing depends on it.
 */
final class ClassArchive {
    private static final Duration KEPT_FOR = Duration.ofDays(7);

    private final Path file;
    private final Path draft;
    private boolean wanted;

    ClassArchive(Path cache, String java, List<String> classPath) {
        int key = Stream.concat(Stream.of(java), classPath.stream())
                .map(path -> path + new File(path).lastModified())
                .toList()
                .hashCode();
        file = cache.resolve("ranks").resolve(Integer.toHexString(key) + ".jsa");
        draft = file.resolveSibling(UUID.randomUUID() + ".part");
        File folder = cache.resolve("ranks").toFile();
        wanted = !Files.exists(file)
                && classPath.stream().allMatch(path -> path.endsWith(".jar"))
                && !file.toString().matches(".*[\"\\\\:].*")
                && (folder.mkdirs() || folder.canWrite());
        for (File old : wanted ? Objects.requireNonNullElse(folder.listFiles(), new File[0]) : new File[0]) {
            if (old.lastModified() < Instant.now().minus(KEPT_FOR).toEpochMilli()) {
                var _ = old.delete();
            }
        }
    }

    Optional<String> useOption() {
        return !wanted && Files.exists(file) ? Optional.of("-XX:SharedArchiveFile=" + file) : Optional.empty();
    }

    Optional<String> dumpOption() {
        return wanted ? Optional.of("-XX:ArchiveClassesAtExit=" + draft) : Optional.empty();
    }

    /** Keeps the draft of a launch that ended well. */
    void settle(boolean well) {
        if (wanted) {
            var _ = (well && draft.toFile().renameTo(file.toFile()))
                    || draft.toFile().delete();
            wanted = false;
        }
    }
}
