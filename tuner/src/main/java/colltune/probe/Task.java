package colltune.probe;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import java.util.List;

/** One thing for the ranks to do. Where it names a rank count, it runs on that many of the first ranks. */
public sealed interface Task {

    /**
     * Checks each contender's result, then times them in shuffled rounds. The first is the baseline. Gives microseconds.
     *
     * @param usedHeap malloc keeps large blocks, as in a program that has freed one. In a fresh process
     *     it returns them to the kernel, so an algorithm with several temporary buffers pays for page faults in each call
     */
    record Timing(Collective collective, long bytes, List<Contender> contenders, boolean usedHeap) implements Task {
        /** The temporary buffers of a smaller message fit in what malloc always keeps. */
        public static final long HEAP_MATTERS = 32 << 10;

        public Timing(Collective collective, long bytes, List<Contender> contenders) {
            this(collective, bytes, contenders, false);
        }
    }

    /** Times single calls. Gives the median, the 99th percentile, the maximum and the mean, in microseconds. */
    record Tail(Collective collective, long bytes) implements Task {}

    /** Gives 1 if the call returns MPI_ERR_ARG, which shows that tuned was asked for an unknown algorithm, else 0. */
    record Canary(Collective collective, int ranks, long bytes, Contender contender) implements Task {}

    /** Gives a fingerprint of how much each rank reduces, and in what pieces. It tells algorithms apart. */
    record Witness(
            Collective collective, int ranks, long bytes, Datatype type, boolean commutative, Contender contender)
            implements Task {}

    /** Checks that a non-commutative operation is applied in rank order. */
    record OrderCheck(Collective collective, int ranks, long bytes) implements Task {}

    /** Makes each kind of call on each rank count. The step of a fault is its kind. */
    record LegalCalls(Collective collective, Contender contender, List<Integer> rankCounts, List<CallKind> kinds)
            implements Task {}

    /** Gives the one-way time between rank 0 and a peer, in microseconds. */
    record PingPong(int peer, long bytes) implements Task {}
}
