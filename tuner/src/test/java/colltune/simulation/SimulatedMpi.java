package colltune.simulation;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.model.McaValues;
import colltune.probe.Contender;
import colltune.probe.Rules;
import colltune.rules.HanFile;
import colltune.rules.HanRules;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Reads variables and rules files as the ranks' Open MPI would. Communicators that get the same ones share their routes. */
final class SimulatedMpi {

    /** The variables and the text of the two rules files that a process or a communicator has. */
    record Setup(Map<String, String> variables, String tunedRules, String hanRules) {
        /** Open MPI with no rules, but ready to obey some. */
        static final Setup STOCK = new Setup(Map.of(Mca.USE_RULES, "1"), "", "");

        /** Reads the files that a launch's parameters name. */
        static Setup of(McaSet parameters) {
            return new Setup(
                    // Each launch has other paths, and only the text in them matters.
                    parameters
                            .filter(name -> !name.equals(Mca.RULES_FILE) && !name.equals(Mca.HAN_RULES_FILE))
                            .values(),
                    text(parameters.get(Mca.RULES_FILE)),
                    Mca.isTrue(parameters.get(Mca.USE_HAN_RULES)) ? text(parameters.get(Mca.HAN_RULES_FILE)) : "");
        }

        private static String text(String file) {
            try {
                return file.isEmpty() ? "" : RulesFile.text(Path.of(file));
            } catch (IOException _) {
                // Open MPI passes over a file that it cannot read.
                return "";
            }
        }

        /** What the communicator of a contender has in a process with this setup. */
        Setup with(Collective collective, Contender.Forced contender) {
            Map<String, String> own = new HashMap<>(variables);
            contender.atCreation(collective).forEach((name, value) -> own.put(name, value.toString()));
            contender.duringCalls(collective).forEach((name, value) -> own.put(name, value.toString()));
            Rules rules = contender.rules();
            return rules == null ? new Setup(own, tunedRules, hanRules) : new Setup(own, rules.tuned(), rules.han());
        }
    }

    private final Version version;
    private final Map<String, RuleTable> tunedFiles = new HashMap<>(Map.of("", RuleTable.EMPTY));
    private final Map<String, HanRules> hanFiles = new HashMap<>(Map.of("", HanRules.EMPTY));
    private final Map<Setup, SimulatedRoutes> routes = new HashMap<>();

    SimulatedMpi(Version version) {
        this.version = version;
    }

    SimulatedRoutes routes(Setup setup) {
        return routes.computeIfAbsent(
                setup,
                _ -> new SimulatedRoutes(
                        version,
                        McaValues.of(setup.variables()),
                        tunedFiles.computeIfAbsent(
                                setup.tunedRules(),
                                text -> RulesFile.parse(text, version).table()),
                        hanFiles.computeIfAbsent(
                                setup.hanRules(),
                                text -> HanFile.parse(text, version).rules())));
    }
}
