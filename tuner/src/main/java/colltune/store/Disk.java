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

/**
 * File operations for run folders, sites and other output, such as reports and profiles. A file is written under a
 * temporary name, as a "draft", and then renamed. So a job or a later colltune sees the file whole or not at all, even
 * after a crash. Other users can read the file whatever the umask, because their jobs must load the rules.
 */
public final class Disk {
    /**
     * The suffix of a draft. It names colltune, because a draft may lie in a user's folder and is overwritten without
     * asking.
     */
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
            // A symbolic link may have the draft's name. Delete it and create a new file, so that no link is followed.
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

    /** Returns the temporary name under which a file or folder is written, such as {@code .run.json.colltune-part}. */
    public static Path draft(Path path) {
        return path.resolveSibling("." + path.getFileName() + DRAFT);
    }

    /** Makes a finished draft readable by all users, and renames it to {@code path}. */
    public static void publish(Path draft, Path path) throws IOException {
        share(draft, Files.isDirectory(draft));
        replace(draft, path);
    }

    /** Renames atomically, and syncs the folder so that the new name survives a crash. */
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
     * Sets the mode to 755 if {@code executable}, and else to 644.
     *
     * <p>A folder keeps its setgid bit, which gives everything created in it the folder's group. Linux clears that bit
     * in any chmod by someone outside the group, so a mode that is right already is left alone.
     */
    static void share(Path path, boolean executable) throws IOException {
        int mode = (int) Files.getAttribute(path, MODE, LinkOption.NOFOLLOW_LINKS) & ALL_MODE_BITS;
        int shared = (executable ? 0755 : 0644) | (Files.isDirectory(path) ? mode & SETGID : 0);
        if (mode != shared) {
            Files.setAttribute(path, MODE, shared, LinkOption.NOFOLLOW_LINKS);
        }
    }

    /** Returns the nearest of this folder and its parents that other users may not enter, after resolving links. */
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

    /**
     * Deletes what a crash left at this path. Another user's folder cannot be deleted, so it is renamed out of the way.
     */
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
            // A folder that holds something stays.
        }
    }

    /** Whether anything has this name, even a symbolic link that leads nowhere. */
    public static boolean taken(Path path) {
        return Files.exists(path, LinkOption.NOFOLLOW_LINKS);
    }

    /** Returns a folder's entries sorted by name, without drafts; none if the folder does not exist. */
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
