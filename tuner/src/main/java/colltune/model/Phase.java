package colltune.model;

import java.util.Collection;
import colltune.algorithms.Collective;
import java.util.List;
import colltune.algorithms.Owner;
import java.util.stream.Stream;

/** Collectives that do not call each other, in the series that one component owns. They are searched together. */
public record Phase(List<Collective> collectives, Owner owner) {
    /** Each comes after those whose rules it obeys: called collectives first, and han's steps before han. */
    public static List<Phase> of(Collection<Collective> collectives) {
        return Collective.stages(collectives).stream()
                .flatMap(stage -> Stream.of(Owner.values()).map(owner -> new Phase(stage, owner)))
                .toList();
    }
}
