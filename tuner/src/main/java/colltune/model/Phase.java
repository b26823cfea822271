package colltune.model;

import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import java.util.List;
import java.util.stream.Stream;

/**
 * A group of series that the search of a run times together. Their collectives do not call each other. The search goes
 * phase by phase, so that a collective is timed with the rules for the collectives that it calls: Reduce and Bcast come
 * before Allreduce.
 *
 * @param underHan whether the phase has the series that han takes, or the series that han does not take
 */
public record Phase(List<Collective> collectives, boolean underHan) {
    /**
     * Returns a run's phases in order. A phase comes after the phases whose rules affect its times: called collectives
     * come before their callers, and han's steps before han.
     */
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
