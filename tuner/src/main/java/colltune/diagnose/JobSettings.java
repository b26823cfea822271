package colltune.diagnose;

import colltune.algorithms.Call;
import colltune.algorithms.Sizes;
import colltune.launch.Installation;
import colltune.rules.Components;
import colltune.rules.Finding;
import colltune.rules.McaCheck;
import colltune.rules.McaEffect;
import colltune.rules.McaSettings;
import colltune.rules.Setting;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Finds the mistakes in the MCA settings that a job would have, such as a misspelt name or a setting that does nothing.
 * The settings come from the installation's files, the environment and any launch line that the user gives.
 * {@code doctor} lists the mistakes among its findings, and {@code explain} as notes. The checks are those that
 * {@code colltune check} makes of a parameter file, and need no launch.
 */
public final class JobSettings {
    private JobSettings() {}

    /**
     * Returns the variables that the installation's files or the environment set. Only variables that the installation
     * knows are among them.
     */
    private static McaSettings of(Installation installation) {
        return new McaSettings(installation.variables().entrySet().stream()
                .filter(variable -> variable.getValue().isSet())
                .map(variable ->
                        new Setting(variable.getKey(), variable.getValue().value(), 0))
                .toList());
    }

    /**
     * Returns the problems in a job's settings that {@code doctor} would not find by itself. ompi_info lists no
     * misspelt variable, so misspelt variables must come in {@code given}, like the settings of a launch line.
     */
    public static List<Finding> findings(Installation installation, McaSettings given) throws IOException {
        McaSettings own = of(installation);
        List<Finding> all = new ArrayList<>(McaCheck.check(own.under(given), installation.version(), Set.of()));
        all.removeAll(Set.copyOf(McaCheck.check(own, installation.version(), Set.of())));
        all.addAll(McaEffect.check(own.under(given), installation.version()));
        return all.stream()
                .map(finding -> new Finding(finding.severity(), 0, finding.message()))
                .distinct()
                .toList();
    }

    /**
     * Returns notes for an explanation: the settings that do nothing, and the components that were asked for and may be
     * missing. {@code assumed} says that the installation is an {@link AssumedBuild}.
     */
    public static List<String> notes(Installation installation, McaSettings given, Call call, int ppn, boolean assumed)
            throws IOException {
        McaSettings all = of(installation).under(given);
        List<String> notes = new ArrayList<>();
        McaEffect.check(all, call.version()).forEach(finding -> notes.add(sentence(finding)));
        all.all().stream()
                .filter(setting -> setting.name().matches("coll\\w*") && setting.isUnexpanded())
                .forEach(setting -> notes.add("The value of " + setting.name()
                        + " depends on a shell variable, so it is not taken into account."));
        for (Components.Rival rival : Components.rivals(all)) {
            if (!installation.has("coll", rival.name())) {
                notes.add("This build has no coll/" + rival.name() + ", so "
                        + rival.cause().name() + " does nothing.");
            } else if (assumed
                    && call.collective().isBlocking()
                    && rival.optional()
                    && Components.serves(rival.name(), call.collective())) {
                Explanation without = new Explainer(AssumedBuild.stock(call.version(), all), call, ppn).explain();
                notes.add("coll/" + rival.name() + " takes the call only if it is built and finds its hardware. Else "
                        + without.component() + " does, with " + without.algorithm() + " at "
                        + Sizes.format(call.bytes()) + ".");
            }
        }
        return notes;
    }

    public static String sentence(Finding finding) {
        return (finding.severity() == Finding.Severity.ERROR ? "Error: " : "Warning: ")
                + finding.message()
                + (finding.message().endsWith("?") ? "" : ".");
    }
}
