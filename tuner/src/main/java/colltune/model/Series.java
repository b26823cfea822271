package colltune.model;

import colltune.algorithms.Call;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;

/** One collective in one shape: the times that may be compared with each other. */
public record Series(Collective collective, Shape shape) implements Comparable<Series> {
    public Call call(Version version, long bytes, Datatype type) {
        return new Call(version, collective, shape.ranks(), bytes, type, true);
    }

    @Override
    public int compareTo(Series other) {
        return collective != other.collective ? collective.compareTo(other.collective) : shape.compareTo(other.shape);
    }

    @Override
    public String toString() {
        return collective + ", " + shape;
    }
}
