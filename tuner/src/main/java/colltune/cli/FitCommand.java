package colltune.cli;

import colltune.algorithms.Assumption;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.report.SummaryText;
import colltune.store.RunFolder;
import colltune.store.Summary;
import colltune.tune.FitInput;
import colltune.tune.Refit;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code colltune fit}: fits rules to times that were measured earlier, through {@link Refit}. The times come from run
 * folders, or from CSV files such as {@code import} prints. The command writes a run folder with sets, as {@code tune}
 * does. It starts no ranks, so the run is marked as not verified, and the summary advises {@code check --live} before
 * the rules are deployed.
 */
@Command(
        name = "fit",
        header = "Fit rules to run folders or CSV files, with no MPI.",
        description = "Writes a run folder that is marked as not verified. The input needs times for the default.",
        footer = "%nExample:%n  colltune fit times.csv --target 4.1.6 --out fitted")
final class FitCommand extends Subcommand {
    @Parameters(
            arity = "1..*",
            paramLabel = "INPUT",
            description = "Run folders, and CSV files with the columns collective,ranks,bytes,algorithm,usec.")
    List<Path> inputs = new ArrayList<>();

    @Option(names = "--out", required = true, paramLabel = "DIR", description = "The run folder to write.")
    Path out = Path.of("");

    @Option(
            names = "--datatype",
            paramLabel = "TYPE",
            description = "The datatype of rows that name none. Default: int.")
    Datatype type = Datatype.INT;

    @Option(
            names = "--assume",
            split = ",",
            paramLabel = "uniform-calls",
            hideParamSyntax = true,
            description = "Also write rules that need all ranks of a call to pass the same counts and datatypes.")
    List<Assumption> assumed = new ArrayList<>();

    @Option(
            names = "--mpi",
            paramLabel = "PREFIX",
            description = "Take the version from this Open MPI. Default: that of a run folder, or the one on PATH.")
    String prefix = "";

    @Option(
            names = "--mca-set",
            paramLabel = "TEXT",
            description = "Take only the rows with this text in the column mca_set; '' for those with none.")
    @Nullable
    String mcaSet;

    @Option(
            names = "--trust-averages",
            description =
                    "Also fit bcast, reduce, gather, scatter, scan and exscan to times that are averages over ranks. Such rules can slow the slowest rank down.")
    boolean trustAverages;

    @Option(names = "--json", description = "Print the summary as JSON.")
    boolean json;

    @Mixin
    Target target = new Target();

    @Override
    int run(Console console) throws IOException {
        Optional<Version> measured =
                prefix.isEmpty() && target.given().isEmpty() ? Refit.version(inputs) : Optional.empty();
        Version version = measured.orElseGet(() -> target.or(prefix, console));
        try (RunFolder folder = RunFolder.open(out, false)) {
            Summary summary = Refit.run(
                    new FitInput.Selection(Values.distinct(inputs), Optional.ofNullable(mcaSet), type, trustAverages),
                    version,
                    Values.forTopLevel(assumed),
                    folder);
            console.result(json, summary, SummaryText.of(summary, out));
        }
        return 0;
    }
}
