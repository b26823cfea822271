package colltune;

import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * How the ranks of a job are numbered over its hosts. An algorithm that suits one mapping can take twice as long in the
 * other.
 */
public enum Mapping {
    /** Each host has consecutive ranks, as with {@code --map-by core}. This is the default of both mpirun and srun. */
    BLOCK,
    /** Consecutive ranks lie on different hosts, as with {@code --map-by node}. */
    CYCLIC;

    /** The key under which the facts of an installation, sets.json and guard.conf store the mapping. */
    public static final String KEY = "mapping";

    /** The mapping that the facts of an installation hold under {@link #KEY}, or empty if they hold none. */
    public static Optional<Mapping> in(Map<String, String> installation) {
        return Arrays.stream(values())
                .filter(each -> each.toString().equals(installation.get(KEY)))
                .findFirst();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
