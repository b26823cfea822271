package colltune.site;

import static java.util.Objects.requireNonNull;

import colltune.model.Failure;
import colltune.rules.McaSet;
import colltune.store.Disk;
import colltune.store.Event;
import colltune.store.FolderLock;
import colltune.store.Json;
import colltune.store.LockFile;
import colltune.store.RunInfo;
import colltune.store.Staging;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotLinkException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A site folder. A release is written whole before anything names it; the switch of {@code current} is the one step
 * that publishes; and the event for the history waits in pending.json across that step, so a crash loses neither.
 */
public final class Site implements Closeable {
    public static final String CURRENT = "current";

    private static final String RELEASES = "releases";
    private static final String HISTORY = "history";
    private static final String RUNS = "runs";
    private static final List<String> FOLDERS = List.of(RELEASES, HISTORY, RUNS);
    private static final String PENDING = "pending.json";

    /** Held for the moment of a change. The folder's own lock is a night's, and lasts as long. */
    private static final String CHANGING = ".colltune-changing";

    /** A file lock keeps out other processes only. */
    private static final Object THREADS = new Object();

    private final Path path;
    private final @Nullable FolderLock lock;
    private final SortedMap<Path, Optional<Event>> stored = new ConcurrentSkipListMap<>();

    private Site(Path path, @Nullable FolderLock lock) {
        this.path = path;
        this.lock = lock;
    }

    /** A site begins with its first release, and stays one whatever happens to {@code current}. */
    public static boolean exists(Path folder) {
        try {
            if (new Releases(folder.resolve(RELEASES)).any()) {
                return true;
            }
            for (Path file : Numbering.entries(folder.resolve(HISTORY))) {
                if (Files.isRegularFile(file) && event(file).isPresent()) {
                    return true;
                }
            }
            return false;
        } catch (IOException _) {
            return Files.isSymbolicLink(folder.resolve(CURRENT));
        }
    }

    /** Opens a site without keeping a night out. */
    public static Site read(Path folder) {
        if (!exists(folder)) {
            throw Failure.usage(
                    folder + " is not a site folder: it has no " + RELEASES + ". 'colltune nightly --site' makes one");
        }
        return new Site(folder.toAbsolutePath().normalize(), null);
    }

    /** Opens a site for a night, and finishes or undoes what a crash left half done. */
    public static Site lock(Path folder) throws IOException {
        Path path = folder.toAbsolutePath().normalize();
        var _ = McaSet.loading(path); // Refuses a name that a parameter file cannot hold.
        refuseIfForeign(path);
        TuningAccount.refuseLinks(path, FOLDERS);
        Site site = new Site(
                path,
                FolderLock.take(path)
                        .orElseThrow(() -> Failure.machine(
                                "another colltune is already running on " + path + "; leaving it to that one")));
        try {
            return exists(path) ? site.exclusively(() -> site) : site;
        } catch (IOException | RuntimeException e) {
            site.close();
            throw e;
        }
    }

    /** A site writes its first release before anything else, so in a folder without one nothing is colltune's. */
    private static void refuseIfForeign(Path path) throws IOException {
        boolean ours = exists(path);
        if (ours) {
            refuseIfCurrentIsNoLink(path);
        }
        for (Path entry : Disk.list(path)) {
            String name = Numbering.name(entry);
            boolean foreign =
                    switch (name) {
                        // A crash may have left it with no release, or with the draft of one.
                        case RELEASES -> !ours && !Disk.list(entry).isEmpty();
                        case CURRENT, HISTORY, RUNS, Kind.FOLDER, PENDING, Overview.INDEX, Overview.GAUGES -> !ours;
                        default -> false;
                    };
            if (foreign) {
                throw Failure.usage(path + " is not a site folder, and holds " + name
                        + ", which a site would overwrite. Give another --site");
            }
        }
    }

    static void refuseIfCurrentIsNoLink(Path path) {
        Path current = path.resolve(CURRENT);
        if (Disk.taken(current) && !Files.isSymbolicLink(current)) {
            throw Failure.usage(current + " is not a link. Move it away, and the next night restores the link");
        }
    }

    interface Change<T> {
        T make() throws IOException;
    }

    /** Waits for any other change to end, finishes one that a crash cut short, and makes this one. */
    <T> T exclusively(Change<T> change) throws IOException {
        synchronized (THREADS) {
            // Reading everything first refuses a newer format before anything is touched.
            var _ = currentIfWhole();
            var _ = history();
            TuningAccount.refuseLinks(path, FOLDERS);
            try (var _ = LockFile.await(path.resolve(CHANGING))) {
                recover();
                return change.make();
            } finally {
                handOver();
            }
        }
    }

    /** Gives what root has made here to the account that runs the nights. */
    private void handOver() throws IOException {
        TuningAccount.handOver(path, FOLDERS);
    }

    private void recover() throws IOException {
        Optional<Event> pending = pending();
        if (pending.isPresent()) {
            file(pending.get());
        }
        Files.deleteIfExists(path.resolve(PENDING));
    }

    /** The event of a switch that happened, but has not reached the history. */
    private Optional<Event> pending() throws IOException {
        try {
            Optional<String> id = linked();
            return event(path.resolve(PENDING)).filter(event -> id.equals(Optional.of(event.release())));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }

    public Path path() {
        return path;
    }

    /** Scratch space, which lasts while the site is locked. */
    Staging staging() {
        return requireNonNull(lock).staging();
    }

    Releases releases() {
        return new Releases(path.resolve(RELEASES));
    }

    Runs runs() {
        return new Runs(path.resolve(RUNS));
    }

    /** The release that {@code current} leads to, if it leads to one of this site. */
    private Optional<String> linked() throws IOException {
        try {
            Path target = path.resolve(Files.readSymbolicLink(path.resolve(CURRENT)));
            String id = Numbering.name(target);
            Path release = releases().path().resolve(id);
            return id.matches("\\d{5}") && Files.isDirectory(target) && Files.isSameFile(target, release)
                    ? Optional.of(id)
                    : Optional.empty();
        } catch (NoSuchFileException | NotLinkException _) {
            return Optional.empty();
        }
    }

    /** Whether {@code current} leads to a release. */
    public boolean isLinked() throws IOException {
        return linked().isPresent();
    }

    /** The release that {@code current} leads to, or else the one that it should lead to by the history. */
    public String currentId() throws IOException {
        Optional<String> linked = linked();
        if (linked.isPresent()) {
            return linked.get();
        }
        List<Event> history = history();
        return history.isEmpty()
                ? Numbering.format(Numbering.next(releases().path()) - 1)
                : history.getLast().release();
    }

    /** A name that no release has had, not even one that is lost. */
    String nextRelease() throws IOException {
        int published = history().stream()
                .map(Event::release)
                .filter(id -> id.matches("\\d{5}"))
                .mapToInt(Integer::parseInt)
                .max()
                .orElse(0);
        return Numbering.format(Math.max(Numbering.next(releases().path()), published + 1));
    }

    /** Why jobs may not get the current release's rules, as far as that shows without a night. */
    public Optional<String> fault() throws IOException {
        String id = currentId();
        Optional<String> damage = releases().damage(id);
        damage = damage.isPresent() ? damage : releases().lack(id);
        return damage.isPresent() || isLinked()
                ? damage.map(why -> "release " + id + " is damaged: " + why)
                : Optional.of(path.resolve(CURRENT)
                        + " is missing or leads to no release. The next night restores it, or at once: colltune rollback --to "
                        + id);
    }

    public Release current() throws IOException {
        return releases().get(currentId());
    }

    /** A release's sets. Format 1 does not say whom they are for, so its runs do. */
    ReleaseSets sets(Release release) throws IOException {
        ReleaseSets sets = releases().sets(release);
        return release.format() > 1 || sets.isEmpty()
                ? sets
                : sets.alsoFor(runs().audiences(history(), sets.optIn().keySet()));
    }

    public Optional<Release> currentIfWhole() throws IOException {
        return releases().getIfWhole(currentId());
    }

    /** The release that says which hardware and transport the site serves: the current one, or if that is damaged the newest that is not. */
    Optional<Release> described() throws IOException {
        Optional<Release> release = currentIfWhole();
        for (String id : releases().ids().reversed()) {
            release = release.isPresent() ? release : releases().getIfWhole(id);
        }
        return release;
    }

    private static Optional<Event> event(Path file) throws IOException {
        return Json.readIfWhole(file, Event.class)
                .filter(event -> event.time().matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\dZ"));
    }

    /** The history's files never change, so each is read once. */
    private SortedMap<Path, Optional<Event>> stored() throws IOException {
        for (Path file : Numbering.entries(path.resolve(HISTORY))) {
            if (file.toString().endsWith(".json") && !stored.containsKey(file)) {
                stored.put(file, Files.isRegularFile(file) && Files.isReadable(file) ? event(file) : Optional.empty());
            }
        }
        return stored;
    }

    /** The files that the history goes without. */
    public List<Path> damaged() throws IOException {
        return stored().entrySet().stream()
                .filter(entry -> entry.getValue().isEmpty())
                .map(Map.Entry::getKey)
                .toList();
    }

    int nextEvent() throws IOException {
        return Numbering.next(path.resolve(HISTORY));
    }

    /** Oldest first. */
    public List<Event> history() throws IOException {
        Optional<Event> pending = pending();
        Map<Integer, Event> events = new TreeMap<>();
        stored().values().forEach(read -> read.ifPresent(event -> events.put(event.number(), event)));
        pending.ifPresent(event -> events.put(event.number(), event));
        return List.copyOf(events.values());
    }

    /** What a night adds to an event. */
    record Night(
            String run,
            double speedup,
            List<String> drift,
            Map<String, Map<Long, Double>> baseline,
            String settings,
            List<String> tuned,
            List<String> unsettled,
            List<String> slowHosts,
            List<String> problems,
            Event.Shortfall shortfall) {
        static final Night NONE = new Night(
                "", 0, List.of(), Map.of(), "", List.of(), List.of(), List.of(), List.of(), Event.Shortfall.NONE);

        /** With the series that it tuned left for the next night. */
        Night unfinished() {
            Event.Shortfall more = new Event.Shortfall(
                    shortfall.outOfTime(),
                    Stream.concat(shortfall.unfinished().stream(), tuned.stream())
                            .toList(),
                    shortfall.secondsPerSeries());
            return new Night(run, speedup, drift, baseline, settings, List.of(), unsettled, slowHosts, problems, more);
        }
    }

    /** Makes a release current, if it is not, and adds the event to the history. A failure switches nothing. It must run {@link #exclusively}. */
    Event record(Event.Kind kind, String reason, String release, Map<String, String> installation, Night night)
            throws IOException {
        Event event = new Event(
                Json.FORMAT,
                nextEvent(),
                RunInfo.now(),
                kind,
                reason,
                release,
                currentId(),
                night.run(),
                installation,
                night.speedup(),
                night.drift(),
                night.baseline(),
                night.settings(),
                night.tuned(),
                night.unsettled(),
                night.slowHosts(),
                night.problems(),
                night.shortfall());
        Disk.createFolder(path.resolve(HISTORY));
        if (kind == Event.Kind.FAILED || (!event.changedRelease() && isLinked())) {
            Disk.write(historyFile(event), Json.pretty(event));
            return event;
        }
        Disk.write(path.resolve(PENDING), Json.pretty(event));
        point(release);
        file(event);
        return event;
    }

    void point(String release) throws IOException {
        Path link = Disk.draft(path.resolve(CURRENT));
        Files.deleteIfExists(link);
        Disk.replace(Files.createSymbolicLink(link, Path.of(RELEASES, release)), path.resolve(CURRENT));
    }

    private void file(Event event) throws IOException {
        Disk.replace(path.resolve(PENDING), historyFile(event));
    }

    private Path historyFile(Event event) {
        return path.resolve(HISTORY).resolve(Numbering.format(event.number()) + ".json");
    }

    @Override
    public void close() throws IOException {
        if (lock != null) {
            try (lock) {
                handOver();
            }
        }
    }
}
