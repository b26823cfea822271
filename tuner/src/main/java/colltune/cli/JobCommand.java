package colltune.cli;

import colltune.launch.Programs;
import colltune.model.Failure;
import colltune.rules.Shell;
import colltune.scheduler.JobScript;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code colltune job}: wraps another colltune command, such as {@code tune} or {@code nightly}, in a Slurm or PBS
 * script, and prints or submits the script. It is meant for a login node or cron. It parses the wrapped command without
 * running it, and works out from the command's options how many nodes and slots to ask for, and for how long. It does
 * not wait for the job.
 */
@Command(
        name = "job",
        header = "Print a Slurm or PBS script that runs a colltune command, or submit it.",
        description = "The command keeps inside the job's time limit by itself.",
        footer =
                "%nExample:%n  colltune job --scheduler slurm --nodes 4 --ntasks-per-node 32 --submit -- tune --out run1")
final class JobCommand extends Subcommand {
    /**
     * The default time limit is this many times the forecast. The forecast knows neither the network nor the launcher,
     * and a night also compares its rules with the released rules.
     */
    private static final int FORECAST_FACTOR = 2;

    private static final int SPARE_MINUTES = 5;

    @Option(names = "--scheduler", required = true, paramLabel = "slurm|pbs", description = "The batch system.")
    JobScript.Scheduler scheduler = JobScript.Scheduler.SLURM;

    @Option(
            names = "--nodes",
            paramLabel = "N",
            description = "Whole nodes to ask for. Default: as many as the command's --ranks and --ppn need, or 1.")
    int nodes;

    @Option(
            names = "--ntasks-per-node",
            paramLabel = "N",
            description = "Slots on each. Default: the command's largest --ppn, or its --ranks over the nodes.")
    int tasks;

    @Option(
            names = "--time",
            paramLabel = "TIME",
            description =
                    "The time limit, such as 90m, 02:00:00 or 1-12:00:00. Default: a little over the command's --budget; else what tune or nightly needs, with room to spare; else 1h.")
    String time = "";

    @Option(
            names = {"--partition", "--queue"},
            paramLabel = "NAME",
            description = "Where to run.")
    String queue = "";

    @Option(names = "--account", paramLabel = "NAME", description = "Whom to charge.")
    String account = "";

    @Option(
            names = "--constraint",
            paramLabel = "FEATURES",
            description = "Slurm: the features that the nodes must have.")
    String constraint = "";

    @Option(names = "--qos", paramLabel = "NAME", description = "Slurm: the quality of service.")
    String qos = "";

    @Option(
            names = "--scheduler-args",
            paramLabel = "\"ARGS\"",
            preprocessor = TakesAnyValue.class,
            description = "Any other options of sbatch or qsub, such as \"--reservation=night --mem=0\".")
    String schedulerArguments = "";

    @Option(names = "--submit", description = "Submit the script instead of printing it.")
    boolean submit;

    @Parameters(arity = "1..*", paramLabel = "COMMAND", description = "After --: a colltune command with its options.")
    List<String> words = new ArrayList<>();

    @Override
    int run(Console console) throws IOException {
        List<String> arguments = words.getFirst().matches("(.*/)?colltune") ? words.subList(1, words.size()) : words;
        // A mistake in the command should show now, not when the job starts.
        CommandLine commands = Main.commands(console);
        CommandLine.ParseResult parsed = commands.parseArgs(
                        ConfigFile.expand(commands, arguments).toArray(String[]::new))
                .subcommand();
        if (parsed == null) {
            throw Failure.usage("give a colltune command after --, such as: -- tune --out run1");
        }
        int ranks = largest(parsed, "--ranks");
        int ppn = tasks != 0 ? tasks : largest(parsed, "--ppn");
        int hosts = nodes != 0 ? nodes : ppn > 0 && ranks > 0 ? Math.ceilDiv(ranks, ppn) : 1;
        if (ppn == 0 && ranks == 0) {
            throw Failure.usage(
                    "say how many slots a node should have: give --ntasks-per-node, or --ranks in the command");
        }

        if (ppn != 0 && (long) hosts * ppn < ranks && !parsed.hasMatchedOption("--oversubscribe")) {
            throw Failure.usage(
                    "too few slots: the command has " + ranks + " ranks, but the job asks for " + hosts + " x " + ppn);
        }
        int slots = ppn != 0 ? ppn : Math.ceilDiv(ranks, hosts);
        JobScript script = new JobScript(
                scheduler,
                hosts,
                slots,
                time.isEmpty() ? defaultTimeLimit(parsed, hosts, slots) : limit(time),
                directives(),
                Path.of("").toAbsolutePath(),
                Stream.concat(Programs.self().stream(), arguments.stream()).toList());
        if (submit && parsed.commandSpec().userObject() instanceof NightlyCommand night) {
            night.restoreCurrent(console);
        }
        console.out().print(submit ? script.submit(console.environment()) + "\n" : script.text());
        return 0;
    }

    /**
     * The further options for sbatch or qsub. Each row below holds Slurm's spelling, PBS's spelling and the value. A
     * value may have only the characters of names and of Slurm's expressions, such as {@code (ib&skylake)|rome}.
     */
    private List<String> directives() {
        boolean slurm = scheduler == JobScript.Scheduler.SLURM;
        if (!slurm && !(constraint + qos).isEmpty()) {
            throw Failure.usage("--constraint and --qos are Slurm's. Give PBS its resources in --scheduler-args");
        }
        List<String> directives = new ArrayList<>();
        for (List<String> option : List.of(
                List.of("--partition=", "-q", queue),
                List.of("--account=", "-A", account),
                List.of("--qos=", "", qos),
                List.of("--constraint=", "", constraint))) {
            String value = option.getLast();
            if (!value.matches("([\\w(\\[][\\w.,@:/+&|*()\\[\\]-]*)?")) {
                throw Failure.usage("'" + value
                        + "' is not the name of a partition, queue, account, quality of service or feature");
            }
            directives.addAll(
                    value.isEmpty()
                            ? List.of()
                            : slurm ? List.of(option.getFirst() + value) : List.of(option.get(1), value));
        }
        directives.addAll(Shell.split(schedulerArguments));
        return directives;
    }

    /**
     * The time limit if there is no --time. A budget gets a quarter more and a minute: 26 minutes for a budget of 20.
     * Without a budget, {@code tune} and {@code nightly} go by their forecast, and other commands get an hour.
     */
    private static Duration defaultTimeLimit(CommandLine.ParseResult parsed, int hosts, int slots) {
        Duration budget = parsed.<@Nullable Duration>matchedOptionValue("--budget", null);
        if (budget != null) {
            return budget.multipliedBy(5).dividedBy(4).plusMinutes(1);
        }
        return parsed.commandSpec().mixins().values().stream()
                .map(CommandLine.Model.CommandSpec::userObject)
                .filter(TuneOptions.class::isInstance)
                .map(TuneOptions.class::cast)
                .filter(_ -> hosts > 0 && slots > 0)
                .findFirst()
                .map(tune -> Duration.ofMinutes(SPARE_MINUTES
                        + Math.round(FORECAST_FACTOR
                                * tune.forecast(hosts, slots, parsed.hasMatchedOption("--oversubscribe"))
                                        .seconds()
                                / 60)))
                .orElse(Duration.ofHours(1));
    }

    /** Parses --time. A bare number is refused, since Slurm would take it as minutes and PBS as seconds. */
    private static Duration limit(String text) {
        if (text.strip().matches("[\\d.]+")) {
            throw Failure.usage("--time " + text + " needs a unit, such as " + text + "m");
        }
        try {
            return Values.duration(text);
        } catch (IllegalArgumentException e) {
            throw Failure.usage("--time: " + e.getMessage());
        }
    }

    /** The largest value of an option of the wrapped command, such as 8 for --ranks 4,8. It is 0 if not given. */
    private static int largest(CommandLine.ParseResult parsed, String option) {
        Object value = parsed.matchedOptionValue(option, (Object) 0);
        return (value instanceof List<?> several ? several.stream() : Stream.of(value))
                .mapToInt(each -> (Integer) each)
                .max()
                .orElse(0);
    }
}
