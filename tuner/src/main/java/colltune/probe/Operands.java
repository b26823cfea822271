package colltune.probe;

import colltune.algorithms.Collective;
import java.util.Arrays;

/**
 * The arguments of a collective call that a rank times or inspects, without the datatype and the operation. A
 * {@link Binding} turns them into a call that can be repeated. Every rank's block has {@code count} elements, even in
 * Allgatherv and Alltoallv.
 */
record Operands(
        Collective collective, Communicator communicator, Memory send, Memory receive, int count, boolean inPlace) {
    private static final long IN_PLACE = 1;

    /** The root: rank 0, or the last rank for a call in place, so that this calling style also tries another root. */
    int root() {
        return inPlace ? communicator.size() - 1 : 0;
    }

    /** The one buffer of a broadcast. */
    Memory broadcast() {
        return communicator.rank() == root() ? send : receive;
    }

    /**
     * The send buffer's address, or MPI_IN_PLACE. In a gather or reduce only the root works in place. A scatter passes
     * MPI_IN_PLACE as the root's receive buffer instead.
     */
    long sendAddress() {
        boolean rooted = collective == Collective.GATHER || collective.blocking() == Collective.REDUCE;
        return inPlace && collective != Collective.SCATTER && (!rooted || communicator.rank() == root())
                ? IN_PLACE
                : send.address();
    }

    long receiveAddress() {
        return inPlace && collective == Collective.SCATTER && communicator.rank() == root()
                ? IN_PLACE
                : receive.address();
    }

    int[] counts() {
        int[] counts = new int[communicator.size()];
        Arrays.fill(counts, count);
        return counts;
    }

    int[] displacements() {
        int[] displacements = new int[communicator.size()];
        for (int i = 0; i < displacements.length; i++) {
            displacements[i] = i * count;
        }
        return displacements;
    }
}
