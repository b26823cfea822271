package colltune.site;

import static java.util.Objects.requireNonNull;

import colltune.model.Failure;
import colltune.model.JobMix;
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
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A site folder. A release is written whole before anything names it; the switch of {@code current} is the one step
 * that publishes; and the event for the history waits in pending.json across that step, so a crash loses neither.
 */
public final class Site implements Closeable {
    public static final String CURRENT = "current";

    /** A link to the release that waits for approval. The history says which that is, and the link only shows it. */
    public static final String CANDIDATE = "candidate";

    private static final String RELEASES = "releases";
    private static final String HISTORY = "history";
    private static final String RUNS = "runs";
    private static final List<String> FOLDERS = List.of(RELEASES, HISTORY, RUNS);
    private static final String PENDING = "pending.json";
    private static final String JOBS = "jobs.json";

    /** Held for the moment of a change. The folder's own lock is a night's, and lasts as long. */
    private static final String CHANGING = ".colltune-changing";

    /** A file lock keeps out other processes only. */
    private static final Object THREADS = new Object();

    private final Path path;
    private final @Nullable FolderLock lock;
    private final History history;

    private Site(Path path, @Nullable FolderLock lock) {
        this.path = path;
        this.lock = lock;
        history = new History(path.resolve(HISTORY));
    }

    /** A site begins with its first release, and stays one whatever happens to {@code current}. */
    public static boolean exists(Path folder) {
        try {
            return new Releases(folder.resolve(RELEASES)).any()
                    || !new History(folder.resolve(HISTORY)).events().isEmpty();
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

    /** Opens a site for a night, and finishes or undoes what a crash left half done. Empty if another night has it. */
    static Optional<Site> lock(Path folder) throws IOException {
        Path path = folder.toAbsolutePath().normalize();
        var _ = McaSet.loading(path); // Refuses a name that a parameter file cannot hold.
        refuseIfForeign(path);
        TuningAccount.refuseLinks(path, FOLDERS);
        Optional<FolderLock> lock = FolderLock.take(path);
        if (lock.isEmpty()) {
            return Optional.empty();
        }
        Site site = new Site(path, lock.get());
        try {
            return Optional.of(exists(path) ? site.exclusively(() -> site) : site);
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
                        case CURRENT, HISTORY, RUNS, HardwareKind.FOLDER, PENDING, Overview.INDEX, Overview.GAUGES ->
                            !ours;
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
                TuningAccount.handOver(path, FOLDERS);
            }
        }
    }

    private void recover() throws IOException {
        Optional<Event> pending = pending();
        if (pending.isPresent()) {
            file(pending.get());
        }
        Files.deleteIfExists(path.resolve(PENDING));
        showCandidate(candidateId());
    }

    /** The release that waits for approval; empty if none does. A damaged last event may have been its rejection. */
    public String candidateId() throws IOException {
        List<Event> events = history();
        return !events.isEmpty()
                        && events.getLast().number() >= nextEvent() - 1
                        && events.getLast().release().equals(currentId())
                ? events.getLast().candidate()
                : "";
    }

    /** Refuses a site in which something of the user's has the name of the candidate's link. */
    void requireRoomForACandidate() {
        Path link = path.resolve(CANDIDATE);
        if (Disk.taken(link) && candidateLink().isEmpty()) {
            throw Failure.usage(link + " is not colltune's, and --approve manual needs that name. Move it away");
        }
    }

    /** The release that the candidate's link names, if the link is one of ours. */
    private Optional<String> candidateLink() {
        try {
            Path target = Files.readSymbolicLink(path.resolve(CANDIDATE));
            return Optional.of(Numbering.name(target)).filter(id -> target.equals(Path.of(RELEASES, id)));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private void showCandidate(String id) throws IOException {
        Optional<String> shown = candidateLink();
        if (shown.orElse("").equals(id) || (shown.isEmpty() && Disk.taken(path.resolve(CANDIDATE)))) {
            return;
        }
        if (id.isEmpty()) {
            Files.delete(path.resolve(CANDIDATE));
        } else {
            point(CANDIDATE, id);
        }
    }

    /** What the site keeps of {@code --jobs}. */
    private record StoredJobs(int format, List<JobMix.Use> uses) {}

    /** The cluster's jobs, as the last night with {@code --jobs} read them. */
    JobMix jobMix() throws IOException {
        return Json.readIfWhole(path.resolve(HISTORY).resolve(JOBS), StoredJobs.class)
                .map(stored -> new JobMix(stored.uses()))
                .orElse(JobMix.UNKNOWN);
    }

    void keep(JobMix jobs) throws IOException {
        if (!jobs.equals(JobMix.UNKNOWN)) {
            Disk.write(
                    path.resolve(HISTORY), Map.of(JOBS, Json.compact(new StoredJobs(Json.FORMAT, jobs.uses())) + "\n"));
        }
    }

    /** The event of a switch that happened, but has not reached the history. */
    private Optional<Event> pending() throws IOException {
        Optional<String> id = linked();
        return History.read(path.resolve(PENDING)).filter(event -> id.equals(Optional.of(event.release())));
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
            Path release = releases().folder(id);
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
        List<Event> events = history();
        return events.isEmpty()
                ? Numbering.format(Numbering.next(releases().path()) - 1)
                : events.getLast().release();
    }

    /** A name that no release has had, not even one that is lost. */
    String nextRelease() throws IOException {
        int published = history().stream()
                .flatMap(event -> Stream.of(event.release(), event.candidate()))
                .filter(id -> id.matches("\\d{5}"))
                .mapToInt(Integer::parseInt)
                .max()
                .orElse(0);
        return Numbering.format(Math.max(Numbering.next(releases().path()), published + 1));
    }

    public Release current() throws IOException {
        return releases().get(currentId());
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

    /** The files that the history goes without. */
    List<Path> damagedHistory() throws IOException {
        return history.damaged();
    }

    int nextEvent() throws IOException {
        return Numbering.next(path.resolve(HISTORY));
    }

    /** Oldest first. */
    public List<Event> history() throws IOException {
        Optional<Event> pending = pending();
        Map<Integer, Event> events = new TreeMap<>();
        history.events().forEach(event -> events.put(event.number(), event));
        pending.ifPresent(event -> events.put(event.number(), event));
        return List.copyOf(events.values());
    }

    /** Makes a release current, if it is not, and adds the event to the history. A failure switches nothing. It must run {@link #exclusively}. A candidate builds on the current release, so it goes when that does. */
    Event record(Event.Kind kind, String reason, String release, Map<String, String> installation, NightFindings night)
            throws IOException {
        return record(kind, reason, release, release.equals(currentId()) ? candidateId() : "", installation, night);
    }

    /** The same, with the release that then waits for approval, or with an empty {@code candidate} for none. */
    Event record(
            Event.Kind kind,
            String reason,
            String release,
            String candidate,
            Map<String, String> installation,
            NightFindings night)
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
                night.shortfall(),
                candidate,
                night.untimed());
        Disk.createFolder(path.resolve(HISTORY));
        // A link must never offer rules that have been withdrawn, so it goes before the event and comes after it.
        if (!candidate.equals(candidateId()) && kind != Event.Kind.CANDIDATE) {
            showCandidate("");
        }
        if (kind == Event.Kind.FAILED || (!event.changedRelease() && isLinked())) {
            Disk.write(history.fileOf(event), Json.pretty(event));
        } else {
            Disk.write(path.resolve(PENDING), Json.pretty(event));
            point(CURRENT, release);
            file(event);
        }
        showCandidate(candidate);
        return event;
    }

    /** Switches one of the site's links to a release, in one step. */
    void point(String name, String release) throws IOException {
        Path link = Disk.draft(path.resolve(name));
        Files.deleteIfExists(link);
        Disk.replace(Files.createSymbolicLink(link, Path.of(RELEASES, release)), path.resolve(name));
    }

    private void file(Event event) throws IOException {
        Disk.replace(path.resolve(PENDING), history.fileOf(event));
    }

    @Override
    public void close() throws IOException {
        if (lock != null) {
            try (lock) {
                TuningAccount.handOver(path, FOLDERS);
            }
        }
    }
}
