package colltune.cli;

import picocli.CommandLine.Command;
import colltune.store.Disk;
import java.io.IOException;
import colltune.diagnose.Investigation;
import colltune.store.Json;
import colltune.diagnose.Machine;
import java.util.Map;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import java.nio.file.Path;
import colltune.store.RunFolder;
import colltune.measure.Runner;
import colltune.measure.Series;
import colltune.store.Spike;
import colltune.report.SpikePage;
import colltune.report.SpikeText;
import colltune.report.TerminalProgress;
import colltune.measure.Texts;
@Command(name = "investigate", header = "Reproduce a spike, name its cause and measure the fix.",
        description = "Runs in your own MCA environment, so give it the job's options. Prints a text to paste into the ticket.",
        footer = "%nExample:%n  colltune investigate --ranks 96 --size 8M")
final class InvestigateCommand extends Subcommand {
    @Mixin
    CallOptions options = new CallOptions();

    @Option(names = "--out", paramLabel = "DIR", order = 6, description = "The folder for the report and the ticket text. Default: colltune-DATE-TIME.")
    Path out = Values.newFolder();

    @Option(names = "--json", order = 7, description = "Print the result as JSON.")
    boolean json;

    @Mixin
    MpiOptions mpi = new MpiOptions();

    @Override
    int run(Console console) throws IOException {
        long bytes = options.bytes();
        Machine machine = mpi.machine(console);
        Series series = new Series(options.collective, options.shape(machine));
        Spike spike;
        try (RunFolder folder = RunFolder.open(out, false)) {
            try (TerminalProgress progress = console.progress(Runner.NO_DEADLINE)) {
                spike = new Investigation(machine, series, bytes, Values.measurable(options.type), progress).run();
            }
            Disk.write(folder.path(), Map.of("ticket.txt", SpikeText.of(spike), RunFolder.REPORT, SpikePage.html(spike), Spike.FILE, Json.pretty(spike)));
            console.err().println("Done in " + Texts.decimal(machine.cluster().now(), 0) + " s. The report and ticket.txt are in " + folder.path() + "\n");
        }
        console.result(json, spike, SpikeText.of(spike));
        return 0;
    }
}
