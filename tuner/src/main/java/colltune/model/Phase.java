package colltune.model;

import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import java.util.List;
import java.util.stream.Stream;

/** Collectives that do not call each other, in the series that one component owns. They are searched together. */
public record Phase(List<Collective> collectives, boolean underHan) {
    /** Each comes after those whose rules it obeys: called collectives first, and han's steps before han. */
    public static List<Phase> of(Conditions conditions) {
        List<Series> all = conditions.series();
        return Collective.stages(conditions.platform().version(), conditions.collectives()).stream()
                .flatMap(stage -> Stream.of(new Phase(stage, false), new Phase(stage, true)))
                .filter(phase -> all.stream().anyMatch(series -> phase.has(series, conditions)))
                .toList();
    }

    public boolean has(Series series, Conditions conditions) {
        return collectives.contains(series.collective()) && (conditions.owner(series) == Owner.HAN) == underHan;
    }
}
