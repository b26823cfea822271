package colltune.importer;

import colltune.algorithms.Collective;
import colltune.model.Failure;
import colltune.model.Status;
import colltune.rules.LaunchLine;
import colltune.rules.RulesException;
import colltune.rules.ShellReader;
import java.io.IOException;
import java.io.LineNumberReader;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the tables of the OSU and Intel MPI (IMB) benchmarks in a job's log, when {@code import}, {@code compare} or
 * {@code investigate} reads the log. Each table becomes a {@link Section}, which {@link LogImport} then turns into rows
 * of colltune's CSV.
 *
 * <p>{@link OsuParser} and {@link ImbParser} read the tables. This class matches each table to the launch line (the
 * mpirun or srun command) that started it, and notices messages that show a crash or an error. A "run" here is one
 * execution of a benchmark.
 */
final class BenchmarkLog {
    private static final Pattern TITLE = Pattern.compile("OSU MPI|# ?Benchmarking |MPI Benchmarks? ");
    private static final Pattern BENCHMARK = Pattern.compile("(?s).*(osu_|IMB-).*");

    /** Messages of a rank's crash. The signals are SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV. */
    private static final Pattern CRASH = Pattern.compile("(?i)segmentation fault|bus error|floating point exception"
            + "|illegal instruction|Signal: Abort|(exited on|caught) signal (4|6|7|8|11)\\b|\\(core dumped\\)");

    private static final Pattern ERROR = Pattern.compile("\\*\\*\\* (An error occurred in MPI_|MPI_ERR_)");
    /** Messages of a run that the scheduler or a lack of memory ended, which says nothing against the algorithm. */
    private static final Pattern STOPPED = Pattern.compile(
            "(?i)exited on signal (2|9|15)\\b|due to time limit|out of memory|oom[-_]kill|time limit for job");

    /** Follows the commands that the log echoes, to find the launch lines and their MCA settings. */
    private final ShellReader shell = ShellReader.ofLog();

    private final Section.Found found = new Section.Found(this::launch);
    private final OsuParser osu = new OsuParser(found);
    private final ImbParser imb = new ImbParser(found);

    /** The launch line of the current run, if the log shows one. */
    private Optional<LaunchLine> launch = Optional.empty();

    /**
     * Whether an OSU title has come since the last launch line. One launch prints only one such title, so a second
     * title belongs to a launch that the log does not show.
     */
    private boolean sawOsuTitle;
    /** The index of the first section of the current run. Earlier sections belong to runs that are over. */
    private int firstSectionOfRun;

    private int line;

    private BenchmarkLog() {}

    /** Whether these lines hold the title and the table header of an OSU or IMB benchmark. */
    static boolean showsIn(List<String> head) {
        LinePrefixes prefixes = new LinePrefixes();
        List<String> lines = head.stream().map(prefixes::strip).toList();
        return lines.stream().anyMatch(TITLE.asPredicate())
                && lines.stream()
                        .anyMatch(line -> line.matches("#(.* Avg Latency|bytes #repetitions| ?Benchmarking ).*"));
    }

    static Section.Found parse(Path file, LineNumberReader lines) throws IOException {
        BenchmarkLog log = new BenchmarkLog();
        LinePrefixes prefixes = new LinePrefixes();
        for (String raw = lines.readLine(); raw != null; raw = lines.readLine()) {
            log.line = lines.getLineNumber();
            try {
                log.accept(prefixes.strip(raw));
            } catch (IllegalArgumentException | RulesException e) {
                throw Failure.usage(file + ":" + log.line + ": " + e.getMessage());
            }
        }
        return log.found;
    }

    private LaunchLine launch() {
        return launch.orElseGet(() -> shell.unseenLaunch(line));
    }

    private void accept(String text) {
        found.library = found.library.after(text);
        List<LaunchLine> launches =
                shell.accept(text, line).stream().filter(BenchmarkLog::isReal).toList();
        if (!launches.isEmpty()) {
            endRun();
            launch = Optional.of(launches.getLast());
            sawOsuTitle = false;
        } else if (osu.title(text)) {
            imb.stop();
            firstSectionOfRun = found.sections.size();
            launch = launch.filter(lastLaunch -> !sawOsuTitle && mayPrint(lastLaunch, "osu_"));
            sawOsuTitle = true;
        } else if (imb.title(text)) {
            osu.stop();
            firstSectionOfRun = found.sections.size();
            launch = launch.filter(lastLaunch -> mayPrint(lastLaunch, "IMB-"));
        } else {
            osu.accept(text);
            imb.accept(text);
            if (!text.isEmpty() && !(Character.isDigit(text.charAt(0)) && text.matches("[\\d. ]++"))) {
                ending(text).ifPresent(this::endedBy);
            }
        }
    }

    /** Tells a real launch line from a message that only names the launcher, such as "mpirun noticed that ...". */
    private static boolean isReal(LaunchLine launch) {
        return !launch.options().isEmpty()
                || launch.program().contains("/")
                || BENCHMARK.matcher(launch.program()).matches();
    }

    /**
     * Whether the launch may have printed a table of this benchmark. {@code mpirun hostname} cannot have, but a launch
     * of a script or of a shell variable may run anything.
     */
    private static boolean mayPrint(LaunchLine launch, String benchmark) {
        return launch.program().matches("(?s).*(\\$|\\.sh).*")
                || Stream.concat(Stream.of(launch.program()), launch.arguments().stream())
                        .anyMatch(word -> word.contains(benchmark));
    }

    private static Optional<Status> ending(String text) {
        return CRASH.matcher(text).find()
                ? Optional.of(Status.CRASHED)
                : ERROR.matcher(text).find()
                        ? Optional.of(Status.ERROR)
                        : STOPPED.matcher(text).find() ? Optional.of(Status.FAILED) : Optional.empty();
    }

    /**
     * Records a failure of the current run, at the size that its table would have shown next. A run that printed no
     * table may have failed in MPI_Init, so no size is blamed for it.
     */
    private void endedBy(Status status) {
        if (found.sections.size() > firstSectionOfRun) {
            Section section = found.sections.getLast();
            section.lines().add(Section.Line.failed(nextSize(section), status));
        } else if (launch.isPresent() && !sawOsuTitle) {
            found.skip("the launch on line " + launch.get().line(), "it ended before its first result");
        }
        endRun();
    }

    /**
     * Guesses the size that the table would have shown next, from the ratio of its last two sizes: after 1024 and 4096
     * comes 16384. A table with no rows would have started with one element.
     */
    private static long nextSize(Section section) {
        List<Section.Line> lines = section.lines();
        if (section.collective().has(Collective.Trait.NO_DATA)) {
            return 0;
        }
        long last = lines.isEmpty() ? 0 : lines.getLast().bytes();
        long before = lines.size() < 2 ? 0 : lines.get(lines.size() - 2).bytes();
        return last == 0 ? section.type().bytes() : last * (before > 0 ? Math.clamp(last / before, 2, 16) : 2);
    }

    private void endRun() {
        osu.stop();
        imb.stop();
        launch = Optional.empty();
        firstSectionOfRun = found.sections.size();
    }
}
