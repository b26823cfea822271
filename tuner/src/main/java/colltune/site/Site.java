package colltune.site;

import colltune.algorithms.Version;
import colltune.launch.Installation;
import colltune.measure.Failure;
import colltune.measure.Platform;
import colltune.report.SitePage;
import colltune.rules.Deployment;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.store.Disk;
import colltune.store.Event;
import colltune.store.Json;
import colltune.store.RunFolder;
import colltune.store.RunInfo;
import colltune.store.Staging;
import colltune.tune.Sets;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A site folder. A release is written whole before anything names it; the switch of {@code current} is the one step
 * that publishes; and the event for the history waits in pending.json across that step, so a crash loses neither.
 */
public final class Site implements Closeable {
    public static final String CURRENT = "current";
    public static final String INDEX = "index.html";

    private static final String RELEASES = "releases";
    private static final String HISTORY = "history";
    private static final String RUNS = "runs";
    private static final String PENDING = "pending.json";
    private static final String LOCK = ".lock";
    private static final String WORK = ".work";

    private final Path path;
    private final @Nullable FileChannel lock;

    private Site(Path path, @Nullable FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    public static boolean exists(Path folder) {
        return Files.isSymbolicLink(folder.resolve(CURRENT)) && Files.isDirectory(folder.resolve(RELEASES));
    }

    /** Opens a site for reading, which needs no lock. */
    public static Site read(Path folder) {
        if (!exists(folder)) {
            throw Failure.usage(
                    folder + " is not a site folder: it has no " + CURRENT + ". 'colltune nightly --site' makes one");
        }
        return new Site(folder.toAbsolutePath().normalize(), null);
    }

    /** Opens a site for a change, and finishes or undoes what a crash left half done. */
    public static Site lock(Path folder) throws IOException {
        Path path = folder.toAbsolutePath().normalize();
        var _ = McaSet.loading(path); // Refuses a name that a parameter file cannot hold.
        if (!exists(path)
                && !Files.exists(path.resolve(LOCK))
                && Stream.of(CURRENT, RELEASES, HISTORY, RUNS, INDEX)
                        .anyMatch(name -> Files.exists(path.resolve(name), LinkOption.NOFOLLOW_LINKS))) {
            throw Failure.usage(
                    path + " is not a site folder, and holds files that a site would overwrite. Give another --site");
        }
        Disk.createFolder(path);
        Site site = new Site(
                path,
                Disk.lock(path.resolve(LOCK))
                        .orElseThrow(() -> Failure.machine(
                                "another colltune is already running on " + path + "; leaving it to that one")));
        try {
            site.recover();
            return site;
        } catch (IOException | RuntimeException e) {
            site.close();
            throw e;
        }
    }

    private void recover() throws IOException {
        if (exists(path)) {
            // Reading everything first refuses a newer format before anything is touched.
            var _ = current();
            var _ = history();
        }
        Optional<Event> pending = pending();
        if (pending.isPresent()) {
            file(pending.get());
        }
        Files.deleteIfExists(path.resolve(PENDING));
        Disk.delete(path.resolve(WORK));
    }

    /** The event of a switch that happened, but has not reached the history. */
    private Optional<Event> pending() throws IOException {
        try {
            Event event = Json.read(path.resolve(PENDING), Event.class);
            return exists(path) && event.release().equals(currentId()) ? Optional.of(event) : Optional.empty();
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }

    public Path path() {
        return path;
    }

    Staging staging() {
        return new Staging(path.resolve(WORK));
    }

    Path folder(String release) {
        return path.resolve(RELEASES).resolve(release);
    }

    private String currentId() throws IOException {
        return String.valueOf(Files.readSymbolicLink(path.resolve(CURRENT)).getFileName());
    }

    public Release current() throws IOException {
        return release(currentId());
    }

    Release release(String id) throws IOException {
        return Json.read(folder(id).resolve(Release.FILE), Release.class);
    }

    /** The parameters that a release gives jobs. */
    McaSet parameters(Release release) throws IOException {
        return McaFile.read(folder(release.id()).resolve(Deployment.PARAMETERS));
    }

    Deployment deployment(Release release, Platform platform) throws IOException {
        Version version = Version.parse(release.openMpi());
        RuleTable table = RulesFile.read(folder(release.id()).resolve(Deployment.RULES), version)
                .table();
        return new Deployment(
                platform.complete(table, parameters(release)),
                version,
                release.hanRanks(),
                new McaSet(release.transport()));
    }

    /** Oldest first. */
    public List<Event> history() throws IOException {
        Optional<Event> pending = pending();
        Map<Integer, Event> events = new TreeMap<>();
        for (Path file : Disk.list(path.resolve(HISTORY))) {
            if (file.toString().endsWith(".json")) {
                Event event = Json.read(file, Event.class);
                events.put(event.number(), event);
            }
        }
        pending.ifPresent(event -> events.put(event.number(), event));
        return List.copyOf(events.values());
    }

    /** Writes a release that nothing names yet. */
    Release prepare(
            Deployment top, Map<String, Deployment> optIn, Installation installation, Map<String, String> identity)
            throws IOException {
        String id = next(RELEASES);
        Path folder = folder(id);
        Path draft = Disk.draft(folder);
        Disk.delete(draft);
        Optional<McaSet.Guard> guard = Optional.of(new McaSet.Guard(
                installation.release(), installation.bin().resolve("ompi_info").toString()));
        Map<String, Deployment> sets = new TreeMap<>(optIn);
        // Job scripts may name an opt-in set, so one that was there stays there.
        for (Path subfolder : Disk.list(path.resolve(CURRENT)).stream()
                .filter(Files::isDirectory)
                .toList()) {
            sets.putIfAbsent(String.valueOf(subfolder.getFileName()), top);
        }
        sets.putIfAbsent(Sets.COMMUTATIVE, top);
        sets.put("", top);
        for (Map.Entry<String, Deployment> set : sets.entrySet()) {
            McaSet parameters = set.getValue().environment(folder.resolve(set.getKey()));
            Map<String, String> files = set.getValue().files(folder.resolve(set.getKey()));
            files.putAll(Map.of(
                    Deployment.SCRIPT,
                    parameters.shellScript(guard),
                    "colltune.lua",
                    parameters.lmodModule(guard),
                    "colltune.tcl",
                    parameters.tclModule(guard)));
            Disk.write(draft.resolve(set.getKey()), files);
        }
        Release release = new Release(
                Json.FORMAT,
                id,
                RunInfo.now(),
                installation.release(),
                identity,
                top.table().ruleCount(),
                top.hanRanks(),
                top.transport().values());

        Disk.write(draft.resolve(Release.FILE), Json.pretty(release));
        Disk.replace(draft, folder);
        return release;
    }

    /** What a night adds to an event. */
    record Night(String run, double speedup, List<String> drift, Map<String, Map<Long, Double>> baseline) {
        static final Night NONE = new Night("", 0, List.of(), Map.of());
    }

    /** Makes a release current, if it is not, and adds the event to the history. */
    Event record(Event.Kind kind, String reason, Release release, Map<String, String> installation, Night night)
            throws IOException {
        Event event = new Event(
                Json.FORMAT,
                Integer.parseInt(next(HISTORY)),
                RunInfo.now(),
                kind,
                reason,
                release.id(),
                currentId(),
                night.run(),
                installation,
                night.speedup(),
                night.drift(),
                night.baseline());
        Disk.createFolder(path.resolve(HISTORY));
        if (!event.changedRelease()) {
            Disk.write(historyFile(event), Json.pretty(event));
            return event;
        }
        Disk.write(path.resolve(PENDING), Json.pretty(event));
        point(release);
        file(event);
        return event;
    }

    void point(Release release) throws IOException {
        Path link = Disk.draft(path.resolve(CURRENT));
        Files.deleteIfExists(link);
        Disk.replace(Files.createSymbolicLink(link, Path.of(RELEASES, release.id())), path.resolve(CURRENT));
    }

    private void file(Event event) throws IOException {
        Disk.replace(path.resolve(PENDING), historyFile(event));
    }

    private Path historyFile(Event event) {
        return path.resolve(HISTORY).resolve(number(event.number()) + ".json");
    }

    Path nextRun() throws IOException {
        return path.resolve(RUNS).resolve(next(RUNS) + "-" + RunInfo.now().substring(0, "yyyy-mm-dd".length()));
    }

    /** Keeps the newest runs, and those whose rules were published. Releases and the history are never pruned. */
    void prune(int keep) throws IOException {
        Set<String> published = history().stream()
                .filter(event -> event.kind() == Event.Kind.PROMOTED)
                .map(Event::run)
                .collect(Collectors.toSet());
        List<Path> runs = numbered(RUNS);
        for (Path run : runs.subList(0, Math.max(0, runs.size() - keep))) {
            if (!published.contains(String.valueOf(run.getFileName()))) {
                Disk.delete(run);
            }
        }
    }

    /** Writes the files that only present the history. */
    public void present() throws IOException {
        List<Event> history = history();
        Disk.write(path.resolve("colltune.prom"), Metrics.of(path, current(), history));
        Disk.write(path.resolve(INDEX), page());
    }

    public String page() throws IOException {
        Release current = current();
        return SitePage.html(
                path,
                current.id(),
                current.rules(),
                history(),
                run -> Files.exists(path.resolve(RUNS).resolve(run).resolve(RunFolder.REPORT)));
    }

    private List<Path> numbered(String subfolder) throws IOException {
        return Disk.list(path.resolve(subfolder)).stream()
                .filter(entry -> String.valueOf(entry.getFileName()).matches("\\d{5}(\\.json|-[\\d-]{10})?"))
                .toList();
    }

    private String next(String subfolder) throws IOException {
        List<Path> entries = numbered(subfolder);
        return number(
                entries.isEmpty()
                        ? 1
                        : Integer.parseInt(String.valueOf(entries.getLast().getFileName())
                                        .substring(0, 5))
                                + 1);
    }

    private static String number(int value) {
        return String.format(Locale.ROOT, "%05d", value);
    }

    @Override
    public void close() throws IOException {
        if (lock != null) {
            lock.close();
        }
    }
}
