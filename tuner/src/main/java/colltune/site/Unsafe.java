package colltune.site;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Safety;
import colltune.algorithms.Version;
import colltune.tune.Sets;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;

/**
 * Objects to deployed rules that this colltune knows to be unsafe, whichever colltune wrote them.
 *
 * @param assumed what the top-level set may assume
 */
record Unsafe(Version version, Set<Assumption> assumed) implements Merge.Objection {
    @Override
    public Optional<String> to(String folder, Collective collective, Choice choice) {
        Set<Assumption> all = EnumSet.noneOf(Assumption.class);
        all.addAll(assumed);
        if (folder.equals(Sets.COMMUTATIVE)) {
            all.add(Assumption.COMMUTATIVE);
        }
        return Safety.objection(version, collective, choice, all);
    }
}
