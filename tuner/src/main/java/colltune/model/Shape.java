package colltune.model;

/**
 * What a launcher is asked for, and how stored times are labelled: a rank count with at most {@code ppn} ranks on a host.
 * A {@code ppn} of 0 leaves the placing to the launcher. Decisions go by the {@link Layout} that the ranks really get.
 */
public record Shape(int ranks, int ppn) implements Comparable<Shape> {
    /** The most ranks that colltune tunes for. Sums of the test pattern stay exact in a float up to here. */
    public static final int MAX_RANKS = 32_768;

    /** The hosts that it takes, if its layout is known. */
    public int hosts() {
        return Math.ceilDiv(ranks, ppn);
    }

    /** The layout that it states. Ranks whose places nobody has stated or seen count as being on one host. */
    public Layout stated() {
        return ppn == 0 ? Layout.oneHost(ranks) : Layout.filling(ranks, ppn);
    }

    /** Whether a job of this shape has ranks that are laid out like the other. Without a stated layout, those are its first. */
    public boolean holds(Shape other) {
        if (ppn == 0 || other.ppn == 0) {
            return ppn == other.ppn && other.ranks <= ranks;
        }
        int perHost = other.stated().perHost();
        return perHost <= ppn && (other.hosts() - 1) * ppn + (other.ranks - 1) % perHost < ranks;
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
