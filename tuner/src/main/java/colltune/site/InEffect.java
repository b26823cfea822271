package colltune.site;

import colltune.algorithms.Mca;
import colltune.execute.Proof;
import colltune.execute.Testbed;
import colltune.launch.Programs;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.platform.Machine;
import colltune.rules.Deployment;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.SetIndex;
import colltune.store.Disk;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Shows that a job which sources a site's {@code current/env.sh} gets a set, and that Open MPI obeys it. */
record InEffect(Path root, Site site, Machine machine, Testbed testbed, Settings settings, Kind kind) {
    /** Throws if a job would not get its set. The layouts take turns in being launched. */
    void prove(Release release, ReleaseSets sets, int turn) throws IOException {
        Map<String, Runnable> proofs = new TreeMap<>();
        Map<Integer, Shape> largest = new TreeMap<>();
        List<Shape> jobs =
                settings.shapes().stream().filter(testbed.executor()::fits).toList();
        jobs.forEach(shape -> largest.put(
                testbed.layout(shape).hosts() == 1 ? 0 : testbed.layout(shape).perHost(), shape));
        for (Shape shape : largest.values()) {
            int hosts = testbed.layout(shape).hosts();
            int perHost = testbed.layout(shape).perHost();
            Optional<String> folder = sets.folderFor(hosts, perHost)
                    .filter(own -> !sets.get(own).table().isEmpty());
            if (folder.isPresent()) {
                McaSet loading = loaded(hosts, perHost);
                Path expected = site.releases()
                        .path()
                        .resolve(release.id())
                        .resolve(folder.get())
                        .resolve(Deployment.RULES);
                // A site below this one may serve the job instead, and proves that itself.
                if (Path.of(loading.get(Mca.RULES_FILE)).startsWith(site.path().resolve(Kind.FOLDER))) {
                    continue;
                }
                if (!loading.get(Mca.RULES_FILE).equals(expected.toString())) {
                    throw Failure.check("release " + release.id() + " is not in effect: a job of " + shape
                            + " that sources " + script() + " gets "
                            + (loading.get(Mca.RULES_FILE).isEmpty() ? "no rules" : loading.get(Mca.RULES_FILE))
                            + " instead of " + expected);
                }
                Proof.Subject subject = new Proof.Subject(
                        sets.get(folder.get()),
                        jobs.stream().filter(each -> each.ppn() == shape.ppn()).toList(),
                        List.of());
                proofs.put(
                        folder.get(), () -> new Proof(testbed.with(loading), settings.grid()).prove(List.of(subject)));
            }
        }
        if (!proofs.isEmpty()) {
            List.copyOf(proofs.values()).get(turn % proofs.size()).run();
        }
    }

    /** The site whose script jobs source. Without a partition, the one that was named cannot tell which jobs are this one's. */
    Path entrance() {
        return kind.partition().isEmpty() ? site.path() : root;
    }

    private Path script() {
        return site.path().resolve(Site.CURRENT).resolve(Deployment.SCRIPT);
    }

    /** The parameters that the script gives a job of this layout in a fresh shell. */
    private McaSet loaded(int hosts, int perHost) {
        Map<String, String> environment = new HashMap<>(Map.of(
                "PATH",
                "/usr/bin:/bin",
                "COLLTUNE_HOSTS",
                Integer.toString(hosts),
                "COLLTUNE_PPN",
                Integer.toString(perHost),
                "COLLTUNE_MPI",
                machine.installation().bin().resolve("..").normalize().toString()));
        Optional.ofNullable(machine.options().environment().get("LD_LIBRARY_PATH"))
                .ifPresent(path -> environment.put("LD_LIBRARY_PATH", path));
        if (!kind.partition().isEmpty()) {
            environment.put("SLURM_JOB_PARTITION", kind.partition());
        }
        McaSet set = McaSet.EMPTY;
        for (String line : Programs.run(List.of("/bin/sh", "-c", ". \"$0\" && env", script().toString()), environment)
                .text()
                .lines()
                .toList()) {
            if (line.startsWith(Mca.ENVIRONMENT_PREFIX)) {
                set = set.with(
                        line.substring(Mca.ENVIRONMENT_PREFIX.length(), line.indexOf('=')),
                        line.substring(line.indexOf('=') + 1));
            }
        }
        return set;
    }

    /** What keeps an ordinary user's job from reading the release, on the way through any symbolic link. */
    List<String> problems() throws IOException {
        Set<Path> closed = new TreeSet<>();
        for (Path step = site.path().resolve(Site.CURRENT); step != null; step = step.getParent()) {
            Disk.closedToOthers(step).ifPresent(closed::add);
        }
        try (Stream<Path> files = Files.walk(site.path().resolve(Site.CURRENT).toRealPath())) {
            for (Path file : files.toList()) {
                if (!Files.getPosixFilePermissions(file)
                        .contains(
                                Files.isDirectory(file)
                                        ? PosixFilePermission.OTHERS_EXECUTE
                                        : PosixFilePermission.OTHERS_READ)) {
                    closed.add(file);
                }
            }
        }
        List<String> problems = new ArrayList<>();
        closed.forEach(path -> problems.add("other users cannot " + (Files.isDirectory(path) ? "enter " : "read ")
                + path + ", so their jobs cannot read this site"));
        Path named = root.resolve(Site.CURRENT).resolve(Deployment.SCRIPT);
        boolean stale = !Files.exists(named.resolveSibling(SetIndex.FILE))
                || !McaFile.read(named.resolveSibling(Deployment.PARAMETERS))
                        .get(Mca.RULES_FILE)
                        .startsWith(root + "/");
        if (stale && !root.equals(site.path())) {
            problems.add(
                    named
                            + " is from an older colltune or another folder, and does not tell hardware apart. A night on that site's own hardware writes it anew");
        }
        return problems;
    }
}
