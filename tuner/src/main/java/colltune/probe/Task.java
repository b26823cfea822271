package colltune.probe;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Owner;
import colltune.model.Style;
import java.util.List;

/**
 * One thing that colltune asks a {@link Team} of ranks to do, as part of a {@link Plan}: to time calls, or to check
 * what Open MPI does. A task gives its values in a {@link Report.Result}. A task that names a rank count runs on that
 * many of the team's first ranks; only {@link Timing} differs. A {@link Contender} is one way to run a collective, such
 * as a forced algorithm.
 */
public sealed interface Task {

    /**
     * Checks each contender's result, then times the contenders in shuffled rounds. The first contender is the
     * baseline. Gives the microseconds of a call for each contender.
     *
     * @param ranks the communicator's rank count. If the team has more ranks, as many communicators as fit run at once
     * @param seats how the team is split into those communicators. 0 deals the ranks out in turn, as in
     *     {@link Control#createGroups}. Otherwise each communicator holds consecutive ranks within one stretch of this
     *     many ranks, as in {@link Control#createRuns}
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

    /**
     * Times single calls, to show {@code investigate} how much they vary. Gives the median, the 99th percentile, the
     * maximum and the mean, in microseconds.
     */
    record Tail(Collective collective, long bytes) implements Task {}

    /**
     * Gives the value of an integer MCA variable, or -1 if the ranks have different values or lack the variable. It
     * proves that a rule for a non-blocking collective has reached the ranks.
     */
    record Variable(String name) implements Task {}

    /**
     * Shows whether a setting reaches tuned. A forced choice or a rule names an algorithm that does not exist, so the
     * call returns MPI_ERR_ARG if tuned obeys. Gives 1 for that error, else 0.
     */
    record Canary(Collective collective, int ranks, long bytes, Contender contender) implements Task {}

    /**
     * Shows which algorithm a reduction runs. A user operation records the counts that each rank reduces, and the task
     * gives a fingerprint of those counts, which tells algorithms apart.
     */
    record Witness(
            Collective collective, int ranks, long bytes, Datatype type, boolean commutative, Contender contender)
            implements Task {}

    /**
     * Gives the algorithm that a component names in its verbose output. han gives its number for the algorithm: 0 for
     * its usual one, and -1 if it passes the call on. tuned, from Open MPI 6 on, gives the algorithm of the rule that
     * it finds, or -1 if it finds none.
     */
    record Trace(Owner owner, Collective collective, int ranks, long bytes, Contender contender) implements Task {}

    /** Checks that a non-commutative operation is applied in rank order. */
    record OrderCheck(Collective collective, int ranks, long bytes, Contender contender) implements Task {}

    /**
     * Gives the {@link Host#checksumOfRules} of the file that tuned's variable names in this launch. It proves that the
     * job got the intended rules file.
     */
    record LoadedFile() implements Task {}

    /** Gives the {@link Host#memory} of rank 0, so that sizes which a compute host cannot hold are refused. */
    record HostMemory() implements Task {}

    /**
     * Makes each kind of call at each rank count, and checks the results. In this task's reports, the contender field
     * holds the index of the kind that is running or has failed.
     */
    record LegalCalls(Collective collective, Contender contender, List<Integer> rankCounts, List<CallKind> kinds)
            implements Task {}

    /**
     * Gives the one-way time between two ranks, in microseconds. It serves to check the network, to compare transports,
     * and to find slow hosts.
     */
    record PingPong(int from, int peer, long bytes) implements Task {
        /** A ping-pong between rank 0 and a peer. */
        public PingPong(int peer, long bytes) {
            this(0, peer, bytes);
        }
    }
}
