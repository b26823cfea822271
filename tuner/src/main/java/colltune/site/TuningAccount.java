package colltune.site;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Lets root run a night, a rollback or {@code promote} on a site that belongs to an ordinary account. The account could
 * not write in folders that root made, so root hands the folders over after each change and at the end of a night.
 * Before a change, root refuses to follow the account's symbolic links. For other users this class does nothing.
 *
 * <p>A "further site" is a site for other hardware, which lies under the main site's {@code partitions/}.
 */
final class TuningAccount {
    private static final int ROOT = 0;
    private static final String OWNER = "unix:uid";

    private TuningAccount() {}

    private static boolean isRoot() {
        return System.getProperty("user.name").equals("root");
    }

    /**
     * Throws if root is about to follow another user's symbolic link, through which that user could make root write
     * anywhere. It checks the named folders of the site and, for a further site, the site's folder and
     * {@code partitions/}.
     */
    static void refuseLinks(Path site, List<String> names) throws IOException {
        List<Path> folders = new ArrayList<>(names.stream().map(site::resolve).toList());
        Path above = site.resolve("..").normalize();
        if (above.endsWith(HardwareKind.FOLDER)) {
            folders.addAll(List.of(above, site));
        }
        for (Path folder : folders) {
            if (isRoot()
                    && Files.isSymbolicLink(folder)
                    && (int) Files.getAttribute(folder, OWNER, NOFOLLOW_LINKS) != ROOT) {
                throw new IOException(
                        folder + " is another user's link, which root does not follow. Run the command as that user");
            }
        }
    }

    /**
     * Gives the site's root-owned folders to the account that runs the nights. That account is the owner of the first
     * named folder or, failing that, of the site's folder. For a further site, the main site is asked next. Does
     * nothing unless the process runs as root.
     *
     * @param names colltune's own folders in the site's folder
     */
    static void handOver(Path site, List<String> names) throws IOException {
        if (!isRoot() || !Site.exists(site)) {
            return;
        }
        Path named = site.resolve("../..").normalize();
        boolean further = site.getNameCount() > 2
                && site.getName(site.getNameCount() - 2).toString().equals(HardwareKind.FOLDER)
                && Site.exists(named);
        List<Path> folders = further ? List.of(site, named) : List.of(site);
        // The first owner that is not root is the account.
        int account = ROOT;
        for (Path folder : folders) {
            for (Path witness : List.of(folder.resolve(names.getFirst()), folder)) {
                account = account == ROOT && Files.exists(witness) ? (int) Files.getAttribute(witness, OWNER) : account;
            }
        }
        if (account == ROOT) {
            return;
        }
        List<Path> made = new ArrayList<>(further ? List.of(named.resolve(HardwareKind.FOLDER), site) : List.of());
        for (String name : names) {
            addFolders(site.resolve(name), made);
        }
        for (Path path : made) {
            give(path, account);
        }
    }

    /**
     * Adds a folder and all folders below it to the list. Files need no new owner, because whoever owns a folder can
     * replace and delete the files in it.
     */
    private static void addFolders(Path path, List<Path> made) throws IOException {
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            made.add(path);
            try (Stream<Path> entries = Files.list(path)) {
                for (Path entry : entries.toList()) {
                    addFolders(entry, made);
                }
            } catch (NoSuchFileException _) {
                // A night has just deleted it.
            }
        }
    }

    private static void give(Path folder, int account) throws IOException {
        if (Files.isDirectory(folder, NOFOLLOW_LINKS)
                && (int) Files.getAttribute(folder, OWNER, NOFOLLOW_LINKS) == ROOT) {
            Files.setAttribute(folder, OWNER, account, NOFOLLOW_LINKS);
        }
    }
}
