package colltune.launch;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Makes names for the short-lived files and folders of launches in one folder, such as /dev/shm. They are a launch's
 * input pipe, host file, folder for Open MPI's files, and draft of the {@link ClassArchive}.
 *
 * <p>Each launch removes its files when it ends, unless SIGKILL prevents that. So a name tells which process made it,
 * and the user's next command that launches from that host clears what is left.
 */
final class Scratch {
    private static final Path SELF = Path.of("/proc/self");

    private final Path folder;
    private final String prefix;

    Scratch(Path folder) throws IOException {
        this.folder = folder;
        // A process ID means something only in one boot of one host, and in one container's namespace.
        String processTable = Files.readString(Path.of("/proc/sys/kernel/random/boot_id"))
                + Files.readSymbolicLink(SELF.resolve("ns/pid"));
        this.prefix = "colltune-" + HexFormat.of().toHexDigits(processTable.hashCode()) + "-";
    }

    /** A path that nothing has yet. */
    Path newPath() {
        return folder.resolve(prefix + ProcessHandle.current().pid() + "-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()));
    }

    /** Removes what has one of our names, belongs to this user, and was made by a process that has gone. */
    void clearStale() {
        Pattern ours = Pattern.compile(prefix + "(\\d{1,9})-[0-9a-f]{16}");
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
            for (Path entry : entries) {
                Matcher name = ours.matcher(entry.getFileName().toString());
                if (name.matches()
                        && ProcessHandle.of(Long.parseLong(name.group(1))).isEmpty()) {
                    removeIfOurs(entry);
                }
            }
        } catch (IOException _) {
            // A folder that is missing or cannot be listed has nothing for us to clear.
        }
    }

    private static void removeIfOurs(Path entry) {
        try (Stream<Path> tree = Files.walk(entry)) {
            if (Files.getOwner(entry, LinkOption.NOFOLLOW_LINKS).equals(Files.getOwner(SELF))) {
                for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
                    Files.deleteIfExists(path);
                }
            }
        } catch (IOException | UncheckedIOException _) {
            // It is another user's, or another run is clearing it too.
        }
    }
}
