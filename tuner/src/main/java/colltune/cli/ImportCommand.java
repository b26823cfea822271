package colltune.cli;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.importer.Averages;
import colltune.importer.ImportOptions;
import colltune.importer.Row;
import colltune.launch.Secrets;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code colltune import}: prints benchmark logs and tables of times as the CSV that {@code fit} reads. So a site can
 * get rules from OSU or IMB results that it already has. The CSV goes to standard output, and remarks on the files go
 * to standard error. No MPI is needed.
 */
@Command(
        name = "import",
        header = "Turn OSU or IMB output, or a table of times, into CSV for fit.",
        description =
                "Prints the CSV. Ranks and algorithm come from a file itself, else from the options, else from its name.",
        footer =
                "%nExample:%n  colltune import --ranks 8 --pattern 'osu-*-{algorithm}.txt' osu-allreduce-*.txt > times.csv%n  colltune import --collective bcast --columns ranks=Procs,usec=Time table.csv > times.csv")
final class ImportCommand extends Subcommand {
    @Parameters(
            arity = "1..*",
            paramLabel = "FILE",
            description = "Output of OSU 5 to 7 or of IMB-MPI1; job logs too; tables of times.")
    List<Path> files = new ArrayList<>();

    @Option(
            names = "--ranks",
            paramLabel = "N",
            description = "How many ranks ran. In a file with several counts, the one to take.")
    int ranks;

    @Option(names = "--ppn", paramLabel = "N", description = "How many ranks ran on a host.")
    int ppn;

    @Option(
            names = {"--collective", "--collectives"},
            paramLabel = "NAME",
            description = "The collective of a table that names none. In a file with several, the one to take.")
    @Nullable
    Collective collective;

    @Option(names = "--size", paramLabel = "S", description = "The size of a table that has no column for it.")
    Values.@Nullable Size size;

    @Option(
            names = "--datatype",
            paramLabel = "TYPE",
            description = "Take only this datatype from files that have several.")
    @Nullable
    Datatype type;

    @Option(
            names = "--target",
            paramLabel = "VERSION",
            description = "The Open MPI that ran, which tells where han ignored a forced algorithm.")
    @Nullable
    Version version;

    @Mixin
    TableOptions tables = new TableOptions();

    @Override
    int run(Console console) throws IOException {
        List<Row> rows = TableOptions.read(
                        files,
                        new ImportOptions(
                                tables.origin(ranks, ppn),
                                Optional.ofNullable(collective),
                                size == null ? OptionalLong.empty() : OptionalLong.of(size.bytes()),
                                Optional.ofNullable(type),
                                tables.pattern(),
                                tables.columns(),
                                Optional.ofNullable(version),
                                false,
                                Secrets::parameter),
                        console)
                .rows();
        List<Collective> averaged = rows.stream()
                .filter(Averages::misleads)
                .map(row -> row.measurement().series().collective())
                .distinct()
                .toList();
        if (!averaged.isEmpty()) {
            console.err()
                    .println(Averages.advice(averaged)
                            + " fit makes no rules from these averages unless you give --trust-averages.");
        }
        console.out().print(Row.HEADER);
        rows.forEach(row -> console.out().print(row.csv()));
        return 0;
    }
}
