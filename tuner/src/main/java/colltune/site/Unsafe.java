package colltune.site;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Safety;
import colltune.algorithms.Version;
import colltune.decide.SetPlan;
import java.util.Optional;
import java.util.Set;

/**
 * Objects to deployed rules that this colltune knows to be unsafe, whichever colltune wrote them.
 *
 * @param assumed what the top-level set may assume
 */
record Unsafe(Version version, Set<Assumption> assumed) implements Withdrawal.Objection {
    @Override
    public Optional<String> to(String folder, Collective collective, Choice choice) {
        return Safety.objection(version, collective, choice, SetPlan.assumed(folder, assumed));
    }
}
