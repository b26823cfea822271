package colltune.cli;

import colltune.algorithms.Parameter;
import colltune.compare.FileCurves;
import colltune.importer.BenchmarkImport;
import colltune.importer.ImportOptions;
import colltune.importer.NamePattern;
import colltune.importer.Origin;
import colltune.model.Failure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Option;

/**
 * The options that say how to read benchmark logs and tables of times, for {@code import}, and for {@code compare} and
 * {@code investigate} when they are given files. The options supply what such files often leave open: the algorithm
 * that was forced, what a file's name means, and what each column holds.
 */
final class TableOptions {
    @Option(
            names = "--algorithm",
            paramLabel = "NAME",
            order = 20,
            description = "For files that do not say it: the forced algorithm, by name or number, or 'default'.")
    String algorithm = "";

    @Option(
            names = "--segsize",
            paramLabel = "SIZE",
            order = 21,
            description = "The segment size that it was forced with.")
    Values.Size segsize = new Values.Size(0);

    @Option(
            names = "--pattern",
            paramLabel = "PATTERN",
            order = 22,
            description =
                    "The form of the files' names, with {algorithm}, {ranks}, {ppn}, {segsize}, {fanout}, {collective}, {run} and *."
                            + " Default: {algorithm}_{ranks}ranks_run{run}.out, as ompi-collectives-tuning names them.")
    String pattern = "";

    @Option(
            names = "--columns",
            paramLabel = "KEY=COLUMN,...",
            order = 23,
            description =
                    "For a table whose header is not clear, such as ranks=Procs,usec=Time. Keys: ranks, bytes, algorithm,"
                            + " collective, ppn, nodes, mca_set, ignore; usec, msec, sec or nsec. A column is a name or a number. Repeats are usec=2-5.")
    List<String> columns = new ArrayList<>();

    boolean anyGiven() {
        return !(algorithm + pattern).isEmpty() || segsize.bytes() > 0 || !columns.isEmpty();
    }

    Origin origin(int ranks, int ppn) {
        if (ranks < 0 || ppn < 0 || segsize.bytes() > Integer.MAX_VALUE) {
            throw Failure.usage("--ranks and --ppn cannot be negative, and --segsize must be below 2 GiB");
        }
        return new Origin(ranks, ppn, algorithm, Map.of(Parameter.SEGSIZE, (int) segsize.bytes()));
    }

    Optional<NamePattern> pattern() {
        return Optional.of(pattern).filter(text -> !text.isEmpty()).map(NamePattern::new);
    }

    /**
     * Parses --columns, such as ranks=Procs,usec=Time. A heading may hold a comma, so a comma separates entries only if
     * a key and "=" follow it. Only the key ignore may come twice, and its columns are then joined with "+".
     */
    Map<String, String> columns() {
        Map<String, String> named = new LinkedHashMap<>();
        for (String entry :
                columns.isEmpty() ? new String[0] : String.join(",", columns).split(",(?= ?\\w+=)", -1)) {
            String[] parts = entry.split("=", 2);
            String key = parts[0].strip().toLowerCase(Locale.ROOT);
            if (parts.length < 2 || parts[1].isBlank() || (named.containsKey(key) && !key.equals("ignore"))) {
                throw Failure.usage(
                        "--columns takes each KEY=COLUMN once, such as ranks=Procs,usec=Time, and not '" + entry + "'");
            }
            named.merge(key, parts[1].strip(), (earlier, next) -> earlier + "+" + next);
        }
        return named;
    }

    /**
     * Reads the files for {@code import} or {@code investigate}. Files with equal settings but clearly different times
     * are kept apart, and the user is told.
     */
    static FileCurves.Sorted read(List<Path> files, ImportOptions options, Console console) throws IOException {
        BenchmarkImport importer = new BenchmarkImport(console.err()::println);
        for (Path file : Values.distinct(files)) {
            importer.add(file, options);
        }
        FileCurves.Sorted sorted = FileCurves.keepUnlikeApart(importer.rows(), importer::source);
        sorted.unlike().forEach(console.err()::println);
        return sorted;
    }
}
