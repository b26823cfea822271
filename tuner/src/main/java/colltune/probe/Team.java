package colltune.probe;

/**
 * The ranks of a launch that act as one smaller job, so that one launch can measure many rank counts and layouts. A
 * team takes {@code perHost} consecutive ranks from {@code first} on, and again every {@code stride} ranks, until it
 * has {@code ranks}. In a launch with 8 ranks a host, {@code Team(0, 4, 2, 8)} is ranks 0, 1, 8 and 9.
 *
 * <p>The controller, which is the colltune process that the user started, names the teams in each {@link Plan}. Each
 * rank then looks up whether it is a member, and the members split off a communicator.
 */
public record Team(int first, int ranks, int perHost, int stride) {
    /** The team of ranks 0 to {@code ranks - 1}, wherever the launcher has put them. */
    public static Team leading(int ranks) {
        return new Team(0, ranks, ranks, ranks);
    }

    public int last() {
        return first + (ranks - 1) / perHost * stride + (ranks - 1) % perHost;
    }

    public boolean has(int rank) {
        return rank >= first && rank <= last() && (rank - first) % stride < perHost;
    }
}
