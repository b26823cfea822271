package colltune.importer;

import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import java.util.Locale;
import java.util.Optional;

/**
 * Recognises the names that people give to algorithms and collectives in their tables and file names, such as "alg3"
 * for algorithm 3 or "baseline" for the default. {@code import}, {@code compare} and {@code investigate} need them to
 * read a table of times or a benchmark log that colltune did not write.
 */
final class AlgorithmNames {
    private AlgorithmNames() {}

    /**
     * Turns a common spelling into one that {@link Catalog#parse} takes: "auto" becomes "default", and "alg_3" and
     * "3.0" become "3". Any other text is only stripped and put into lower case.
     */
    static String plain(String text) {
        return text.strip()
                .toLowerCase(Locale.ROOT)
                .replaceFirst("^(tuned|auto|automatic|baseline|built-?in|def|fixed)$", "default")
                .replaceFirst("^alg(?:o|orithm)?[ _=-]?(\\d+)$", "$1")
                .replaceFirst("^(\\d+)[.,]0+$", "$1");
    }

    /** The collective that a cell names, either directly or by its benchmark, as in "osu_bcast". */
    static Optional<Collective> collective(String text) {
        return Collective.named(text.replaceFirst("(?i)^(osu|imb)[_ -]", ""));
    }

    /** Whether the text names an algorithm of any blocking collective. "default" does not count. */
    static boolean isForcible(String text) {
        return Collective.BLOCKING.stream()
                .flatMap(collective -> find(collective, text).stream())
                .anyMatch(name -> !name.equals("default"));
    }

    /** The catalog's name for the algorithm that the text spells. Empty if the collective has no such algorithm. */
    static Optional<String> find(Collective collective, String text) {
        try {
            return Optional.of(Catalog.label(collective, Catalog.parse(collective, plain(text))));
        } catch (IllegalArgumentException _) {
            return Optional.empty();
        }
    }
}
