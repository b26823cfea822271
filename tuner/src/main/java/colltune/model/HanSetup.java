package colltune.model;

import static java.util.stream.Collectors.toCollection;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * How an installation's coll/han is set up.
 *
 * @param outranksTuned whether it takes communicators that span hosts and share one
 * @param choosable the collectives for which a rule can name one of its own algorithms
 * @param modules those of its parameters that have another module than number 0, each with that module's number
 * @param variables those of its variables that the site has set
 */
public record HanSetup(
        boolean outranksTuned,
        Set<Collective> choosable,
        Map<Parameter, Integer> modules,
        Map<String, String> variables) {
    /** That of a stock build. */
    public static HanSetup assumed(Version version) {
        return new HanSetup(
                version.hanPriority() > Mca.TUNED_PRIORITY,
                Arrays.stream(Collective.values())
                        .filter(each -> version.atLeast(5, 0) && each.has(Collective.Trait.HAN))
                        .collect(toCollection(TreeSet::new)),
                Map.of(),
                Map.of());
    }

    /** The numbers of the modules that a parameter can choose from; none if it has no choice. */
    public List<Integer> modules(Parameter parameter) {
        return modules.containsKey(parameter) ? List.of(0, modules.get(parameter)) : List.of();
    }
}
