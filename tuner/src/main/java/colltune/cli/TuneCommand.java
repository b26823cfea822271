package colltune.cli;

import colltune.decide.Deployed;
import colltune.model.JobMix;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.platform.CachedNumber;
import colltune.platform.Machine;
import colltune.report.SummaryText;
import colltune.report.Table;
import colltune.report.TerminalProgress;
import colltune.store.RunFolder;
import colltune.store.Summary;
import colltune.tune.Forecast;
import colltune.tune.Session;
import colltune.tune.Settings;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * {@code colltune tune}: makes one run, which times algorithms, fits rules and verifies them. The command writes a run
 * folder with the sets and a report, and prints the summary. It deploys nothing: a job gets the rules by loading a set
 * from that folder.
 *
 * <p>With {@code --dry-run}, it starts no rank and only prints the plan and a forecast of its cost. The forecast uses
 * the speeds that earlier commands have cached for these hosts.
 */
@Command(
        name = "tune",
        header = "Measure, fit and verify, and write a run folder.",
        description =
                "Times every coll/tuned algorithm against Open MPI's own choice, and writes rules only where they win again in fresh launches.",
        footer = "%nExample:%n  colltune tune --ranks 2,4,6,8 --sizes 4:4M --out run1")
final class TuneCommand extends Subcommand {
    @Option(
            names = "--out",
            paramLabel = "DIR",
            order = 1,
            description = "The run folder, which every host must see. Default: colltune-DATE-TIME.")
    Path out = Values.newFolder();

    @Option(
            names = "--resume",
            order = 2,
            description = "Go on with the unfinished run in --out, if there is one. Give its other options again.")
    boolean resume;

    @Option(names = "--json", order = 3, description = "Print the summary as JSON.")
    boolean json;

    @Option(
            names = "--dry-run",
            order = 4,
            description = "Print the plan with its launches, time and node-hours. Starts no rank and writes nothing.")
    boolean dryRun;

    @Mixin
    TuneOptions tune = new TuneOptions();

    @Mixin
    MpiOptions mpi = new MpiOptions();

    /**
     * What {@code --dry-run --json} prints. {@code shapes} are the rank counts to measure, each in its layouts.
     * {@code coreHoursCovered} and {@code largestUncovered} are present only with --jobs.
     */
    private record DryRun(
            @JsonUnwrapped Forecast forecast,
            List<Shape> shapes,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<Double> coreHoursCovered,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<List<JobMix.Use>> largestUncovered) {}

    @Override
    int run(Console console) throws IOException {
        Machine machine = mpi.machine(console.withoutOurSet());
        Settings settings = tune.settings(machine, _ -> true, console);
        if (dryRun) {
            settings.checkBuffers();
            if (machine.allocation().local()) {
                settings.checkMemory(machine);
            }
            TuneOptions.announce(console, machine, settings, "out", out);
            OptionalDouble pace = CachedNumber.pace(machine).value();
            OptionalDouble link = CachedNumber.link(machine).value();
            Forecast forecast = Forecast.of(
                    settings, machine.installation().platform(), CachedNumber.transport(machine), link, pace.orElse(1));
            Optional<JobMix.Served> served = settings.served();
            console.result(
                    json,
                    new DryRun(
                            forecast,
                            settings.shapes(),
                            served.map(JobMix.Served::share),
                            served.map(JobMix.Served::largestUnserved)),
                    describe(forecast)
                            + served.map(work -> work.describe() + "\n").orElse("")
                            + basis(forecast, link, pace.isPresent())
                            + (forecast.seconds() >= settings.budget()
                                    ? "The budget may be too short for this plan. The run then leaves out what it has no time for.\n"
                                    : ""));
            return 0;
        }
        Summary summary;
        try (RunFolder folder = RunFolder.open(out, resume)) {
            TuneOptions.announce(console, machine, settings, "out", folder.path());
            try (TerminalProgress progress = console.progress(settings.budget());
                    Session session = new Session(machine, settings, folder, _ -> false, tune.seed, progress)) {
                summary = session.tune(folder, settings, Deployed.NOTHING).summary();
            }
            console.err()
                    .println("Done in " + Texts.decimal(machine.cluster().now(), 0) + " s and "
                            + Texts.count(summary.cost().launches(), "launch") + ". The report is "
                            + folder.path().resolve(RunFolder.REPORT) + "\n");
        }
        console.result(json, summary, SummaryText.of(summary, out));
        return 0;
    }

    private static String describe(Forecast forecast) {
        Map<String, String> plan = new LinkedHashMap<>();
        plan.put("measures", Texts.list(forecast.ranks()) + " ranks");
        plan.put(
                "checks predictions on", forecast.checked().isEmpty() ? "" : Texts.list(forecast.checked()) + " ranks");
        plan.put(
                "all inside jobs of",
                forecast.jobs().stream().map(String::valueOf).collect(Collectors.joining("; ")));
        plan.put("launches", "about " + forecast.launches());
        plan.put(
                "time",
                (forecast.secondsLow() == forecast.secondsHigh()
                                ? "about "
                                : Texts.decimal(forecast.secondsLow(), 0) + " to ")
                        + Texts.decimal(forecast.secondsHigh(), 0) + " s");
        plan.put("node-hours", Texts.decimal(forecast.nodeHours(), 3));
        return "The plan\n" + Table.of(plan);
    }

    /** Tells the user what the forecast of the time rests on. */
    private static String basis(Forecast forecast, OptionalDouble link, boolean hasPace) {
        String links = "";
        if (link.isPresent()) {
            links = "The links were measured at " + Texts.decimal(link.getAsDouble(), 1) + " Gbit/s.\n";
        } else if (forecast.secondsLow() != forecast.secondsHigh()) {
            links = "The range is for links from " + Texts.decimal(Forecast.FASTEST_LINK, 0) + " down to "
                    + Texts.decimal(Forecast.SLOWEST_LINK, 0)
                    + " Gbit/s. 'colltune doctor' on these hosts measures yours.\n";
        }
        return (hasPace
                        ? "The time goes by the last whole run on hosts like these.\n"
                        : "No run has finished its whole plan on hosts like these, so the time assumes "
                                + Texts.decimal(forecast.startSeconds(), 1)
                                + " s for a start, and that jobs on separate hosts do not disturb each other.\n")
                + links;
    }
}
