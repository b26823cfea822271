package colltune.model;

/**
 * Where the ranks of a communicator are. For example, 7 ranks on hosts of 4 cores take 2 hosts with up to 4 ranks each.
 *
 * <p>A {@link Shape} is what the launcher is asked for, and a layout is what the ranks get. The layout decides whether
 * han or tuned takes a call, how many ranks han's steps have, and which set of rules fits a job.
 *
 * @param perHost the ranks on the fullest host
 */
public record Layout(int ranks, int hosts, int perHost) {
    public Layout {
        if (hosts < 1 || perHost < 1) {
            throw new IllegalArgumentException("a layout needs a host and a rank on it");
        }
    }

    /** Returns the layout in which each host gets {@code perHost} ranks before the next host gets any. */
    public static Layout filling(int ranks, int perHost) {
        return new Layout(ranks, Math.ceilDiv(ranks, perHost), Math.min(ranks, perHost));
    }

    public static Layout oneHost(int ranks) {
        return filling(ranks, ranks);
    }

    /** Whether all hosts have the same number of ranks. */
    public boolean even() {
        return hosts * perHost == ranks;
    }

    /** Whether han can take this communicator: it must span hosts, and have more than one rank on some host. */
    public boolean suitsHan() {
        return hosts > 1 && perHost > 1;
    }
}
