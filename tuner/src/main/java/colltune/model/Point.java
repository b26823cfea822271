package colltune.model;

import colltune.algorithms.Collective;

/**
 * What one timing measures: a collective at one rank count, layout, calling style and size. An example is Allreduce in
 * place, of 64 KiB, on 16 ranks with 4 per host. A point names no algorithm: experiments time several candidates at the
 * same point, and compare their times.
 */
public record Point(Workload workload, long bytes) {
    public static Point of(Series series, Style style, long bytes) {
        return new Point(new Workload(series, style), bytes);
    }

    /**
     * Returns the point of a ping-pong between rank 0 and rank 1, or the last rank if {@code far}. It is filed under
     * Bcast, because a single message is a broadcast on two ranks. Only the comparison of transports times it.
     */
    public static Point pingPong(Shape shape, boolean far, long bytes) {
        return of(new Series(Collective.BCAST, shape), far ? Style.PING_FAR : Style.PING_NEAR, bytes);
    }

    /** The same call in the plain calling style. */
    public Point plain() {
        return of(series(), Style.PLAIN, bytes);
    }

    public Series series() {
        return workload.series();
    }

    @Override
    public String toString() {
        boolean ping = workload.style() == Style.PING_NEAR || workload.style() == Style.PING_FAR;
        return (ping ? "ping-pong" : series().collective()) + " of " + Texts.size(bytes) + " on " + series().shape()
                + workload.style().clause();
    }
}
