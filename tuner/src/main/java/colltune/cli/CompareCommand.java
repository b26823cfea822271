package colltune.cli;

import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.application.UserCommand;
import colltune.compare.CollectiveComparison;
import colltune.compare.CommandTimer;
import colltune.compare.Setup;
import colltune.compare.WholeJob;
import colltune.importer.BenchmarkImport;
import colltune.importer.ImportOptions;
import colltune.launch.LaunchOptions;
import colltune.launch.Secrets;
import colltune.model.Failure;
import colltune.platform.Machine;
import colltune.report.ComparisonPage;
import colltune.report.ComparisonText;
import colltune.report.TerminalProgress;
import colltune.store.Comparison;
import colltune.store.Disk;
import colltune.store.Json;
import colltune.store.RunFolder;
import colltune.tune.Layouts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * {@code colltune compare}: says whether B is faster than A, and writes a folder with the report. The arguments select
 * one of three comparisons. Two setups, such as the default and a run's set, are compared by timing collectives. Two
 * setups and a command are compared by the wall time of that command. Two files of times are compared with no launch,
 * through {@link FileSides}.
 *
 * <p>The verdict deploys nothing, and "slower" is no error. The exit code is 1 if a side hung, or if a collective
 * crashed or gave a wrong result.
 */
@Command(
        name = "compare",
        header = "Time collectives, or your own job, under two setups; or compare two benchmark logs.",
        description =
                "A setup is default; a run, set or site folder; an MCA file; or an installation's prefix. Two files of OSU or IMB output, or two tables of times, need no MPI. The verdict is for B.",
        customSynopsis = "colltune compare [OPTIONS] A B [-- COMMAND...]",
        footer =
                "%nExamples:%n  colltune compare /opt/openmpi-4.1 /opt/openmpi-5.0%n  colltune compare default run1 -- mpirun -np 8 pw.x -in silicon.in%n  colltune compare before.out after.out --ranks 64 --target 4.1.6,5.0.10")
final class CompareCommand extends Subcommand {
    /** The only options that apply when a user's command is timed. */
    private static final Set<String> JOB_OPTIONS = Set.of("--out", "--json", "--budget", "--config");

    @Spec
    @Nullable
    CommandSpec spec;

    @Parameters(index = "0", paramLabel = "A", description = "The setup to compare with.")
    String first = "";

    @Parameters(index = "1", paramLabel = "B", description = "The setup to judge.")
    String second = "";

    @Parameters(
            index = "2..*",
            paramLabel = "COMMAND",
            description = "After --: a launch line, which is run many times with no input.")
    List<String> words = new ArrayList<>();

    @Option(
            names = "--out",
            paramLabel = "DIR",
            order = 1,
            description = "The folder for the report. Default: colltune-DATE-TIME.")
    Path out = Values.newFolder();

    @Option(names = "--json", order = 2, description = "Print the result as JSON.")
    boolean json;

    @Option(
            names = "--budget",
            paramLabel = "TIME",
            order = 3,
            description = "Stop within this time, such as 10m, and judge what is known by then.")
    @Nullable
    Duration budget;

    @Option(
            names = "--ranks",
            split = ",",
            paramLabel = "N",
            order = 10,
            description = "Rank counts. Default: all slots.")
    List<Integer> ranks = new ArrayList<>();

    @Option(
            names = "--ppn",
            split = ",",
            paramLabel = "N",
            order = 11,
            description = "Layouts, as ranks on a host. Default on several hosts: whole nodes, and one rank a host.")
    List<Integer> ppn = new ArrayList<>();

    @Option(
            names = "--sizes",
            paramLabel = "MIN:MAX",
            order = 12,
            description = "Bytes of one rank's block. Default: 4:1M.")
    Values.Span sizes = new Values.Span(4, 1 << 20);

    @Option(
            names = {"--collectives", "--collective"},
            split = ",",
            paramLabel = "NAME",
            order = 13,
            description = "Such as bcast,reduce, or all. Default: allreduce.")
    List<String> collectives = new ArrayList<>();

    @Option(
            names = "--target",
            split = ",",
            paramLabel = "VERSION",
            order = 14,
            description = "For two files: the Open MPI that ran, or that of A and that of B.")
    List<Version> targets = new ArrayList<>();

    @Option(
            names = "--datatype",
            paramLabel = "TYPE",
            order = 15,
            description = "For two files with several datatypes: the one to take.")
    @Nullable
    Datatype type;

    @Mixin
    TableOptions tables = new TableOptions();

    @Mixin
    MpiOptions mpi = new MpiOptions();

    @Override
    int run(Console given) throws IOException {
        Console console = given.withoutOurSet();
        boolean files = BenchmarkImport.mayHoldTimes(Path.of(first)) || BenchmarkImport.mayHoldTimes(Path.of(second));
        List<Setup> setups = files ? List.of() : List.of(Setup.parse(first), Setup.parse(second));
        refuseMixedUse(files);
        Comparison comparison;
        try (RunFolder folder = RunFolder.open(out, false, Comparison.FILE)) {
            comparison = files
                    ? compareFiles(console)
                    : words.isEmpty() ? timeCollectives(console, setups) : timeJob(console, setups);
            Disk.write(
                    folder.path(),
                    Map.of(
                            RunFolder.REPORT,
                            ComparisonPage.html(comparison),
                            Comparison.FILE,
                            Json.pretty(comparison)));
            console.err().println("The report is " + folder.path().resolve(RunFolder.REPORT) + "\n");
        }
        console.result(json, comparison, ComparisonText.of(comparison));
        return comparison.failures().isEmpty() ? 0 : Failure.CHECK;
    }

    /**
     * Refuses arguments that do not fit the kind of comparison: files, collectives or a user's job. With --config,
     * surplus options are ignored instead, since one configuration file serves several commands.
     */
    private void refuseMixedUse(boolean files) throws IOException {
        for (String side : files ? List.of(first, second) : List.<String>of()) {
            if (!BenchmarkImport.mayHoldTimes(Path.of(side))) {
                throw Failure.usage(side
                        + (Files.exists(Path.of(side)) || side.equals("default")
                                ? " holds no times that colltune can read"
                                : ": no such file")
                        + ", and the other side is a file of times. Give two setups, or two such files");
            }
        }
        if (files && (!words.isEmpty() || ranks.size() > 1 || ppn.size() > 1 || collectives.size() > 1)) {
            throw Failure.usage(
                    "two files take no command, and at most one value for --ranks, --ppn and --collectives");
        }
        if (!files && mpi.config.isEmpty() && (tables.anyGiven() || !targets.isEmpty() || type != null)) {
            throw Failure.usage(
                    "--target, --datatype, --algorithm, --segsize, --pattern and --columns describe two files of times, and these are setups");
        }
        List<String> given = Objects.requireNonNull(spec).commandLine().getParseResult().matchedOptions().stream()
                .map(OptionSpec::longestName)
                .filter(name -> !JOB_OPTIONS.contains(name))
                .toList();
        if (!words.isEmpty() && !given.isEmpty() && mpi.config.isEmpty()) {
            throw Failure.usage(given.getFirst()
                    + " is for timing collectives. A command runs as it is written, so put its options into it");
        }
    }

    private Comparison compareFiles(Console console) throws IOException {
        ImportOptions reading = new ImportOptions(
                tables.origin(ranks.isEmpty() ? 0 : ranks.getFirst(), ppn.isEmpty() ? 0 : ppn.getFirst()),
                Optional.of(TuneOptions.collectives(collectives))
                        .filter(one -> !collectives.isEmpty() && one.size() == 1)
                        .map(List::getFirst),
                OptionalLong.empty(),
                Optional.ofNullable(type),
                tables.pattern(),
                tables.columns(),
                Optional.empty(),
                true,
                Secrets::parameter);
        return new FileSides(Path.of(first), Path.of(second), reading, targets, console)
                .compare(targets.isEmpty() ? Target.installedOrUsual(mpi.prefix, console) : targets.getFirst());
    }

    private Comparison timeJob(Console console, List<Setup> setups) throws IOException {
        try (CommandTimer timer =
                new CommandTimer(UserCommand.of(words, console.environment()), setups, console.start())) {
            double seconds = TuneOptions.seconds(budget, console.environment(), timer.now());
            try (TerminalProgress progress = console.progress(seconds)) {
                return WholeJob.compare(setups.getFirst(), setups.getLast(), timer, seconds, progress);
            }
        }
    }

    private Comparison timeCollectives(Console console, List<Setup> setups) throws IOException {
        LaunchOptions options = mpi.options(console);
        List<CollectiveComparison.Side> sides = new ArrayList<>();
        for (Setup setup : setups) {
            LaunchOptions sideOptions = setup.prefix().isEmpty() ? options : options.withPrefix(setup.prefix());
            // One installation may have Java bindings and the other not, and they add to a call's time.
            sideOptions = sideOptions.withBinding(options.binding().orElse(LaunchOptions.RankBinding.NATIVE));
            sides.add(new CollectiveComparison.Side(
                    setup, Machine.open(sideOptions.with(setup.parameters()), console.start())));
        }
        Machine machine = sides.getFirst().machine();
        Layouts layouts = Layouts.of(machine.allocation(), ppn, options);
        double seconds = TuneOptions.seconds(budget, machine);
        try (TerminalProgress progress = console.progress(seconds)) {
            return new CollectiveComparison(
                            sides.getFirst(),
                            sides.getLast(),
                            TuneOptions.collectives(collectives),
                            layouts.shapes(
                                    ranks.isEmpty()
                                            ? List.of(layouts.defaultRanks().getLast())
                                            : ranks),
                            sizes.of(Datatype.INT),
                            seconds)
                    .run(progress);
        }
    }
}
