package colltune.rules;

import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import colltune.rules.HanRules.Level;
import colltune.rules.HanRules.Section;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * The names of the MCA variables that steer coll/han, and how han reads their values. The check of a job's settings
 * uses them to find invalid values. The model of han's choice, for {@code explain} and tuning, uses them to tell which
 * algorithm and components a call gets.
 */
public final class HanVariables {
    public static final String REPRODUCIBLE = "coll_han_reproducible";

    private HanVariables() {}

    /** The variable that makes {@code simple} a collective's default algorithm. It is deprecated from Open MPI 5.0. */
    public static String simple(Collective collective) {
        return "coll_han_use_simple_" + collective;
    }

    /** The variable that selects, by number, the component for the calls that han's rules file has no rule for. */
    public static String component(Section section) {
        return "coll_han_" + section.collective() + "_dynamic_" + section.level() + "_module";
    }

    /**
     * The variable that selects the communicator for a step within a host ("low") or among the leaders ("up"). It
     * applies to the steps that ignore the rules file.
     */
    public static String module(Collective collective, Level level) {
        return "coll_han_" + collective + (level == Level.INTRA_NODE ? "_low" : "_up") + "_module";
    }

    /**
     * The algorithm that a value of {@code Mca.hanAlgorithm} names. Returns the empty string for the default, and an
     * empty result if han has no such algorithm.
     */
    public static Optional<String> readAlgorithm(Version version, Collective collective, String value) {
        return HanNames.algorithm(
                HanNames.algorithms(version, collective), value.strip().toLowerCase(Locale.ROOT));
    }

    /** The component that a value of the {@link #component} variable names, or empty if the value is invalid. */
    public static Optional<String> readComponent(Version version, String value) {
        return value.strip().matches("\\d{1,9}")
                ? at(HanNames.components(version), Integer.parseInt(value.strip()))
                : Optional.empty();
    }

    /**
     * The components that the {@link #module} variable selects among, by number. han keeps a communicator for each, on
     * which that component is preferred.
     */
    public static List<String> modules(Version version, Level level) {
        return level != Level.INTRA_NODE
                ? List.of("libnbc", "adapt")
                : version.atLeast(6, 0) ? List.of("tuned", "sm", "xhc") : List.of("tuned", "sm");
    }

    /**
     * The component that a value of the {@link #module} variable selects, or empty if the value points outside han's
     * list of communicators. From Open MPI 5.0 a name counts as its number among all components, which is why ompi_info
     * shows the default, 0, as {@code self}.
     */
    public static Optional<String> readModule(Version version, Level level, String value) {
        String text = value.strip();
        int number = text.matches("-?\\d{1,9}")
                ? Integer.parseInt(text)
                : version.atLeast(5, 0) ? HanNames.components(version).indexOf(text) : 0;
        return at(modules(version, level), Math.max(0, number));
    }

    private static Optional<String> at(List<String> names, int index) {
        return index < names.size() ? Optional.of(names.get(index)) : Optional.empty();
    }
}
