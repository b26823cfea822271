package colltune.probe;

/** The ranks of a launch that stand for one job: {@code perHost} neighbours from {@code first} on, and the same after every {@code stride} ranks. */
public record Team(int first, int ranks, int perHost, int stride) {
    /** The first ranks of a launch. */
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
