package colltune.fit;

import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.model.Measurement;
import colltune.model.Series;
import colltune.model.Status;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** All times of one series, by size and choice. */
public final class Curves {
    private final Series series;
    private final Datatype type;
    private final NavigableMap<Long, Map<Choice, Samples>> cells = new TreeMap<>();
    private final Map<Long, Set<Choice>> failed = new HashMap<>();
    private int launches;
    private int lastLaunch = -1;

    Curves(Series series, Datatype type) {
        this.series = series;
        this.type = type;
    }

    /** Returns whether this is the first time of its choice and size. */
    boolean add(Measurement measurement) {
        launches += measurement.launch() == lastLaunch ? 0 : 1;
        lastLaunch = measurement.launch();
        if (measurement.status() != Status.OK) {
            return failed.computeIfAbsent(measurement.bytes(), _ -> new HashSet<>())
                    .add(measurement.choice());
        }
        Samples samples = cells.computeIfAbsent(measurement.bytes(), _ -> new HashMap<>())
                .computeIfAbsent(measurement.choice(), _ -> new Samples());
        samples.add(measurement.launch(), measurement.usec());
        return samples.count() == 1;
    }

    public Series series() {
        return series;
    }

    public Datatype type() {
        return type;
    }

    /** How many launches measured this series, provided that their rows came in order. */
    public int launches() {
        return launches;
    }

    /** The sizes at which the default has a time. */
    public NavigableSet<Long> sizes() {
        TreeSet<Long> sizes = new TreeSet<>(cells.keySet());
        sizes.removeIf(size -> samples(size, Choice.DEFAULT).count() == 0);
        return sizes;
    }

    public SortedSet<Choice> choices(long size) {
        return new TreeSet<>(cells.getOrDefault(size, Map.of()).keySet());
    }

    public Samples samples(long size, Choice choice) {
        return cells.getOrDefault(size, Map.of()).getOrDefault(choice, Samples.NONE);
    }

    public boolean failed(long size, Choice choice) {
        return failed.getOrDefault(size, Set.of()).contains(choice);
    }

    Samples.Pairs pairs(long size, Choice first, Choice second) {
        return samples(size, first).with(samples(size, second));
    }
}
