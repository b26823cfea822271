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

/** Finds the tables in a log, each with the launch that printed it and the way in which it ended. */
final class BenchmarkLog {
    private static final Pattern TITLE = Pattern.compile("OSU MPI|# ?Benchmarking |MPI Benchmarks? ");
    private static final Pattern BENCHMARK = Pattern.compile("(?s).*(osu_|IMB-).*");
    private static final Pattern CRASH = Pattern.compile("(?i)segmentation fault|bus error|floating point exception"
            + "|illegal instruction|Signal: Abort|(exited on|caught) signal (4|6|7|8|11)\\b|\\(core dumped\\)");
    private static final Pattern ERROR = Pattern.compile("\\*\\*\\* (An error occurred in MPI_|MPI_ERR_)");
    /** The scheduler or the lack of memory ended it, which says nothing against the algorithm. */
    private static final Pattern STOPPED = Pattern.compile(
            "(?i)exited on signal (2|9|15)\\b|due to time limit|out of memory|oom[-_]kill|time limit for job");

    private final ShellReader shell = ShellReader.ofLog();
    private final Section.Found found = new Section.Found(this::launch);
    private final OsuParser osu = new OsuParser(found);
    private final ImbParser imb = new ImbParser(found);
    private Optional<LaunchLine> launch = Optional.empty();
    /** Whether the launch has printed the title of an OSU benchmark, of which it prints only one. */
    private boolean titled;
    /** The sections before this one belong to runs that are over. */
    private int running;

    private int line;

    private BenchmarkLog() {}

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
            titled = false;
        } else if (osu.title(text)) {
            imb.stop();
            running = found.sections.size();
            launch = launch.filter(own -> !titled && mayPrint(own, "osu_"));
            titled = true;
        } else if (imb.title(text)) {
            osu.stop();
            running = found.sections.size();
            launch = launch.filter(own -> mayPrint(own, "IMB-"));
        } else {
            osu.accept(text);
            imb.accept(text);
            if (!text.isEmpty() && !(Character.isDigit(text.charAt(0)) && text.matches("[\\d. ]++"))) {
                ending(text).ifPresent(this::endedBy);
            }
        }
    }

    /** Messages such as "mpirun noticed that ..." name the launcher too. */
    private static boolean isReal(LaunchLine launch) {
        return !launch.options().isEmpty()
                || launch.program().contains("/")
                || BENCHMARK.matcher(launch.program()).matches();
    }

    /** A launch of {@code hostname} before a table is not that of the table. A script or a variable may be. */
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

    /** Blames the size that would have come next. A run that printed no table may have failed in MPI_Init. */
    private void endedBy(Status status) {
        if (found.sections.size() > running) {
            Section section = found.sections.getLast();
            section.lines().add(Section.Line.failed(nextSize(section), status));
        } else if (launch.isPresent() && !titled) {
            found.skip("the launch on line " + launch.get().line(), "it ended before its first result");
        }
        endRun();
    }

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
        running = found.sections.size();
    }
}
