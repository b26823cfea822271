package colltune.algorithms;

import java.util.Arrays;
import java.util.Locale;

/** A promise about the jobs that a rule will steer. MPI itself requires neither. */
public enum Assumption {
    /** Every reduction operation commutes, as the built-in ones do. */
    COMMUTATIVE,
    /** All ranks of a call pass the same counts and datatypes, in ignored arguments too. */
    UNIFORM_CALLS;

    public static Assumption parse(String text) {
        return Arrays.stream(values())
                .filter(assumption ->
                        assumption.toString().equalsIgnoreCase(text.strip().replace('_', '-')))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "unknown assumption '" + text + "': use one of " + Arrays.toString(values())));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
