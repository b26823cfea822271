package colltune.model;

import colltune.algorithms.Call;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;

/**
 * One collective at one rank count and layout, over all sizes. An example is Allreduce on 16 ranks with 4 ranks per
 * host. Algorithms are compared only within a series. So the search, the journal and the reports all go series by
 * series, whether the times were measured or imported.
 */
public record Series(Collective collective, Shape shape) implements Comparable<Series> {
    /** Reads what {@link #toString} writes, such as "allreduce, 16 ranks, 4 per host" or "bcast, 8 ranks". */
    public static Series parse(String text) {
        String[] words = text.split(",? ", -1);
        return new Series(
                Collective.parse(words[0]),
                new Shape(Integer.parseInt(words[1]), words.length > 3 ? Integer.parseInt(words[3]) : 0));
    }

    /** Returns a call of this series that is looked up in tuned's rules, with an operation that commutes. */
    public Call call(Version version, long bytes, Datatype type) {
        return new Call(version, collective, shape.ranks(), bytes, type, true);
    }

    @Override
    public int compareTo(Series other) {
        return collective != other.collective ? collective.compareTo(other.collective) : shape.compareTo(other.shape);
    }

    /** Such as "allreduce, 8 ranks, 4 per host". A site's history stores this text, so its form must stay. */
    @Override
    public String toString() {
        return collective + ", " + shape.ranks() + " ranks"
                + (shape.ppn() == 0 ? "" : ", " + shape.ppn() + " per host");
    }
}
