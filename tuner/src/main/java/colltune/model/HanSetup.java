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
 * How an installation's coll/han is set up. It is part of the {@link Platform}, and is read from ompi_info, or assumed
 * if only the version is known. It decides whether a run's jobs on several hosts get rules for han, and which of han's
 * algorithms and modules the search may try.
 *
 * @param outranksTuned whether han has a higher priority than tuned, and so takes the communicators that span hosts and
 *     have several ranks on a host
 * @param choosable the collectives for which a rule can name one of han's own algorithms
 * @param modules for each of han's module parameters that offers an alternative to module 0, the alternative's number
 * @param variables the variables of han that the site has set
 */
public record HanSetup(
        boolean outranksTuned,
        Set<Collective> choosable,
        Map<Parameter, Integer> modules,
        Map<String, String> variables) {
    /** Returns the setup of a stock build of this version. */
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
