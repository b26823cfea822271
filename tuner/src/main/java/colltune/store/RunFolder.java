package colltune.store;

import colltune.algorithms.Datatype;
import colltune.model.Failure;
import colltune.model.Observation;
import colltune.model.StagingArea;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.McaSet;
import colltune.rules.Offers;
import colltune.rules.Preload;
import colltune.rules.Script;
import colltune.rules.SetIndex;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The locked output folder of a command that is in progress. {@code tune}, {@code fit}, a night and the fix of an
 * investigation write a run there: run.json, the journal, the sets and the report. {@code compare} and
 * {@code investigate} use the folder only for its lock and its refusal to overwrite, and write their own files.
 *
 * <p>A run writes summary.json last, which marks the run as finished. The sets of a finished run never change, because
 * jobs may be reading them. A site still updates the reports of its runs, and deletes old runs.
 */
public final class RunFolder implements StagingArea, Closeable {
    public static final String INFO = "run.json";
    public static final String SUMMARY = "summary.json";
    public static final String MEASUREMENTS = "measurements.csv";
    public static final String REPORT = "report.html";

    /** The files that a set can have, in the run's folder itself or in a subfolder such as {@code guarded}. */
    private static final List<String> SET_FILES = Stream.of(
                    Stream.of(Deployment.RULES, Deployment.HAN_RULES, Deployment.PARAMETERS, SetIndex.FILE),
                    Stream.of(StoredRules.FILE, Guard.LIBRARY, Guard.SETTINGS, Preload.AGENT),
                    Stream.of(Script.values()).map(Script::file),
                    Script.WRAPPERS.stream())
            .flatMap(names -> names)
            .toList();
    /** All files that a run writes. run.json marks a folder as a run, so it comes last and is deleted last. */
    private static final List<String> FILES = Stream.concat(
                    SET_FILES.stream(),
                    Stream.of(MEASUREMENTS, JournalFiles.COMPARISONS, NightNote.FILE, REPORT, SUMMARY, INFO))
            .toList();

    private final Path path;
    private final FolderLock lock;
    private @Nullable JournalFiles journal;

    private RunFolder(Path path, FolderLock lock) {
        this.path = path;
        this.lock = lock;
    }

    /**
     * Creates and locks a run's folder. Refuses a folder in which the run would overwrite something.
     *
     * @param resume whether to go on with an unfinished run in the folder
     * @param further the names of any other files that the caller will write there
     */
    public static RunFolder open(Path given, boolean resume, String... further) {
        Path path = given.toAbsolutePath().normalize();
        var _ = McaSet.loading(path); // Refuses a name that a parameter file cannot hold.
        try {
            refuseIfUsed(path, resume, List.of(further));
            return new RunFolder(
                    path,
                    FolderLock.take(path).orElseThrow(() -> Failure.usage("another colltune is writing to " + path)));
        } catch (IOException e) {
            throw Failure.usage("cannot write to --out " + given + " (" + Failure.describe(e) + ")");
        }
    }

    private static void refuseIfUsed(Path path, boolean resume, List<String> further) throws IOException {
        if (Files.exists(path.resolve(SUMMARY))) {
            throw Failure.usage(path + " holds a finished run, and jobs may be reading its rules. Give another --out");
        }
        if (Files.exists(path.resolve(INFO))) {
            if (!resume) {
                throw Failure.usage(
                        path
                                + " holds an unfinished run. Go on with it by adding --resume to its command, or give another --out");
            }
            return;
        }
        for (Path entry : Disk.list(path)) {
            String name = String.valueOf(entry.getFileName());
            if (FILES.stream().anyMatch(file -> Path.of(file).startsWith(name))
                    || further.contains(name)
                    || namesSet(entry)) {
                throw Failure.usage(
                        path + " already holds " + name + ", which would be overwritten. Give another --out");
            }
        }
    }

    private static boolean namesSet(Path entry) {
        return String.valueOf(entry.getFileName()).matches("commutative|guarded|ppn-\\d+");
    }

    /** Whether this is a folder, and no link to one, in which a run was begun. */
    public static boolean isRun(Path folder) {
        return Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)
                && (Files.exists(folder.resolve(INFO)) || Files.exists(folder.resolve(FolderLock.LOCK)));
    }

    /**
     * Deletes the files that a run wrote, unless the run is still in progress. Other files stay, and so do their
     * folders.
     */
    public static void delete(Path folder) throws IOException {
        Optional<FolderLock> lock = FolderLock.take(folder);
        if (lock.isEmpty()) {
            return;
        }
        try (var _ = lock.get()) {
            deleteSets(folder);
            deleteFiles(folder, FILES);
        }
        Disk.deleteIfEmpty(folder);
    }

    private static void deleteSets(Path folder) throws IOException {
        for (Path entry : Disk.list(folder)) {
            if (namesSet(entry) && Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                deleteSets(entry);
                deleteFiles(entry, SET_FILES);
                Disk.deleteIfEmpty(entry);
            }
        }
    }

    private static void deleteFiles(Path folder, List<String> names) throws IOException {
        for (String name : names) {
            Files.deleteIfExists(Disk.draft(folder.resolve(name)));
            Files.deleteIfExists(folder.resolve(name));
            for (Path above = Path.of(name).getParent(); above != null; above = above.getParent()) {
                Disk.deleteIfEmpty(folder.resolve(above));
            }
        }
    }

    public Path path() {
        return path;
    }

    /**
     * Writes run.json and returns its content. For a resumed run, this refuses a changed installation, hardware or
     * settings, and returns the run.json that the run began with.
     */
    public RunInfo begin(RunInfo info) throws IOException {
        if (!Files.exists(path.resolve(INFO))) {
            Disk.write(path.resolve(INFO), Json.pretty(info));
            return info;
        }
        RunInfo earlier = Json.read(path.resolve(INFO), RunInfo.class);
        List<String> changes =
                new ArrayList<>(RunInfo.installationChanges(earlier.installation(), info.installation()));
        changes.addAll(earlier.hardware().differences(info.hardware()));
        // Times are kept by layout and size, so a run can go on with other layouts or larger sizes.
        Map<String, String> before = new LinkedHashMap<>(earlier.settings());
        Stream.of("ppn", RunInfo.LARGER_SIZES)
                .forEach(key -> before.put(key, info.settings().getOrDefault(key, "")));
        changes.addAll(RunInfo.differences(before, info.settings()));
        if (!changes.isEmpty()) {
            throw Failure.usage(
                    "cannot resume " + path + ", because the installation, the hardware or the settings have changed: "
                            + String.join("; ", changes));
        }
        // The settings are equal, but an older colltune may have stored secret values. Store the new, masked form.
        RunInfo resumed = new RunInfo(
                info.format(),
                earlier.colltune(),
                earlier.created(),
                earlier.openMpi(),
                earlier.installation(),
                earlier.hardware().completedBy(info.hardware()),
                earlier.hosts(),
                earlier.shapes(),
                earlier.underHan(),
                earlier.uneven(),
                info.settings(),
                earlier.seed());
        Disk.write(path.resolve(INFO), Json.pretty(resumed));
        return resumed;
    }

    /** Opens the run's journal, with what it held before the run was resumed. */
    public JournalFiles journal(Datatype type) throws IOException {
        journal = new JournalFiles(path, type);
        return journal;
    }

    /**
     * Writes the comparisons.csv of a fit: the observations beyond measurements.csv that the fit takes over from its
     * runs.
     */
    public void write(List<Observation> observations) throws IOException {
        Disk.write(path.resolve(JournalFiles.COMPARISONS), JournalFiles.text(observations));
    }

    @Override
    public McaSet stage(Deployment deployment) {
        return lock.staging().stage(deployment);
    }

    @Override
    public McaSet stageGuarded(Deployment wide, Deployment fallback) {
        return lock.staging().stageGuarded(wide, fallback);
    }

    public void write(Offers offers) throws IOException {
        Disk.writeBytes(path, SetFiles.of(offers, path, Optional.empty()));
    }

    public void finish(RunInfo info, Summary summary, String report) throws IOException {
        Disk.write(path.resolve(INFO), Json.pretty(info));
        if (journal != null) {
            journal.sync();
        }
        Disk.write(path.resolve(REPORT), report);
        Disk.write(path.resolve(SUMMARY), Json.pretty(summary));
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            if (journal != null) {
                journal.close();
            }
        }
    }
}
