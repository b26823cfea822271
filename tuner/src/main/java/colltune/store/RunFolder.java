package colltune.store;

import colltune.measure.Failure;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.verify.Ledger;
import colltune.verify.Workbench;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A run's folder while it is written. summary.json comes last and finishes it; after that it never changes. */
public final class RunFolder implements Workbench, Closeable {
    public static final String INFO = "run.json";
    public static final String SUMMARY = "summary.json";
    public static final String MEASUREMENTS = "measurements.csv";
    public static final String REPORT = "report.html";

    private static final String COMPARISONS = "comparisons.csv";
    private static final String WORK = ".work";
    private static final String LOCK = ".lock";

    private final Path path;
    private final boolean created;
    private final FileChannel lock;
    private final List<Journal> journals = new ArrayList<>();

    private RunFolder(Path path, boolean created, FileChannel lock) {
        this.path = path;
        this.created = created;
        this.lock = lock;
    }

    public static RunFolder open(Path given, boolean resume) {
        Path path = given.toAbsolutePath().normalize();
        var _ = McaSet.loading(path); // Refuses a name that a parameter file cannot hold.
        try {
            refuseIfUsed(path, resume);
            boolean created = !Files.exists(path);
            Disk.createFolder(path);
            FileChannel lock = Disk.lock(path.resolve(LOCK))
                    .orElseThrow(() -> Failure.usage("another colltune is writing to " + path));
            return new RunFolder(path, created, lock);
        } catch (IOException e) {
            throw Failure.usage("cannot write to --out " + given + " (" + Failure.describe(e) + ")");
        }
    }

    private static void refuseIfUsed(Path path, boolean resume) {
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
        for (String name : List.of(
                Deployment.RULES,
                Deployment.HAN_RULES,
                Deployment.PARAMETERS,
                Deployment.SCRIPT,
                MEASUREMENTS,
                COMPARISONS,
                REPORT,
                "commutative")) {
            if (Files.exists(path.resolve(name))) {
                throw Failure.usage(
                        path + " already holds " + name + ", which would be overwritten. Give another --out");
            }
        }
    }

    public Path path() {
        return path;
    }

    /** Records how the run is made. If it was begun before, checks that nothing has changed and returns that record. */
    public RunInfo begin(RunInfo info) throws IOException {
        if (!Files.exists(path.resolve(INFO))) {
            Disk.write(path.resolve(INFO), Json.pretty(info));
            return info;
        }
        RunInfo earlier = Json.read(path.resolve(INFO), RunInfo.class);
        List<String> changes = new ArrayList<>(RunInfo.differences(earlier.installation(), info.installation()));
        changes.addAll(RunInfo.differences(earlier.settings(), info.settings()));
        if (!changes.isEmpty()) {
            throw Failure.usage("cannot resume " + path + ", because the installation or the settings have changed: "
                    + String.join("; ", changes));
        }
        return earlier;
    }

    /** Opens measurements.csv for appending. */
    public Consumer<String> measurementLog(String header) throws IOException {
        return journal(MEASUREMENTS, header)::append;
    }

    /** The comparisons of this run, with those from before it was resumed. */
    public Ledger ledger() throws IOException {
        Journal journal = journal(COMPARISONS, "trial,baseline_usec,challenger_usec\n");
        List<Ledger.Entry> earlier = new ArrayList<>();
        for (String line :
                Files.readAllLines(path.resolve(COMPARISONS)).stream().skip(1).toList()) {
            String[] fields = line.split(",", -1);
            try {
                earlier.add(new Ledger.Entry(fields[0], Double.parseDouble(fields[1]), Double.parseDouble(fields[2])));
            } catch (NumberFormatException | IndexOutOfBoundsException _) {
                throw Failure.usage(path.resolve(COMPARISONS) + " is damaged at: " + line);
            }
        }
        return new Ledger(
                earlier,
                entry -> journal.append(entry.key() + "," + entry.baseline() + "," + entry.challenger() + "\n"));
    }

    private Journal journal(String name, String header) throws IOException {
        Journal journal = new Journal(path.resolve(name), header);
        journals.add(journal);
        return journal;
    }

    @Override
    public McaSet stage(Deployment deployment) {
        return new Staging(path.resolve(WORK)).stage(deployment);
    }

    public void write(String subfolder, Deployment deployment) throws IOException {
        Disk.write(path.resolve(subfolder), deployment.files(path.resolve(subfolder)));
    }

    public void finish(Summary summary, String report) throws IOException {
        for (Journal journal : journals) {
            journal.sync();
        }
        Disk.write(path.resolve(REPORT), report);
        Disk.write(path.resolve(SUMMARY), Json.pretty(summary));
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            for (Journal journal : journals) {
                journal.close();
            }
            Disk.delete(path.resolve(WORK));
            Files.deleteIfExists(path.resolve(LOCK));
        }
        if (created && Disk.list(path).isEmpty()) {
            Disk.delete(path);
        }
    }
}
