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
 * The message sizes of a run, in whole elements, and which of them its profiles ask for.
 *
 * @param limits the largest size of each collective that stops below {@code max}*/
public record Grid(long min, long max, Datatype type, Demand demand, Map<Collective, Long> limits) {
    public Grid(long min, long max, Datatype type) {
        this(min, max, type, Demand.EVEN, Map.of());
    }

    /**
     * The default sizes for jobs of up to so many ranks. A collective stops below 16 MiB if its buffers hold a block for every rank.
     * So do the scans, whose default passes the message through one rank after another.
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

    /** The part that one collective needs. */
    public Grid of(Collective collective) {
        return demand.span(collective::equals)
                .orElse(new Grid(min, limits.getOrDefault(collective, max), type, demand, Map.of()));
    }

    /** Whether sizes of a series are to be measured. */
    public boolean wants(Series series) {
        return demand.wants(series);
    }

    /** The ends, and the powers of two between them. A collective without data has just size 0. */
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

    /** The same as far as profiles ask for them, with the sizes that those use most. */
    public List<Long> sizes(Series series) {
        return Stream.concat(sizes(series.collective()).stream(), demand.anchors(series).stream())
                .filter(demand.bands(series)::at)
                .distinct()
                .sorted()
                .toList();
    }

    /** The last size before a switch point and the first from it on, in whole elements. */
    public List<Long> around(long at) {
        long above = Math.ceilDiv(at, type.bytes()) * type.bytes();
        return List.of(above - type.bytes(), above);
    }

    /** The first size of a range that lies on this grid's span. */
    public long first(Steps.Step<?> range) {
        return Math.max(min, Math.ceilDiv(range.from(), type.bytes()) * type.bytes());
    }

    /** The last such size; below {@link #first} if the range holds none. */
    public long last(Steps.Step<?> range) {
        return Math.min(max, (range.to() - 1) / type.bytes() * type.bytes());
    }

    /** Both ends of a range, and evenly spaced sizes between them, about so many to an octave. */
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
