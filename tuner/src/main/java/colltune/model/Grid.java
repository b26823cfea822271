package colltune.model;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Sizes;
import colltune.algorithms.Steps;
import colltune.stats.Thresholds;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A range of message sizes in bytes, and the ways to pick sizes from it. Each size is a whole number of elements of
 * {@code type}. A run has one grid, from {@code --sizes}, from its profiles or from {@link #usual}, and so do the other
 * commands that time collectives. Smaller grids serve to pick the sizes at which a rule is checked or a gain is
 * averaged.
 *
 * @param demand which of the sizes the run's profiles ask for; all of them if there is no profile
 * @param limits the largest size of each collective that stops below {@code max}
 */
public record Grid(long min, long max, Datatype type, Demand demand, Map<Collective, Long> limits) {
    public Grid(long min, long max, Datatype type) {
        this(min, max, type, Demand.EVEN, Map.of());
    }

    /**
     * Returns the default sizes for jobs of up to {@code ranks} ranks.
     *
     * <p>Sizes go up to 16 MiB, but a collective whose buffers hold a block for every rank stops where a buffer reaches
     * 128 MiB: on 64 ranks, Alltoall stops at 2 MiB. The scans stop there too, because their default passes the message
     * through one rank after another.
     */
    public static Grid usual(Collection<Collective> collectives, int ranks, Datatype type) {
        Map<Collective, Long> limits = new EnumMap<>(Collective.class);
        for (Collective each : collectives) {
            long blocks = each.blocking() == Collective.SCAN || each.blocking() == Collective.EXSCAN
                    ? ranks
                    : each.largestBuffer(ranks, 1);
            limits.put(
                    each, Math.min(Thresholds.LARGEST_MESSAGE, Long.highestOneBit(Thresholds.LARGEST_BUFFER / blocks)));
        }
        return new Grid(type.round(Integer.BYTES), Collections.max(limits.values()), type).limited(limits);
    }

    public Grid with(Demand other) {
        return new Grid(min, max, type, other, limits);
    }

    public Grid limited(Map<Collective, Long> largest) {
        return new Grid(min, max, type, demand, largest);
    }

    /** Returns the part of this grid that one collective needs. */
    public Grid of(Collective collective) {
        return demand.span(collective::equals)
                .orElse(new Grid(min, limits.getOrDefault(collective, max), type, demand, Map.of()));
    }

    /** Whether sizes of a series are to be measured. */
    public boolean wants(Series series) {
        return demand.wants(series);
    }

    /**
     * Returns the collective's smallest and largest size, and the powers of two between them. A collective without data
     * has just size 0.
     */
    public List<Long> sizes(Collective collective) {
        if (collective.has(Collective.Trait.NO_DATA)) {
            return List.of(0L);
        }
        long largest = limits.getOrDefault(collective, max);
        TreeSet<Long> sizes = new TreeSet<>(List.of(min, largest));
        for (long size = Long.highestOneBit(min) * 2; size < largest; size *= 2) {
            sizes.add(size);
        }
        return List.copyOf(sizes);
    }

    /**
     * Returns the sizes of the series' collective that the profiles ask for, and the sizes that the profiles use most.
     * Without profiles, returns all sizes of the collective.
     */
    public List<Long> sizes(Series series) {
        return Stream.concat(sizes(series.collective()).stream(), demand.anchors(series).stream())
                .filter(demand.bands(series)::at)
                .distinct()
                .sorted()
                .toList();
    }

    /** Returns the two sizes of whole elements around a switch point: the last below it, and the first from it on. */
    public List<Long> around(long at) {
        long above = Math.ceilDiv(at, type.bytes()) * type.bytes();
        return List.of(above - type.bytes(), above);
    }

    /** Returns the first size of whole elements in a range that is not below {@code min}. */
    public long first(Steps.Step<?> range) {
        return Math.max(min, Math.ceilDiv(range.from(), type.bytes()) * type.bytes());
    }

    /**
     * Returns the last size of whole elements in a range that is not above {@code max}. The result is below
     * {@link #first} if the range holds no size of this grid.
     */
    public long last(Steps.Step<?> range) {
        return Math.min(max, (range.to() - 1) / type.bytes() * type.bytes());
    }

    /**
     * Returns both ends of a range and sizes between them, evenly spaced on a logarithmic scale, with about
     * {@code density} sizes in an octave.
     */
    public List<Long> lattice(Collective collective, Steps.Step<?> range, int density) {
        if (collective.has(Collective.Trait.NO_DATA)) {
            return List.of(0L);
        }
        long first = first(range);
        long last = last(range);
        if (first > last) {
            return List.of();
        }
        double span = Math.log((double) last / first);
        long steps = Math.max(1, Math.round(density * span / Math.log(2)));
        return LongStream.rangeClosed(0, steps)
                .map(step -> type.round(first * Math.exp(span * step / steps)))
                .distinct()
                .boxed()
                .toList();
    }

    @Override
    public String toString() {
        return Sizes.format(min) + " to " + Sizes.format(max) + " of " + type;
    }
}
