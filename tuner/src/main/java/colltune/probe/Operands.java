package colltune.probe;

import colltune.algorithms.Collective;
import java.util.Arrays;

/** The arguments of a collective, rooted at rank 0. Every rank's block has {@code count} elements. */
record Operands(Collective collective, Communicator communicator, Memory send, Memory receive, int count) {

    /** The one buffer of a broadcast. */
    Memory broadcast() {
        return communicator.rank() == 0 ? send : receive;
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
