package colltune.model;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Fault;
import colltune.algorithms.Mca;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What tuning needs to know about the Open MPI under test.
 *
 * @param algorithms those that the installation lists
 * @param faults the known bugs of its release
 * @param variables the values of its process-wide parameters, where they are not the built-in ones
 * @param hanOutranksTuned whether han takes communicators that span hosts and share one
 */
public record Platform(
        Version version,
        Map<Collective, List<Algorithm>> algorithms,
        List<Fault> faults,
        Map<String, Integer> variables,
        boolean hanOutranksTuned) {

    /** An installation of which only the version is known. */
    public static Platform assumed(Version version) {
        Map<Collective, List<Algorithm>> algorithms = new EnumMap<>(Collective.class);
        Arrays.stream(Collective.values())
                .forEach(collective -> algorithms.put(collective, Catalog.in(version, collective)));
        return new Platform(
                version, algorithms, Fault.in(version), Map.of(), version.hanPriority() > Mca.TUNED_PRIORITY);
    }

    public List<Algorithm> algorithms(Collective collective) {
        return algorithms.getOrDefault(collective, List.of());
    }

    /** The known bug that rules a choice out, if there is one. */
    public Optional<Fault> fault(Collective collective, Choice choice) {
        return faults.stream()
                .filter(fault -> fault.strikes(collective, choice))
                .findFirst();
    }

    /** A parameter's value when colltune sets nothing. */
    public int stock(Collective collective, Parameter parameter) {
        return parameter.processWide()
                ? variables.getOrDefault(parameter.variable(collective), parameter.builtIn())
                : parameter.builtIn();
    }

    /** An algorithm with the stock value of each parameter. */
    public Choice forced(Collective collective, Algorithm algorithm) {
        Choice choice = algorithm.forced();
        for (Parameter parameter : algorithm.parameters()) {
            choice = choice.with(parameter, stock(collective, parameter));
        }
        return choice;
    }

    /** Gives a table that was read from a file the process-wide parameters that come with it. */
    public RuleTable complete(RuleTable table, McaSet parameters) {
        return table.map((collective, choice) -> {
            Choice complete = choice;
            for (Parameter parameter : Catalog.parameters(collective, choice).stream()
                    .filter(Parameter::processWide)
                    .toList()) {
                String value = parameters.get(parameter.variable(collective));
                complete = complete.with(
                        parameter, value.matches("\\d{1,9}") ? Integer.parseInt(value) : stock(collective, parameter));
            }
            return complete;
        });
    }

    /** The process-wide variables as they are when no set is loaded. */
    public Map<String, Integer> stockVariables() {
        Map<String, Integer> stock = new TreeMap<>();
        algorithms.forEach((collective, known) -> known.stream()
                .flatMap(algorithm -> algorithm.parameters().stream())
                .filter(Parameter::processWide)
                .forEach(parameter -> stock.put(parameter.variable(collective), stock(collective, parameter))));
        return stock;
    }

    /** Parameters that undo inherited rules and forced algorithms, and let a rank force its own. */
    public McaSet neutral() {
        McaSet set = McaSet.EMPTY
                .with(Mca.USE_RULES, "1")
                .with(Mca.RULES_FILE, "/dev/null")
                .with(Mca.USE_HAN_RULES, "0");
        for (Collective collective : Collective.values()) {
            set = set.with(Mca.forcedAlgorithm(collective), "0");
        }
        return set;
    }
}
