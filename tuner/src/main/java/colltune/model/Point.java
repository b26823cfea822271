package colltune.model;

import colltune.algorithms.Collective;

/** A workload at one size. */
public record Point(Workload workload, long bytes) {
    public static Point of(Series series, Style style, long bytes) {
        return new Point(new Workload(series, style), bytes);
    }

    /** A ping-pong is filed under bcast, of which it is the case of two ranks. */
    public static Point pingPong(Shape shape, boolean far, long bytes) {
        return of(new Series(Collective.BCAST, shape), far ? Style.PING_FAR : Style.PING_NEAR, bytes);
    }

    public Series series() {
        return workload.series();
    }

    @Override
    public String toString() {
        boolean ping = workload.style() == Style.PING_NEAR || workload.style() == Style.PING_FAR;
        return (ping ? "ping-pong" : series().collective()) + " of " + Texts.size(bytes) + " on " + series().shape()
                + (ping || workload.style() == Style.PLAIN ? "" : " in style " + workload.style());
    }
}
