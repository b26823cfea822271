package colltune.importer;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.model.Failure;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;

/**
 * What the options of {@code import}, {@code compare} or {@code investigate} say about the benchmark logs and tables of
 * times to read. An option wins over a file's name, and fills in what the file's contents leave open.
 *
 * @param origin the rank count, layout and algorithm that the user gave
 * @param collective the collective of a table that names none; in other files, the only collective to take
 * @param bytes the size of a table that has no column for it
 * @param type the datatype to take from files that have several
 * @param pattern the {@code --pattern} by which the files' names say how the benchmarks were run
 * @param columns maps a column of colltune's CSV to the heading or number of a table's column, as in ranks=Procs
 * @param target the version of Open MPI that ran
 * @param orDefault true for {@code compare} and {@code investigate}, which fit no rules to the times. A file that names
 *     no algorithm is then taken to have run the default, and times of another MPI library are read too
 * @param shown takes an MCA parameter's name and value, and gives the value as it may be stored, with secrets hidden
 */
public record ImportOptions(
        Origin origin,
        Optional<Collective> collective,
        OptionalLong bytes,
        Optional<Datatype> type,
        Optional<NamePattern> pattern,
        Map<String, String> columns,
        Optional<Version> target,
        boolean orDefault,
        BinaryOperator<String> shown) {

    public ImportOptions with(Origin other) {
        return new ImportOptions(other, collective, bytes, type, pattern, columns, target, orDefault, shown);
    }

    public ImportOptions target(Optional<Version> version) {
        return new ImportOptions(origin, collective, bytes, type, pattern, columns, version, orDefault, shown);
    }

    /** Whether the file's name marks it as one of several repeats, by matching a pattern with a {@code {run}} field. */
    boolean namesARepeat(Path file) {
        NamePattern names = pattern.orElse(NamePattern.INCUMBENT);
        return names.toString().contains("{run}") && names.read(file).isPresent();
    }

    /** How the benchmark was run, by the options and, where they leave something open, by the file's name. */
    Origin about(Path file) {
        Optional<Origin> named = pattern.orElse(NamePattern.INCUMBENT).read(file);
        if (pattern.isPresent() && named.isEmpty()) {
            throw Failure.usage(file + " does not match --pattern " + pattern.get());
        }
        return origin.or(named.orElse(Origin.UNKNOWN));
    }

    /**
     * Guesses the algorithm of a file whose contents name none, from the file's name. If the name does not tell either,
     * the result is "default" with {@link #orDefault}, and otherwise an empty string.
     */
    String guessAlgorithm(Path file, Collective collective, Consumer<String> notes) {
        Optional<String> named = FileNames.algorithm(file, collective);
        named.ifPresent(name -> notes.accept("taken as " + name + ", by its name"));
        return named.orElse(orDefault ? "default" : "");
    }

    /** Fails unless both the rank count and the algorithm are known. One message asks for all that is missing. */
    void require(Path file, boolean knowsRanks, boolean knowsAlgorithm) {
        if (!knowsRanks || !knowsAlgorithm) {
            throw Failure.usage(file + " does not say "
                    + (knowsRanks ? "" : "how many ranks ran") + (knowsRanks || knowsAlgorithm ? "" : " or ")
                    + (knowsAlgorithm ? "" : "which algorithm ran") + ". Give "
                    + (knowsRanks ? "" : "--ranks") + (knowsRanks || knowsAlgorithm ? "" : " and ")
                    + (knowsAlgorithm ? "" : "--algorithm ('default' if none was forced)")
                    + ", or a --pattern for its name");
        }
    }
}
