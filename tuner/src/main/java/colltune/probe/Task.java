package colltune.probe;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Owner;
import colltune.model.Style;
import java.util.List;

/** One thing for a team to do. Where it names a rank count, it runs on that many of the first ranks. */
public sealed interface Task {

    /**
     * Checks each contender's result, then times them in shuffled rounds. The first is the baseline. Gives microseconds.
     *
     * @param ranks fewer than the team has, to run on as many communicators of this size as fit, at once
     * @param seats 0 to deal the team's ranks out to those communicators in turn. Otherwise they are runs of neighbouring
     *     ranks, within each stretch of so many
     */
    record Timing(Collective collective, int ranks, int seats, long bytes, Style style, List<Contender> contenders)
            implements Task {
        public Timing(Collective collective, int ranks, long bytes, Style style, List<Contender> contenders) {
            this(collective, ranks, 0, bytes, style, contenders);
        }

        public Timing with(List<Contender> others) {
            return new Timing(collective, ranks, seats, bytes, style, others);
        }
    }

    /** Times single calls. Gives the median, the 99th percentile, the maximum and the mean, in microseconds. */
    record Tail(Collective collective, long bytes) implements Task {}

    /** Gives the number in an MCA variable, or -1 if the ranks differ in it or lack it. */
    record Variable(String name) implements Task {}

    /** Gives 1 if the call returns MPI_ERR_ARG, which shows that tuned was asked for an unknown algorithm, else 0. */
    record Canary(Collective collective, int ranks, long bytes, Contender contender) implements Task {}

    /** Gives a fingerprint of how much each rank reduces, and in what pieces. It tells algorithms apart. */
    record Witness(
            Collective collective, int ranks, long bytes, Datatype type, boolean commutative, Contender contender)
            implements Task {}

    /**
     * Gives the algorithm that a component says it runs. han gives its own number: 0 for its usual one, and -1 if it passes the
     * call on. tuned, from Open MPI 6 on, gives the algorithm of the rule that it finds, or -1 if it finds none.
     */
    record Trace(Owner owner, Collective collective, int ranks, long bytes, Contender contender) implements Task {}

    /** Checks that a non-commutative operation is applied in rank order. */
    record OrderCheck(Collective collective, int ranks, long bytes, Contender contender) implements Task {}

    /** Gives the {@link Host#checksumOfRules} of the file that tuned's variable names in this launch. */
    record LoadedFile() implements Task {}

    /** Gives the {@link Host#memory} of rank 0. */
    record HostMemory() implements Task {}

    /** Makes each kind of call on each rank count. The step of a fault is its kind. */
    record LegalCalls(Collective collective, Contender contender, List<Integer> rankCounts, List<CallKind> kinds)
            implements Task {}

    /** Gives the one-way time between two ranks, in microseconds. */
    record PingPong(int from, int peer, long bytes) implements Task {
        /** From rank 0. */
        public PingPong(int peer, long bytes) {
            this(0, peer, bytes);
        }
    }
}
