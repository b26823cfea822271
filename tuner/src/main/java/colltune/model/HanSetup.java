package colltune.model;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;

/**
 * How an installation's coll/han is set up.
 *
 * @param outranksTuned whether it takes communicators that span hosts and share one
 * @param choosable the collectives for which a rule can name one of its own algorithms
 * @param usual what it runs for each collective where no rule says otherwise, if that is known
 * @param modules those of its parameters that have another module to choose
 */
public record HanSetup(
        boolean outranksTuned, Set<Collective> choosable, Map<Collective, Choice> usual, Set<Parameter> modules) {
    /** That of a stock build. */
    public static HanSetup assumed(Version version) {
        Map<Collective, Choice> usual = new EnumMap<>(Collective.class);
        Arrays.stream(Collective.values())
                .filter(each -> version.atLeast(5, 0) && each.has(Collective.Trait.HAN))
                .forEach(each -> usual.put(each, HanChoices.usual(each)));
        return new HanSetup(version.hanPriority() > Mca.TUNED_PRIORITY, usual.keySet(), usual, Set.of());
    }
}
