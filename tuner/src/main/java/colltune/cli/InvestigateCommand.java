package colltune.cli;

import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.compare.FileCurves;
import colltune.diagnose.FileCurve;
import colltune.diagnose.FileInvestigation;
import colltune.diagnose.Investigation;
import colltune.importer.ImportOptions;
import colltune.launch.Secrets;
import colltune.model.Failure;
import colltune.model.Measurement;
import colltune.model.Series;
import colltune.model.Status;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.report.SpikePage;
import colltune.report.SpikeText;
import colltune.report.TerminalProgress;
import colltune.store.ComparisonsFile;
import colltune.store.Disk;
import colltune.store.Json;
import colltune.store.RunFolder;
import colltune.store.Spike;
import colltune.tune.SpikeFix;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code colltune investigate}: looks into a spike, a message size or rank count at which a call is much slower than at
 * its neighbours. It serves an administrator who must answer a user's complaint, so it writes a folder with a report
 * and a text to paste into the ticket.
 *
 * <p>Without files, it reproduces the spike in launches, names the cause and times a fix, but deploys nothing. With
 * files of times it starts no ranks, and can name only a likely cause. The exit code is 0 whether or not there is a
 * spike.
 */
@Command(
        name = "investigate",
        header = "Reproduce a spike, name its cause and measure the fix; or find spikes in files.",
        description =
                "Runs in your own MCA environment, so give it the job's options. With files it needs no MPI. Prints a text to paste into the ticket.",
        footer =
                "%nExamples:%n  colltune investigate --ranks 96 --size 8M%n  colltune investigate --ranks 96 --collective bcast%n  colltune investigate osu.out --ranks 96 --target 4.1.6")
final class InvestigateCommand extends Subcommand {
    private static final String TICKET = "ticket.txt";

    /** The default range of sizes ends here, or sooner if a rank's buffer would exceed {@link #LARGEST_BUFFER}. */
    private static final long LARGEST_SIZE = 16 << 20;

    private static final long LARGEST_BUFFER = 64 << 20;

    @Parameters(
            arity = "0..*",
            paramLabel = "FILE",
            description = "Benchmark output or tables of times, as for import.")
    List<Path> files = new ArrayList<>();

    @Option(
            names = "--sizes",
            paramLabel = "MIN:MAX",
            order = 2,
            description =
                    "The range to search when no --size is given. Default: 4:16M, or less where buffers are large.")
    Values.@Nullable Span sizes;

    @Mixin
    TableOptions tables = new TableOptions();

    @Mixin
    Target target = new Target();

    @Mixin
    CallOptions options = new CallOptions();

    @Option(
            names = "--out",
            paramLabel = "DIR",
            order = 6,
            description = "The folder for the report and the ticket text. Default: colltune-DATE-TIME.")
    Path out = Values.newFolder();

    @Option(names = "--json", order = 7, description = "Print the result as JSON.")
    boolean json;

    @Option(
            names = "--budget",
            paramLabel = "TIME",
            order = 8,
            description = "Stop within this time, such as 90s, and keep what is known by then.")
    @Nullable
    Duration budget;

    @Mixin
    MpiOptions mpi = new MpiOptions();

    @Override
    int run(Console console) throws IOException {
        if (files.isEmpty() && (tables.anyGiven() || target.given().isPresent())) {
            throw Failure.usage(
                    "--target, --algorithm, --segsize, --pattern and --columns describe files, and none is given."
                            + " A live investigation runs the installed Open MPI");
        }
        if (!options.collective().isBlocking()) {
            throw Failure.usage("investigate looks at blocking collectives. 'colltune tune --collectives "
                    + options.collective() + "' times libnbc's algorithms");
        }
        if (sizes != null && (options.size != null || !files.isEmpty())) {
            throw Failure.usage("--sizes is the range of a live search, so it takes no --size and no files");
        }
        Spike spike = files.isEmpty() ? live(console) : ofFiles(console);
        console.result(json, spike, SpikeText.of(spike));
        return 0;
    }

    /** Investigates in launches. The files are rewritten as findings come in, so a stopped command leaves a report. */
    private Spike live(Console console) throws IOException {
        // The ranks check results by exact sums, which a char cannot hold. So the default is int, and the size is
        // rounded down to whole elements, but to no fewer than one.
        Datatype type = options.type == null ? Datatype.INT : Values.measurable(options.type);
        long bytes = options.bytes() == 0 ? 0 : Math.max(1, options.bytes() / type.bytes()) * type.bytes();
        Machine machine = mpi.machine(console);
        Series series = new Series(options.collective(), options.shape(machine));
        double seconds = TuneOptions.seconds(budget, machine);
        try (RunFolder folder = RunFolder.open(out, false, TICKET, Spike.FILE, SpikeFix.FOLDER)) {
            Spike spike;
            try (TerminalProgress progress = console.progress(seconds);
                    ComparisonsFile answers = new ComparisonsFile(folder.path())) {
                SpikeFix fix = new SpikeFix(machine, series, folder.path().resolve(SpikeFix.FOLDER), seconds);
                Investigation investigation = new Investigation(machine, series, type, seconds, fix::find, progress);
                investigation.keepAnswersIn(answers::append);
                spike = options.allSizes()
                        ? investigation.search(range(series).of(type), known -> write(folder, known))
                        : investigation.run(bytes, known -> write(folder, known));
            }
            console.err()
                    .println("Done in " + Texts.decimal(machine.cluster().now(), 0)
                            + " s. The report and ticket.txt are in " + folder.path() + "\n");
            return spike;
        }
    }

    private Values.Span range(Series series) {
        long fits = LARGEST_BUFFER
                / series.collective().largestBuffer(series.shape().ranks(), 1);
        return sizes != null ? sizes : new Values.Span(4, Long.highestOneBit(Math.clamp(fits, 64, LARGEST_SIZE)));
    }

    private Spike ofFiles(Console console) throws IOException {

        OptionalLong size = options.size == null || options.size.bytes() == 0
                ? OptionalLong.empty()
                : OptionalLong.of(options.size.bytes());

        ImportOptions reading = new ImportOptions(
                tables.origin(options.ranks, options.ppn),
                Optional.ofNullable(options.collective),
                size,
                Optional.ofNullable(options.type),
                tables.pattern(),
                tables.columns(),
                target.given(),
                true,
                Secrets::parameter);
        FileCurves.Sorted read = TableOptions.read(files, reading, console);
        Map<FileCurve, List<Measurement>> curves = FileCurves.of(read.rows());
        List<Version> named = curves.keySet().stream()
                .flatMap(curve -> curve.version().stream())
                .distinct()
                .toList();
        Optional<Version> known = target.given()
                .or(() -> named.stream().filter(_ -> named.size() == 1).findFirst());
        Version version = known.orElseGet(() -> Target.installedOrUsual(mpi.prefix, console));
        FileInvestigation investigation =
                new FileInvestigation(version, mpi.options(console).mca(), read.unlike());
        curves.forEach((curve, times) -> times.stream()
                .filter(time -> time.status() == Status.OK)
                .forEach(time -> investigation.add(curve, time.bytes(), time.usec())));
        Spike spike = investigation.run(
                size,
                new FileInvestigation.Source(
                        files.getFirst()
                                + (files.size() > 1 ? " and " + Texts.count(files.size() - 1, "more file") : ""),
                        known.isEmpty()));
        try (RunFolder folder = RunFolder.open(out, false, TICKET, Spike.FILE)) {
            write(folder, spike);
            console.err().println("The report and ticket.txt are in " + folder.path() + "\n");
        }
        return spike;
    }

    private static void write(RunFolder folder, Spike spike) throws IOException {
        Disk.write(
                folder.path(),
                Map.of(
                        TICKET,
                        SpikeText.of(spike),
                        RunFolder.REPORT,
                        SpikePage.html(spike),
                        Spike.FILE,
                        Json.pretty(spike)));
    }
}
