package colltune.platform;

import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Version;

/**
 * Estimates the memory that one host needs to time a collective. Before a command measures, {@link Machine} compares
 * the estimate with a host's memory, and refuses sizes that do not fit. The estimate assumes the algorithm of Open
 * MPI's coll/base that takes the most memory, since a search may try any algorithm.
 */
final class MemoryNeed {
    /** The bytes that a rank's JVM and MPI library take. */
    static final long RANK_BYTES = 80L << 20;

    private MemoryNeed() {}

    /** The bytes that a host with {@code perHost} of the ranks needs, if each rank's block has {@code bytes}. */
    static double of(Version version, Collective collective, int ranks, int perHost, long bytes) {
        double own = collective.sendBytes(ranks, 1) + collective.receiveBytes(ranks, 1);
        double temporary = temporaryBuffers(version, collective, ranks, perHost) * collective.largestBuffer(ranks, 1);
        // Open MPI 6's allgather_reduce runs only at small sizes.
        long gathered = collective == Collective.ALLREDUCE && version.atLeast(6, 0) ? Catalog.MOST_GATHERED : 0;
        return (perHost * own + temporary) * bytes + (double) perHost * (RANK_BYTES + gathered);
    }

    /**
     * Counts the temporary buffers that the host's ranks allocate together. Each is taken to be as large as the larger
     * of the call's send and receive buffers.
     */
    private static double temporaryBuffers(Version version, Collective collective, int ranks, int perHost) {
        return switch (collective) {
            case BARRIER, BCAST, IBCAST, IALLGATHER, ALLGATHERV, ALLTOALLV -> 0;
            // Bruck's rotated copy, or a binomial tree's blocks in transit.
            case ALLGATHER, ALLTOALL, GATHER, SCATTER -> perHost;
            // Recursive doubling keeps a partial result beside what it receives.
            case SCAN, EXSCAN, ISCAN, IEXSCAN, IALLREDUCE, IREDUCE -> 2.0 * perHost;
            // These have algorithms that reduce the whole vector. Their other algorithms take at most two buffers a
            // rank.
            case ALLREDUCE, REDUCE, REDUCE_SCATTER, REDUCE_SCATTER_BLOCK -> reduce(version, ranks, perHost);
        };
    }

    /**
     * Counts the temporary buffers of a reduce on one host. A rank of a chain, or of Rabenseifner's algorithm, takes
     * two buffers. A rank with several children in a tree takes three, and at most half the ranks have several
     * children. The root may copy its input and its result. In Open MPI 6's knomial tree a rank takes a buffer for each
     * child, which adds three for each level.
     */
    private static double reduce(Version version, int ranks, int perHost) {
        double knomial = version.atLeast(6, 0) ? 3 * Math.ceil(Math.log(ranks) / Math.log(4)) : 0;
        return Math.max(2.0 * perHost + knomial, 3.0 * Math.min(perHost, ranks / 2)) + 2;
    }
}
