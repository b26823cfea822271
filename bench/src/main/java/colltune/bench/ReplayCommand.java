package colltune.bench;

import colltune.algorithms.Version;
import colltune.execute.Executor;
import colltune.model.Failure;
import colltune.model.Texts;
import colltune.report.SummaryText;
import colltune.report.TerminalProgress;
import colltune.simulation.Replay;
import colltune.store.Summary;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The benchmark {@code bench/run replay}, which shows what {@code tune} would find on a cluster of which only a table
 * of times is at hand. A simulated cluster answers each timing from the table, with noise added, so no MPI runs. The
 * command prints the run's summary and writes a run folder, whose rules are for study and not for deployment.
 */
@Command(
        name = ReplayCommand.NAME,
        mixinStandardHelpOptions = true,
        description =
                "Runs all of tune on the simulator, with a real cluster's times and 10%% noise, and writes a run folder.")
final class ReplayCommand implements Callable<Integer> {
    static final String NAME = "replay";

    @Parameters(
            paramLabel = "TABLE.csv",
            description = "Times in colltune's CSV format, with one layout for each rank count.")
    Path table = Path.of("");

    @Option(names = "--ranks", split = ",", paramLabel = "N", required = true, description = "The rank counts to tune.")
    List<Integer> ranks = new ArrayList<>();

    @Option(names = "--out", paramLabel = "DIR", required = true, description = "The run folder.")
    Path out = Path.of("");

    @Option(names = "--seed", paramLabel = "N", description = "Of the noise and of the run. Default: 1.")
    long seed = 1;

    @Option(
            names = "--target",
            paramLabel = "VERSION",
            description = "The Open MPI that gave the times. Default: 4.1.5.")
    String target = "4.1.5";

    @Override
    public Integer call() {
        try {
            Replay replay = new Replay(table, version(), seed);
            Summary summary;
            PrintWriter err = new PrintWriter(System.err, true, StandardCharsets.UTF_8);
            try (TerminalProgress progress =
                    new TerminalProgress(err, false, System.nanoTime(), Executor.NO_DEADLINE)) {
                summary = replay.into(out, ranks, progress);
            }
            System.out.print(replay.label() + Texts.count(summary.cost().launches(), "launch") + " and "
                    + Texts.decimal(summary.cost().seconds(), 0) + " simulated seconds\n"
                    + SummaryText.of(summary, out));
            return 0;
        } catch (Failure e) {
            System.err.println(NAME + ": " + e.getMessage());
            return e.exitCode();
        } catch (IOException e) {
            System.err.println(NAME + ": " + Failure.describe(e));
            return Failure.USAGE;
        }
    }

    private Version version() {
        try {
            return Version.parse(target);
        } catch (IllegalArgumentException e) {
            throw Failure.usage("--target: " + e.getMessage());
        }
    }
}
