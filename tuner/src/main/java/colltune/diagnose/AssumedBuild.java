package colltune.diagnose;

import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.launch.Installation;
import colltune.rules.Components;
import colltune.rules.McaSettings;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Describes an Open MPI that cannot be examined, and of which only the version and some settings are known. It lets a
 * call be explained without the installation: for {@code explain --target}, and for the benchmark files that
 * {@code investigate} and {@code compare} read.
 */
public final class AssumedBuild {
    private AssumedBuild() {}

    /** Returns a stock build with these settings, plus any component that the settings rank above tuned. */
    public static Installation of(Version version, McaSettings settings) {
        Installation stock = stock(version, settings);
        Set<String> components = new TreeSet<>(stock.components());
        Map<String, Installation.Variable> variables = new TreeMap<>(stock.variables());
        for (Components.Rival rival : Components.rivals(settings)) {
            components.add("coll:" + rival.name());
            variables.putIfAbsent(
                    "coll_" + rival.name() + "_priority",
                    new Installation.Variable(Integer.toString(rival.priority()), "default"));
        }
        return new Installation(
                stock.bin(),
                stock.prefix(),
                stock.libdir(),
                stock.release(),
                variables,
                components,
                stock.algorithmIds());
    }

    /** Returns a build with these settings, and with only the components that every build has. */
    static Installation stock(Version version, McaSettings settings) {
        Map<String, String> environment = new HashMap<>();
        settings.all().stream()
                .filter(setting -> !setting.isUnexpanded())
                .forEach(setting -> environment.put(Mca.ENVIRONMENT_PREFIX + setting.name(), setting.value()));
        return Installation.assumed(version, environment);
    }
}
