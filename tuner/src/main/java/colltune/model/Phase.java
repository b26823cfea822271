package colltune.model;

import colltune.algorithms.Collective;
import colltune.rules.Deployment;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** Collectives that do not call each other, in the series that han owns or in those that tuned does. They are tuned together. */
public record Phase(List<Collective> collectives, boolean underHan) {
    /** In the order of tuning. Each comes after those whose rules it obeys: called collectives first, and han's steps before han. */
    public static List<Phase> of(Collection<Collective> collectives, Collection<Shape> shapes, Han han) {
        return Collective.stages(collectives).stream()
                .flatMap(stage -> Stream.of(new Phase(stage, false), new Phase(stage, true)))
                .filter(phase -> shapes.stream().anyMatch(shape -> phase.has(shape, han)))
                .toList();
    }

    public boolean has(Series series, Han han) {
        return collectives.contains(series.collective()) && han.owns(series) == underHan;
    }

    public boolean has(Shape shape, Han han) {
        return collectives.stream().anyMatch(collective -> has(new Series(collective, shape), han));
    }

    /** The part of a set to load while this phase's choices are forced. */
    public Deployment below(Deployment set, Platform platform) {
        return set.forForcing(collectives, underHan, platform.han().choosable());
    }
}
