package colltune.cli;

import colltune.algorithms.Datatype;
import colltune.diagnose.Investigation;
import colltune.model.Series;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.report.SpikePage;
import colltune.report.SpikeText;
import colltune.report.TerminalProgress;
import colltune.store.Disk;
import colltune.store.Json;
import colltune.store.RunFolder;
import colltune.store.Spike;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "investigate",
        header = "Reproduce a spike, name its cause and measure the fix.",
        description =
                "Runs in your own MCA environment, so give it the job's options. Prints a text to paste into the ticket.",
        footer = "%nExample:%n  colltune investigate --ranks 96 --size 8M")
final class InvestigateCommand extends Subcommand {
    private static final String TICKET = "ticket.txt";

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
        // Results are checked by summing, which takes ints at least.
        Datatype type = options.type == null ? Datatype.INT : Values.measurable(options.type);
        long bytes = options.bytes() == 0 ? 0 : Math.max(1, options.bytes() / type.bytes()) * type.bytes();
        Machine machine = mpi.machine(console);
        Series series = new Series(options.collective, options.shape(machine));
        double seconds = TuneOptions.seconds(budget, machine);
        Spike spike;
        try (RunFolder folder = RunFolder.open(out, false, TICKET, Spike.FILE)) {
            try (TerminalProgress progress = console.progress(seconds)) {
                spike = new Investigation(machine, series, bytes, type, seconds, progress)
                        .run(known -> Disk.write(
                                folder.path(),
                                Map.of(
                                        TICKET,
                                        SpikeText.of(known),
                                        RunFolder.REPORT,
                                        SpikePage.html(known),
                                        Spike.FILE,
                                        Json.pretty(known))));
            }
            console.err()
                    .println("Done in " + Texts.decimal(machine.cluster().now(), 0)
                            + " s. The report and ticket.txt are in " + folder.path() + "\n");
        }
        console.result(json, spike, SpikeText.of(spike));
        return 0;
    }
}
