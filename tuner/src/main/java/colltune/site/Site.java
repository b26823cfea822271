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
 * A site: the folder in which {@code nightly} keeps its releases, history and runs. This class holds the site's locks,
 * reads its history, and switches the {@code current} link. A night opens the site with {@link #lock}, which keeps
 * other nights out. Other commands, such as {@code history}, {@code rollback} and {@code promote}, open it with
 * {@link #read}, and can work while a night runs. Every event is recorded inside {@link #exclusively}.
 *
 * <p>Publishing survives a crash at any point. A release is written whole before any link names it, and switching
 * {@code current} is the one step that publishes it. The event is written to pending.json before the switch and moved
 * into the history after it, so the link and the history always agree.
 */
public final class Site implements Closeable {
    public static final String CURRENT = "current";

    /**
     * The link to the release that waits for approval. The history decides which release that is; the link only shows
     * it.
     */
    public static final String CANDIDATE = "candidate";

    private static final String RELEASES = "releases";
    private static final String HISTORY = "history";
    private static final String RUNS = "runs";
    private static final List<String> FOLDERS = List.of(RELEASES, HISTORY, RUNS);
    private static final String PENDING = "pending.json";
    private static final String JOBS = "jobs.json";

    /**
     * The lock file that is held during one change to the site. A night also holds the {@link FolderLock}, all night
     * long.
     */
    private static final String CHANGING = ".colltune-changing";

    /** Keeps the threads of this process apart during a change, because a file lock keeps out only other processes. */
    private static final Object THREADS = new Object();

    private final Path path;

    /** The night's lock; null if the site was opened with {@link #read}. */
    private final @Nullable FolderLock lock;

    private final History history;

    private Site(Path path, @Nullable FolderLock lock) {
        this.path = path;
        this.lock = lock;
        history = new History(path.resolve(HISTORY));
    }

    /**
     * Whether a folder is a site. It becomes one with its first release, and stays one whatever happens to
     * {@code current}.
     */
    public static boolean exists(Path folder) {
        try {
            return new Releases(folder.resolve(RELEASES)).any()
                    || !new History(folder.resolve(HISTORY)).events().isEmpty();
        } catch (IOException _) {
            return Files.isSymbolicLink(folder.resolve(CURRENT));
        }
    }

    /** Opens a site without the night's lock, so this works while a night runs. */
    public static Site read(Path folder) {
        if (!exists(folder)) {
            throw Failure.usage(
                    folder + " is not a site folder: it has no " + RELEASES + ". 'colltune nightly --site' makes one");
        }
        return new Site(folder.toAbsolutePath().normalize(), null);
    }

    /**
     * Opens and locks a site for a night, and finishes or undoes what a crash left half done. Empty if another night
     * holds the lock.
     */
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

    /**
     * Refuses a folder in which a site would overwrite a user's files. A site writes its first release before anything
     * else, so in a folder without a release, a file with one of the site's names must be the user's.
     */
    private static void refuseIfForeign(Path path) throws IOException {
        boolean ours = exists(path);
        if (ours) {
            refuseIfCurrentIsNoLink(path);
        }
        for (Path entry : Disk.list(path)) {
            String name = Numbering.name(entry);
            boolean foreign =
                    switch (name) {
                        // A crash before the first release may leave this folder empty, or with only a draft in it.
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

    /**
     * Makes a change while no other process or thread changes the site. It first finishes a change that a crash cut
     * short.
     */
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

    /**
     * Finishes a change whose switch of {@code current} happened before a crash, and forgets a change whose switch did
     * not. Then makes the {@code candidate} link agree with the history.
     */
    private void recover() throws IOException {
        Optional<Event> pending = pending();
        if (pending.isPresent()) {
            movePendingToHistory(pending.get());
        }
        Files.deleteIfExists(path.resolve(PENDING));
        showCandidate(candidateId());
    }

    /**
     * Returns the release that waits for approval; empty if none does. It is also empty if the last event is damaged,
     * because that event may have been the rejection.
     */
    public String candidateId() throws IOException {
        List<Event> events = history();
        return !events.isEmpty()
                        && events.getLast().number() >= nextEvent() - 1
                        && events.getLast().release().equals(currentId())
                ? events.getLast().candidate()
                : "";
    }

    /** Refuses a site in which a user's file or folder is named {@code candidate}, because the link needs that name. */
    void requireRoomForACandidate() {
        Path link = path.resolve(CANDIDATE);
        if (Disk.taken(link) && candidateLink().isEmpty()) {
            throw Failure.usage(link + " is not colltune's, and --approve manual needs that name. Move it away");
        }
    }

    /**
     * Returns the release that the {@code candidate} link leads to. Empty if there is no link, or colltune did not make
     * it.
     */
    private Optional<String> candidateLink() {
        try {
            Path target = Files.readSymbolicLink(path.resolve(CANDIDATE));
            return Optional.of(Numbering.name(target)).filter(id -> target.equals(Path.of(RELEASES, id)));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    /**
     * Points the {@code candidate} link at a release, or removes the link if {@code id} is empty. A user's file of that
     * name is left alone.
     */
    private void showCandidate(String id) throws IOException {
        Optional<String> shown = candidateLink();
        if (shown.orElse("").equals(id) || (shown.isEmpty() && Disk.taken(path.resolve(CANDIDATE)))) {
            return;
        }
        if (id.isEmpty()) {
            Files.delete(path.resolve(CANDIDATE));
        } else {
            switchLink(CANDIDATE, id);
        }
    }

    /** The content of history/jobs.json: the core-hours of each layout, from {@code --jobs}. */
    private record StoredJobs(int format, List<JobMix.Use> uses) {}

    /** The cluster's jobs, as the last night with {@code --jobs} read them. */
    JobMix jobMix() throws IOException {
        return Json.readIfWhole(path.resolve(HISTORY).resolve(JOBS), StoredJobs.class)
                .map(stored -> new JobMix(stored.uses()))
                .orElse(JobMix.UNKNOWN);
    }

    /**
     * Stores the cluster's jobs from {@code --jobs}. A night without that option leaves the stored jobs as they are.
     */
    void storeJobMix(JobMix jobs) throws IOException {
        if (!jobs.equals(JobMix.UNKNOWN)) {
            Disk.write(
                    path.resolve(HISTORY), Map.of(JOBS, Json.compact(new StoredJobs(Json.FORMAT, jobs.uses())) + "\n"));
        }
    }

    /**
     * Returns the event in pending.json if its switch of {@code current} has happened. That event belongs to the
     * history.
     */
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

    /**
     * Returns the id of the release that {@code current} leads to. If the link is lost, the history says which release
     * it should lead to.
     */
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

    /** Returns an id that no release has had, not even a release whose folder has been deleted. */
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

    /**
     * Returns the release that says which hardware and transport the site serves: the current release or, if its
     * release.json is damaged, the newest release whose release.json is not.
     */
    Optional<Release> lastReadableRelease() throws IOException {
        Optional<Release> release = currentIfWhole();
        for (String id : releases().ids().reversed()) {
            release = release.isPresent() ? release : releases().getIfWhole(id);
        }
        return release;
    }

    /** Returns the history's files that cannot be read, and that {@link #history} passes over. */
    List<Path> damagedHistory() throws IOException {
        return history.damaged();
    }

    int nextEvent() throws IOException {
        return Numbering.next(path.resolve(HISTORY));
    }

    /** Returns all events, oldest first. */
    public List<Event> history() throws IOException {
        Optional<Event> pending = pending();
        Map<Integer, Event> events = new TreeMap<>();
        history.events().forEach(event -> events.put(event.number(), event));
        pending.ifPresent(event -> events.put(event.number(), event));
        return List.copyOf(events.values());
    }

    /**
     * Adds an event to the history, and makes {@code release} current if it is not. An event of the kind {@code FAILED}
     * switches nothing. A switch drops any candidate, because a candidate builds on the current release. Call this only
     * inside {@link #exclusively}.
     */
    Event record(Event.Kind kind, String reason, String release, Map<String, String> installation, NightFindings night)
            throws IOException {
        return record(kind, reason, release, release.equals(currentId()) ? candidateId() : "", installation, night);
    }

    /**
     * Records an event like the other {@code record}, but {@code candidate} names the release that waits for approval
     * afterwards. It is empty for none.
     */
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
        // The candidate link must never offer withdrawn rules, even after a crash. So the old link is removed before
        // the event is written, and the new link is made after it.
        if (!candidate.equals(candidateId()) && kind != Event.Kind.CANDIDATE) {
            showCandidate("");
        }
        if (kind == Event.Kind.FAILED || (!event.changedRelease() && isLinked())) {
            Disk.write(history.fileOf(event), Json.pretty(event));
        } else {
            Disk.write(path.resolve(PENDING), Json.pretty(event));
            switchLink(CURRENT, release);
            movePendingToHistory(event);
        }
        showCandidate(candidate);
        return event;
    }

    /** Switches one of the site's links to a release, in one step. */
    void switchLink(String name, String release) throws IOException {
        Path link = Disk.draft(path.resolve(name));
        Files.deleteIfExists(link);
        Disk.replace(Files.createSymbolicLink(link, Path.of(RELEASES, release)), path.resolve(name));
    }

    private void movePendingToHistory(Event event) throws IOException {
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
