package colltune.model;

import colltune.algorithms.Mca;
import java.util.Map;

/**
 * The MCA variables that a job runs under, as the {@link Router} reads them to tell which algorithm a call gets. For
 * {@code explain} they are the values of an installation, each with its source. For tuning they are a plain map of what
 * a set of rules and the installation set; see {@link #of}.
 */
public interface McaValues {
    /** The {@link #source} of a variable that nothing has set. */
    String UNSET = "default";

    /** Returns a variable's value, or an empty string if there is no such variable. */
    String value(String name);

    /** Where the value comes from, in ompi_info's words. */
    String source(String name);

    default boolean isSet(String name) {
        return !source(name).equals(UNSET);
    }

    default int number(String name, int absent) {
        String value = value(name);
        return !value.isEmpty() && value.matches("-?\\d{1,9}") ? Integer.parseInt(value) : absent;
    }

    /** Whether a component may be used. */
    default boolean enables(String framework, String component) {
        return Mca.selects(value(framework), component);
    }

    /** Returns values in which just the given variables are set. */
    static McaValues of(Map<String, String> values) {
        return new McaValues() {
            @Override
            public String value(String name) {
                return values.getOrDefault(name, "");
            }

            @Override
            public String source(String name) {
                return values.containsKey(name) ? "set" : UNSET;
            }
        };
    }
}
