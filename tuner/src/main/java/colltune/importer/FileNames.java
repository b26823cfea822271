package colltune.importer;

import colltune.algorithms.Collective;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads the collective and the algorithm from a file name such as {@code bcast_binomial.csv}, where the name leaves no
 * doubt. This is the last resort of {@code import}, {@code compare} and {@code investigate}, when neither the file's
 * contents nor the options tell. Unlike {@link NamePattern}, it needs no pattern from the user.
 */
final class FileNames {
    /**
     * A regular expression for the names of collectives. Longer names come first, so that reduce_scatter is not read as
     * reduce and scatter.
     */
    static final String COLLECTIVES = Stream.concat(
                    Collective.BLOCKING.stream().map(String::valueOf), Stream.of("broadcast"))
            .sorted(Comparator.comparingInt(String::length).reversed())
            .map(name -> name.replace("_", "[_-]"))
            .collect(Collectors.joining("|"));

    /** A collective's name as a whole word. The "reduce" in "all_reduce" does not count. */
    private static final Pattern COLLECTIVE = Pattern.compile("(?<![a-z])(?<!all[_-])(?:" + COLLECTIVES + ")(?![a-z])");

    private FileNames() {}

    /** The first collective in the file's name, or else the collective that the file's folder is named after. */
    static Optional<Collective> collective(Path file) {
        Matcher found = COLLECTIVE.matcher(stem(file));
        return found.find()
                ? Collective.named(found.group())
                : Optional.ofNullable(file.toAbsolutePath().normalize().getParent())
                        .flatMap(folder -> Collective.named(stem(folder)));
    }

    /**
     * The algorithm that the file's name gives, if the name holds nothing else but the collective and a prefix such as
     * "osu". A bare number, as in {@code bcast_4.csv}, could mean anything and is not taken as an algorithm.
     */
    static Optional<String> algorithm(Path file, Collective collective) {
        String rest = COLLECTIVE
                .matcher(stem(file))
                .replaceFirst("")
                .replaceFirst("^(osu|imb|mpi)?[_.-]*", "")
                .replaceFirst("[_.-]+$", "");
        return rest.matches("\\d*") ? Optional.empty() : AlgorithmNames.find(collective, rest);
    }

    private static String stem(Path file) {
        return String.valueOf(file.getFileName()).toLowerCase(Locale.ROOT).replaceFirst("\\.\\w+$", "");
    }
}
