package colltune.model;

/**
 * A rank count with at most {@code ppn} ranks on a host, such as 16 ranks with 4 per host. A {@code ppn} of 0 leaves
 * the placing to the launcher.
 *
 * <p>A shape describes a whole job, as the launcher is asked for it, or a communicator that is timed within a job. It
 * also labels the stored times. Decisions go by the {@link Layout} that the ranks really get.
 */
public record Shape(int ranks, int ppn) implements Comparable<Shape> {
    /**
     * The most ranks that colltune tunes for. The ranks check each result against known sums, and these sums stay exact
     * in a float up to here.
     */
    public static final int MAX_RANKS = 32_768;

    /** Returns the number of hosts that this shape takes. {@code ppn} must not be 0. */
    public int hosts() {
        return Math.ceilDiv(ranks, ppn);
    }

    /** Returns the layout that this shape asks for. With a {@code ppn} of 0, all ranks count as being on one host. */
    public Layout stated() {
        return ppn == 0 ? Layout.oneHost(ranks) : Layout.filling(ranks, ppn);
    }

    /**
     * Whether a job of this shape has a subset of ranks with the other shape. For example, 16 ranks with 4 per host
     * hold 4 ranks with 1 per host. A shape with a {@code ppn} of 0 holds only other such shapes, on its first ranks.
     */
    public boolean holds(Shape other) {
        if (ppn == 0 || other.ppn == 0) {
            return ppn == other.ppn && other.ranks <= ranks;
        }
        int perHost = other.stated().perHost();
        // The other shape takes the first ranks of each host. Its last rank must still be a rank of this job.
        return perHost <= ppn && (other.hosts() - 1) * ppn + (other.ranks - 1) % perHost < ranks;
    }

    @Override
    public int compareTo(Shape other) {
        return ranks != other.ranks ? Integer.compare(ranks, other.ranks) : Integer.compare(ppn, other.ppn);
    }

    @Override
    public String toString() {
        return ranks + " ranks" + (ppn == 0 ? "" : ppn >= ranks ? " on one host" : ", " + ppn + " per host");
    }
}
