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

/** What names such as {@code bcast_binomial.csv} say beyond doubt, with no pattern. */
final class FileNames {
    /** Longer names first, so that reduce_scatter is not taken for two. */
    static final String COLLECTIVES = Stream.concat(
                    Collective.BLOCKING.stream().map(String::valueOf), Stream.of("broadcast"))
            .sorted(Comparator.comparingInt(String::length).reversed())
            .map(name -> name.replace("_", "[_-]"))
            .collect(Collectors.joining("|"));

    private static final Pattern COLLECTIVE = Pattern.compile("(?<![a-z])(?<!all[_-])(?:" + COLLECTIVES + ")(?![a-z])");

    private FileNames() {}

    /** The first collective in the file's name, or else the one that its folder is named after. */
    static Optional<Collective> collective(Path file) {
        Matcher found = COLLECTIVE.matcher(stem(file));
        return found.find()
                ? Collective.named(found.group())
                : Optional.ofNullable(file.toAbsolutePath().normalize().getParent())
                        .flatMap(folder -> Collective.named(stem(folder)));
    }

    /** The algorithm, if the name holds nothing else but the benchmark's. A bare number could be anything. */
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
