package colltune.model;

/** A rank count and its layout: at most {@code ppn} ranks on a host, or 0 to leave that to the launcher. */
public record Shape(int ranks, int ppn) implements Comparable<Shape> {
    /** The hosts that it takes, if its layout is known. */
    public int hosts() {
        return Math.ceilDiv(ranks, ppn);
    }

    @Override
    public int compareTo(Shape other) {
        return ranks != other.ranks ? Integer.compare(ranks, other.ranks) : Integer.compare(ppn, other.ppn);
    }

    @Override
    public String toString() {
        return ranks + " ranks" + (ppn == 0 ? "" : ", " + ppn + " per host");
    }
}
