package colltune.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/** Files that appear whole or not at all, and that other users can read whatever the umask. */
public final class Disk {
    /** A draft may lie in a user's folder and is overwritten without asking, so its name says whose it is. */
    private static final String DRAFT = ".colltune-part";

    private static final String MODE = "unix:mode";
    private static final int ALL_MODE_BITS = 07777;
    private static final int SETGID = 02000;

    private Disk() {}

    public static void write(Path file, String text) throws IOException {
        write(file, text.getBytes(UTF_8));
    }

    /** Whether a file with this content is a script, and becomes executable. */
    public static boolean isScript(byte[] content) {
        return content.length > 1 && content[0] == '#' && content[1] == '!';
    }

    private static void write(Path file, byte[] content) throws IOException {
        Path draft = draft(file);
        try {
            // What lies at the draft's name may be a link, and only a new file is sure to be none.
            Files.deleteIfExists(draft);
            try (FileChannel out = FileChannel.open(draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
                Channels.newOutputStream(out).write(content);
                out.force(true);
            }
            share(draft, isScript(content));
            replace(draft, file);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    public static void write(Path folder, Map<String, String> texts) throws IOException {
        Map<String, byte[]> files = new LinkedHashMap<>();
        texts.forEach((name, text) -> files.put(name, text.getBytes(UTF_8)));
        writeBytes(folder, files);
    }

    public static void writeBytes(Path folder, Map<String, byte[]> files) throws IOException {
        createFolder(folder);
        for (Map.Entry<String, byte[]> file : files.entrySet()) {
            createFolder(requireNonNull(
                    folder.resolve(file.getKey()).toAbsolutePath().getParent()));
            write(folder.resolve(file.getKey()), file.getValue());
        }
    }

    /** Where a file or folder is made before it gets its name. */
    public static Path draft(Path path) {
        return path.resolveSibling("." + path.getFileName() + DRAFT);
    }

    /** Gives a finished draft its name. */
    public static void publish(Path draft, Path path) throws IOException {
        share(draft, Files.isDirectory(draft));
        replace(draft, path);
    }

    /** Renames in one step, and makes that last. */
    public static void replace(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
        try (FileChannel folder =
                FileChannel.open(requireNonNull(to.toAbsolutePath().getParent()))) {
            folder.force(true);
        }
    }

    public static void createFolder(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            createFolder(requireNonNull(folder.toAbsolutePath().getParent()));
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxr-xr-x")));
            share(folder, true);
        }
    }

    /**
     * A folder keeps its setgid bit, by which all that is made in it gets the folder's group. Linux clears that bit in
     * any chmod by someone outside the group, so a mode that is right already is left alone.
     */
    static void share(Path path, boolean executable) throws IOException {
        int mode = (int) Files.getAttribute(path, MODE, LinkOption.NOFOLLOW_LINKS) & ALL_MODE_BITS;
        int shared = (executable ? 0755 : 0644) | (Files.isDirectory(path) ? mode & SETGID : 0);
        if (mode != shared) {
            Files.setAttribute(path, MODE, shared, LinkOption.NOFOLLOW_LINKS);
        }
    }

    /** The first folder on the way to this one that other users may not enter. */
    public static Optional<Path> closedToOthers(Path folder) throws IOException {
        for (Path step = folder.toRealPath(); step != null; step = step.getParent()) {
            if (!Files.getPosixFilePermissions(step).contains(PosixFilePermission.OTHERS_EXECUTE)) {
                return Optional.of(step);
            }
        }
        return Optional.empty();
    }

    public static void delete(Path tree) throws IOException {
        if (taken(tree)) {
            PathUtils.delete(tree);
        }
    }

    /** Frees the name of what a crash left. Another user's folder cannot be deleted, so it is moved out of the way. */
    public static void clear(Path tree) throws IOException {
        try {
            delete(tree);
        } catch (IOException _) {
            replace(tree, tree.resolveSibling(tree.getFileName() + "-" + UUID.randomUUID()));
        }
    }

    /** Deletes a folder unless it holds something. */
    public static void deleteIfEmpty(Path folder) throws IOException {
        try {
            Files.deleteIfExists(folder);
        } catch (DirectoryNotEmptyException _) {
            // What it holds is to stay.
        }
    }

    /** Whether writing to this name would replace something, be it only a link that leads nowhere. */
    public static boolean taken(Path path) {
        return Files.exists(path, LinkOption.NOFOLLOW_LINKS);
    }

    /** A folder's entries by name, without drafts; none if it does not exist. */
    public static List<Path> list(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.filter(entry -> !entry.toString().endsWith(DRAFT))
                    .sorted()
                    .toList();
        }
    }
}
