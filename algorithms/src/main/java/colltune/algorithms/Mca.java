package colltune.algorithms;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Names of the MCA variables that steer collectives, and helpers that read their values as Open MPI does.
 *
 * <p>The same names serve to write a set's parameters, to set up colltune's launches, and to read the settings of a
 * user's job or installation.
 */
public final class Mca {
    public static final String USE_RULES = "coll_tuned_use_dynamic_rules";
    public static final String RULES_FILE = "coll_tuned_dynamic_rules_filename";
    public static final String USE_HAN_RULES = "coll_han_use_dynamic_file_rules";
    public static final String HAN_RULES_FILE = "coll_han_dynamic_rules_filename";
    public static final String TUNED_VERBOSE = "coll_tuned_verbose";
    public static final String HAN_VERBOSE = "coll_han_verbose";
    public static final String ENVIRONMENT_PREFIX = "OMPI_MCA_";

    /** The built-in priority of coll/tuned. */
    public static final int TUNED_PRIORITY = 30;

    /**
     * The priority that makes a component take the calls, when colltune tries it in place of tuned and han. It is above
     * their priorities, but below coll/self's 75: on one rank, coll/basic's exscan crashes.
     */
    public static final String RAISED_PRIORITY = "70";

    /**
     * The components, each at the index that is han's number for it from 5.0 on. In 4.1 the numbers are the same from
     * self to tuned.
     */
    public static final List<String> HAN_COMPONENTS = List.of("self", "basic", "libnbc", "tuned", "sm", "adapt", "han");

    /** coll/tuned in han's numbering of components. */
    public static final int HAN_TO_TUNED = 3;

    private Mca() {}

    /** Returns the variable that forces an algorithm, such as {@code coll_tuned_allreduce_algorithm}. */
    public static String forcedAlgorithm(Collective collective) {
        return (collective.isBlocking() ? "coll_tuned_" : "coll_libnbc_") + collective + "_algorithm";
    }

    /** Returns the variable that names the component to which han passes this collective, at every size. */
    public static String hanModule(Collective collective) {
        return "coll_han_" + collective + "_dynamic_global_communicator_module";
    }

    /**
     * Returns the variable that names han's algorithm for this collective. Once the variable is set, even to "default",
     * han ignores the algorithms in its rules file.
     */
    public static String hanAlgorithm(Collective collective) {
        return "coll_han_use_" + collective + "_algorithm";
    }

    /** Whether Open MPI reads a boolean variable with this text as true. */
    public static boolean isTrue(String value) {
        String text = value.strip().toLowerCase(Locale.ROOT);
        return Set.of("true", "t", "yes", "y", "enabled").contains(text) || text.matches("-?0*[1-9]\\d*");
    }

    /** Whether a selection such as {@code self,tcp} or {@code ^openib} lets a component in. */
    public static boolean selects(String selection, String component) {
        boolean listed = listed(selection).contains(canonical(component));
        return selection.isBlank() || listed != selection.strip().startsWith("^");
    }

    /** The components that a selection names. */
    public static List<String> listed(String selection) {
        return Arrays.stream(selection.replace("^", "").split(",", -1))
                .map(name -> canonical(name.strip()))
                .filter(name -> !name.isEmpty())
                .toList();
    }

    /** 5.0 calls the shared-memory btl sm; both versions accept vader. */
    private static String canonical(String component) {
        return component.equals("sm") ? "vader" : component;
    }
}
