package colltune.rules;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Everything that puts a table to use: its files, and the parameters that load them.
 *
 * @param hanRanks the rank counts at which han passes the table's ranges on to tuned
 * @param transport the parameters that won a race of MCA sets
 */
public record Deployment(RuleTable table, Version target, Set<Integer> hanRanks, McaSet transport) {
    public static final String RULES = "tuned.rules";
    public static final String HAN_RULES = "han.rules";
    public static final String PARAMETERS = "mca-params.conf";
    public static final String SCRIPT = "env.sh";

    public Deployment with(RuleTable other) {
        return new Deployment(other, target, hanRanks, transport);
    }

    /** The files that Open MPI reads, by name. */
    public Map<String, String> ruleFiles() {
        Map<String, String> files = new LinkedHashMap<>();
        files.put(RULES, target.readsJson() ? JsonRulesWriter.write(_ -> table) : ClassicWriter.write(table, target));
        HanWriter.write(table, target, hanRanks).ifPresent(text -> files.put(HAN_RULES, text));
        return files;
    }

    /** The process-wide parameters that the rules depend on. */
    public McaSet variables() {
        McaSet set = McaSet.EMPTY;
        for (Collective collective : table.collectives().keySet()) {
            for (Choice choice : table.choices(collective).toList()) {
                for (Parameter parameter : Catalog.parameters(collective, choice)) {
                    if (parameter.processWide()) {
                        set = set.with(parameter.variable(collective), Integer.toString(parameter.of(choice)));
                    }
                }
            }
        }
        return set;
    }

    /** The parameters for rule files that lie in this folder. */
    public McaSet parameters(Path folder) {
        McaSet set = McaSet.loading(folder.resolve(RULES)).with(variables());
        if (HanWriter.write(table, target, hanRanks).isPresent()) {
            set = set.with(Mca.USE_HAN_RULES, "1")
                    .with(
                            Mca.HAN_RULES_FILE,
                            folder.toAbsolutePath()
                                    .normalize()
                                    .resolve(HAN_RULES)
                                    .toString());
        }
        return set.with(transport);
    }

    /** The parameters for a script or a module, with which a host that cannot see the folder says so. */
    public McaSet environment(Path folder) {
        return parameters(folder).watching(folder.resolve(PARAMETERS));
    }

    /** All files for this folder, each after those that it names. */
    public Map<String, String> files(Path folder) {
        Map<String, String> files = ruleFiles();
        // mpirun 4 has every host read a --tune file. mpirun 5 reads it alone, so there the file must name itself.
        files.put(PARAMETERS, (target.atLeast(5, 0) ? environment(folder) : parameters(folder)).parameterFile());
        files.put(SCRIPT, environment(folder).shellScript(Optional.empty()));
        return files;
    }

    /** The one line that puts the files in this folder to use. */
    public String usage(Path folder) {
        Path absolute = folder.toAbsolutePath().normalize();
        // A --tune file is weaker than the environment, which may be where the losing transport came from.
        return parameters(folder).fitsTuneFile() && !absolute.toString().contains(",") && transport.isEmpty()
                ? "mpirun --tune " + Shell.quote(absolute.resolve(PARAMETERS).toString()) + " ..."
                : ". " + Shell.quote(absolute.resolve(SCRIPT).toString());
    }
}
