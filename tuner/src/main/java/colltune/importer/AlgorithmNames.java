package colltune.importer;

import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import java.util.Locale;
import java.util.Optional;

/** What people call algorithms in their tables, beyond Open MPI's own names. */
final class AlgorithmNames {
    private AlgorithmNames() {}

    /** The text as {@link Catalog#parse} takes it, if it is one of the usual other spellings. */
    static String plain(String text) {
        return text.strip()
                .toLowerCase(Locale.ROOT)
                .replaceFirst("^(tuned|auto|automatic|baseline|built-?in|def|fixed)$", "default")
                .replaceFirst("^alg(?:o|orithm)?[ _=-]?(\\d+)$", "$1")
                .replaceFirst("^(\\d+)[.,]0+$", "$1");
    }

    /** The collective that a cell names, also as a benchmark's name. */
    static Optional<Collective> collective(String text) {
        return Collective.named(text.replaceFirst("(?i)^(osu|imb)[_ -]", ""));
    }

    /** Whether some collective has an algorithm of this name, other than the default. */
    static boolean isForcible(String text) {
        return Collective.BLOCKING.stream()
                .flatMap(collective -> find(collective, text).stream())
                .anyMatch(name -> !name.equals("default"));
    }

    /** The algorithm's own name, if the collective has it. */
    static Optional<String> find(Collective collective, String text) {
        try {
            return Optional.of(Catalog.label(collective, Catalog.parse(collective, plain(text))));
        } catch (IllegalArgumentException _) {
            return Optional.empty();
        }
    }
}
