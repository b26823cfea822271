package colltune.model;

/**
 * Where the ranks of a communicator are. For example, 7 ranks on hosts of 4 cores take 2 hosts with up to 4 ranks each.
 *
 * @param perHost the ranks on the fullest host
 */
public record Layout(int ranks, int hosts, int perHost) {
    public Layout {
        if (hosts < 1 || perHost < 1) {
            throw new IllegalArgumentException("a layout needs a host and a rank on it");
        }
    }

    /** Each host is filled with so many ranks before the next. */
    public static Layout filling(int ranks, int perHost) {
        return new Layout(ranks, Math.ceilDiv(ranks, perHost), Math.min(ranks, perHost));
    }

    public static Layout oneHost(int ranks) {
        return filling(ranks, ranks);
    }

    /** Whether all hosts have as many ranks. */
    public boolean even() {
        return hosts * perHost == ranks;
    }

    /** han works on a communicator that spans hosts and has more than one rank on some. */
    public boolean suitsHan() {
        return hosts > 1 && perHost > 1;
    }
}
