package colltune;

import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** How the ranks of a job are numbered over its hosts. An algorithm that suits one mapping can take twice as long in the other. */
public enum Mapping {
    /** The ranks of a host are neighbours, as with {@code --map-by core}. Both launchers do this unless they are told otherwise. */
    BLOCK,
    /** They are not, as with {@code --map-by node}. */
    CYCLIC;

    /** Its name among the facts of an installation. */
    public static final String KEY = "mapping";

    /** That which the facts of an installation name, if they name one. */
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
