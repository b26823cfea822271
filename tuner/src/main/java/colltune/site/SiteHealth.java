package colltune.site;

import static java.nio.file.attribute.PosixFilePermission.OTHERS_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_READ;
import static java.util.Objects.requireNonNull;

import colltune.algorithms.Mca;
import colltune.model.Failure;
import colltune.rules.Deployment;
import colltune.rules.McaFile;
import colltune.rules.Script;
import colltune.rules.SetIndex;
import colltune.store.Disk;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Checks a site's files for anything that would keep jobs from the current release. It launches nothing and mends
 * nothing. A {@link #fault} is damage that the next night mends; {@code colltune history}, the site's page and a gauge
 * show it. The {@link #problems} need an administrator, and each night warns of them at its end. The class also warns
 * of damaged history files, for nights, {@code history}, {@code rollback} and {@code promote}.
 */
public final class SiteHealth {
    private SiteHealth() {}

    public static void warnOfDamagedHistory(Site site, Consumer<String> warnings) throws IOException {
        site.damagedHistory().forEach(file -> warnings.accept("warning: " + file + " is damaged, and was passed over"));
    }

    /**
     * Returns why jobs may not get the current release's rules; empty if nothing is wrong. The next night mends such a
     * fault.
     */
    public static Optional<String> fault(Site site) throws IOException {
        String id = site.currentId();
        String damaged = "release " + id + " is damaged: ";
        try {
            StoredRelease release = StoredRelease.open(site, id);
            var _ = release.withSiteRules();
            for (Path program : programs(release)) {
                if (!isOpenToAll(program, true)) {
                    return Optional.of(damaged + program + " is missing, or not every user can run it");
                }
            }
        } catch (StoredRelease.Damage | FileSystemException e) {
            return Optional.of(damaged + Failure.describe(e));
        }
        return site.isLinked()
                ? Optional.empty()
                : Optional.of(site.path().resolve(Site.CURRENT)
                        + " is missing or leads to no release. The next night restores it, or at once: colltune rollback --to "
                        + id);
    }

    /**
     * Returns the programs of a release that jobs run: the task prolog, and the wrappers if the prolog uses them. A
     * release of format 1 has none.
     */
    private static List<Path> programs(StoredRelease release) throws IOException {
        if (release.info().format() == 1) {
            return List.of();
        }
        Path prolog = release.folder().resolve(Script.PROLOG.file());
        String text = Files.readString(prolog, StandardCharsets.ISO_8859_1);
        List<String> wrappers = Script.WRAPPERS.stream().anyMatch(text::contains) ? Script.WRAPPERS : List.of();
        return Stream.concat(Stream.of(prolog), wrappers.stream().map(release.folder()::resolve))
                .toList();
    }

    /** Whether the file is there, and any user can enter its folder and read it or, if it is a program, run it. */
    static boolean isOpenToAll(Path file, boolean program) throws IOException {
        return Files.isRegularFile(file)
                && othersMay(requireNonNull(file.getParent()), OTHERS_EXECUTE)
                && othersMay(file, OTHERS_READ)
                && (!program || othersMay(file, OTHERS_EXECUTE));
    }

    private static boolean othersMay(Path path, PosixFilePermission permission) throws IOException {
        return Files.getPosixFilePermissions(path).contains(permission);
    }

    /**
     * Lists what keeps an ordinary user's job from the release and what tonight cannot mend, such as a folder above the
     * site that other users cannot enter.
     *
     * @param root the folder given as {@code --site}. If {@code site} is a site for other hardware under
     *     {@code root/partitions}, the scripts of {@code root} must lead jobs there
     */
    static List<String> problems(Site site, Path root) throws IOException {
        Path current = site.path().resolve(Site.CURRENT);
        Set<Path> closed = new TreeSet<>();
        for (Path step = current; step != null; step = step.getParent()) {
            Disk.closedToOthers(step).ifPresent(closed::add);
        }
        try (Stream<Path> files = Files.walk(current.toRealPath())) {
            for (Path file : files.toList()) {
                if (!othersMay(file, Files.isDirectory(file) ? OTHERS_EXECUTE : OTHERS_READ)) {
                    closed.add(file);
                }
            }
        }
        List<String> problems = new ArrayList<>();
        closed.forEach(path -> problems.add("other users cannot " + (Files.isDirectory(path) ? "enter " : "read ")
                + path + ", so their jobs cannot read this site"));
        if (!root.equals(site.path()) && !leadsToFurtherSites(root)) {
            problems.add(root.resolve(Site.CURRENT).resolve(Deployment.SCRIPT)
                    + " is from an older colltune or another folder, and does not tell hardware apart."
                    + " A night on that site's own hardware writes it anew");
        }
        return problems;
    }

    /**
     * Whether the scripts of the current release at {@code root} can lead a job to the sites under
     * {@code root/partitions}. They cannot if the release is of format 1, which has no index of its sets, or if its
     * files name another folder.
     */
    private static boolean leadsToFurtherSites(Path root) throws IOException {
        Path current = root.resolve(Site.CURRENT);
        return Files.exists(current.resolve(SetIndex.FILE))
                && McaFile.read(current.resolve(Deployment.PARAMETERS))
                        .get(Mca.RULES_FILE)
                        .startsWith(root + "/");
    }
}
