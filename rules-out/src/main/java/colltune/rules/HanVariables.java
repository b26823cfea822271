package colltune.rules;

import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import colltune.rules.HanRules.Level;
import colltune.rules.HanRules.Section;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The variables that steer coll/han, and how it reads their values. */
public final class HanVariables {
    public static final String REPRODUCIBLE = "coll_han_reproducible";

    private HanVariables() {}

    /** Makes {@code simple} the default algorithm. Deprecated from 5.0. */
    public static String simple(Collective collective) {
        return "coll_han_use_simple_" + collective;
    }

    /** Numbers the component that runs a call for which the rules file has no rule. */
    public static String component(Section section) {
        return "coll_han_" + section.collective() + "_dynamic_" + section.level() + "_module";
    }

    /** Picks the communicator for an algorithm's step at an inner level, if the step ignores the rules file. */
    public static String module(Collective collective, Level level) {
        return "coll_han_" + collective + (level == Level.INTRA_NODE ? "_low" : "_up") + "_module";
    }

    /** What a value of {@link Mca#hanAlgorithm} names; the empty string for the default. */
    public static Optional<String> readAlgorithm(Version version, Collective collective, String value) {
        return HanNames.algorithm(
                HanNames.algorithms(version, collective), value.strip().toLowerCase(Locale.ROOT));
    }

    /** What a value of {@link #component} names. */
    public static Optional<String> readComponent(Version version, String value) {
        return value.strip().matches("\\d{1,9}")
                ? at(HanNames.components(version), Integer.parseInt(value.strip()))
                : Optional.empty();
    }

    /** The components that the communicators of {@link #module} prefer, by number. */
    public static List<String> modules(Version version, Level level) {
        return level != Level.INTRA_NODE
                ? List.of("libnbc", "adapt")
                : version.atLeast(6, 0) ? List.of("tuned", "sm", "xhc") : List.of("tuned", "sm");
    }

    /**
     * What a value of {@link #module} selects; nothing if it points outside han's communicators. From 5.0 a name counts
     * as its number among all components, which is why ompi_info shows the default, 0, as {@code self}.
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
