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
 * What the user says about the files. It beats a file's name, and fills in what the file itself leaves open.
 *
 * @param collective that of a table that names none; from other files, the one to take
 * @param bytes the size of a table that has no column for it
 * @param type the datatype to take from files that have several
 * @param columns the header or number of a table's column, by our name for it
 * @param target the Open MPI that ran
 * @param orDefault whether the times are only looked at, and not fitted. A file that names no algorithm is then taken to be of the default, and one of another MPI is read too
 * @param shown an MCA parameter's value as it may be stored, from its name and value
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

    /** Whether a file's name says that it is one of several runs of the same thing. */
    boolean namesARepeat(Path file) {
        NamePattern names = pattern.orElse(NamePattern.INCUMBENT);
        return names.toString().contains("{run}") && names.read(file).isPresent();
    }

    /** What the options and the file's name say together. */
    Origin about(Path file) {
        Optional<Origin> named = pattern.orElse(NamePattern.INCUMBENT).read(file);
        if (pattern.isPresent() && named.isEmpty()) {
            throw Failure.usage(file + " does not match --pattern " + pattern.get());
        }
        return origin.or(named.orElse(Origin.UNKNOWN));
    }

    /** For a file that says nothing of its algorithm. Empty if its name does not tell either. */
    String guessAlgorithm(Path file, Collective collective, Consumer<String> notes) {
        Optional<String> named = FileNames.algorithm(file, collective);
        named.ifPresent(name -> notes.accept("taken as " + name + ", by its name"));
        return named.orElse(orDefault ? "default" : "");
    }

    /** Asks for all that is missing at once. */
    void require(Path file, boolean ranks, boolean algorithm) {
        if (!ranks || !algorithm) {
            throw Failure.usage(file + " does not say "
                    + (ranks ? "" : "how many ranks ran") + (ranks || algorithm ? "" : " or ")
                    + (algorithm ? "" : "which algorithm ran") + ". Give "
                    + (ranks ? "" : "--ranks") + (ranks || algorithm ? "" : " and ")
                    + (algorithm ? "" : "--algorithm ('default' if none was forced)")
                    + ", or a --pattern for its name");
        }
    }
}
