package colltune.platform;

import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Version;

/** The memory that one host needs to time a collective with its hungriest algorithm in Open MPI's coll/base. */
final class MemoryNeed {
    /** A rank's JVM and MPI library. */
    static final long RANK_BYTES = 80L << 20;

    private MemoryNeed() {}

    /** In bytes, for blocks of {@code bytes} on a host that has {@code perHost} of the ranks. */
    static double of(Version version, Collective collective, int ranks, int perHost, long bytes) {
        double own = collective.sendBytes(ranks, 1) + collective.receiveBytes(ranks, 1);
        double temporary = temporaryBuffers(version, collective, ranks, perHost) * collective.largestBuffer(ranks, 1);
        // Open MPI 6's allgather_reduce runs only at small sizes.
        long gathered = collective == Collective.ALLREDUCE && version.atLeast(6, 0) ? Catalog.MOST_GATHERED : 0;
        return (perHost * own + temporary) * bytes + (double) perHost * (RANK_BYTES + gathered);
    }

    /** Counts the buffers that the host's ranks allocate together, each as large as the larger one of the call. */
    private static double temporaryBuffers(Version version, Collective collective, int ranks, int perHost) {
        return switch (collective) {
            case BARRIER, BCAST, IBCAST, IALLGATHER, ALLGATHERV, ALLTOALLV -> 0;
            // Bruck's rotated copy, or a binomial tree's blocks in transit.
            case ALLGATHER, ALLTOALL, GATHER, SCATTER -> perHost;
            // Recursive doubling keeps a partial result beside what it receives.
            case SCAN, EXSCAN, ISCAN, IEXSCAN, IALLREDUCE, IREDUCE -> 2.0 * perHost;
            // The others have algorithms that reduce the whole vector, and none that takes more than two buffers a
            // rank.
            case ALLREDUCE, REDUCE, REDUCE_SCATTER, REDUCE_SCATTER_BLOCK -> reduce(version, ranks, perHost);
        };
    }

    /**
     * A rank of a chain, or of Rabenseifner's algorithm, takes two buffers. One with several children in a tree takes
     * three, and at most half the ranks are such. The root may copy its input and its result. In Open MPI 6's knomial
     * tree a rank takes a buffer for each child, which adds three for each level.
     */
    private static double reduce(Version version, int ranks, int perHost) {
        double knomial = version.atLeast(6, 0) ? 3 * Math.ceil(Math.log(ranks) / Math.log(4)) : 0;
        return Math.max(2.0 * perHost + knomial, 3.0 * Math.min(perHost, ranks / 2)) + 2;
    }
}
