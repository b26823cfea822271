package colltune.cli;

import colltune.algorithms.Datatype;
import colltune.importer.BenchmarkImport;
import colltune.importer.NamePattern;
import colltune.importer.Origin;
import colltune.importer.Row;
import colltune.model.Failure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "import",
        header = "Turn OSU or IMB output into CSV for fit.",
        description =
                "Prints the CSV. Ranks and algorithm come from a file itself, else from the options, else from its name.",
        footer =
                "%nExample:%n  colltune import --ranks 8 --pattern 'osu-*-{algorithm}.txt' osu-allreduce-*.txt > times.csv")
final class ImportCommand extends Subcommand {
    @Parameters(arity = "1..*", paramLabel = "FILE", description = "Output of OSU 5 to 7 or of IMB-MPI1; job logs too.")
    List<Path> files = new ArrayList<>();

    @Option(
            names = "--ranks",
            paramLabel = "N",
            description = "How many ranks ran. In a file with several counts, the one to take.")
    int ranks;

    @Option(names = "--ppn", paramLabel = "N", description = "How many ranks ran on a host.")
    int ppn;

    @Option(
            names = "--algorithm",
            paramLabel = "NAME",
            description = "The forced algorithm, by name or number, or 'default'.")
    String algorithm = "";

    @Option(names = "--segsize", paramLabel = "SIZE", description = "The segment size that it was forced with.")
    Values.Size segsize = new Values.Size(0);

    @Option(
            names = "--pattern",
            paramLabel = "PATTERN",
            description =
                    "The form of the files' names, with {algorithm}, {ranks}, {ppn}, {segsize}, {fanout}, {collective}, {run} and *."
                            + " Default: {algorithm}_{ranks}ranks_run{run}.out, as ompi-collectives-tuning names them.")
    String pattern = "";

    @Option(
            names = "--datatype",
            paramLabel = "TYPE",
            description = "Take only this datatype from files that have several.")
    @Nullable
    Datatype type;

    @Override
    int run(Console console) throws IOException {
        if (ranks < 0 || ppn < 0 || segsize.bytes() > Integer.MAX_VALUE) {
            throw Failure.usage("--ranks and --ppn cannot be negative, and --segsize must be below 2 GiB");
        }
        BenchmarkImport importer = new BenchmarkImport(
                new Origin(ranks, ppn, algorithm, (int) segsize.bytes(), 0),
                Optional.of(pattern).filter(text -> !text.isEmpty()).map(NamePattern::new),
                Optional.ofNullable(type),
                console.err()::println);
        for (Path file : Values.distinct(files)) {
            importer.add(file);
        }
        List<Row> rows = importer.rows();
        console.out().print(Row.HEADER);
        rows.forEach(row -> console.out().print(row.csv()));
        return 0;
    }
}
