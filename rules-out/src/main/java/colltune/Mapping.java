package colltune;

import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * How the ranks of a job are numbered over its hosts. An algorithm that suits one mapping can take twice as long in the
 * other.
 *
 * <p>A run notes the mapping of its launches and stores it with its sets. The scripts and the guard then keep a set
 * that was tuned for exactly one layout from jobs that use the other mapping.
 */
public enum Mapping {
    /** Each host has consecutive ranks, as with {@code --map-by core}. This is the default of both mpirun and srun. */
    BLOCK,
    /** Consecutive ranks lie on different hosts, as with {@code --map-by node}. */
    CYCLIC;

    /** The key under which the facts of an installation, sets.json and guard.conf store the mapping. */
    public static final String KEY = "mapping";

    /** The mapping under {@link #KEY} in the stored facts of an installation or in guard.conf, or empty if none is. */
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
