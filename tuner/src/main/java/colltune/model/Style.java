package colltune.model;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * A calling style: how a program makes its calls. The search fits rules to plain calls. The judge then times each rule
 * in the other styles that can change its time, and the rule must lose in none of them. For a profiled program, the
 * search and the estimated savings also take the program's style into account.
 *
 * <p>A style tells the ranks which datatype, operation, root and buffers to use.
 */
public enum Style {
    /**
     * Sums of the run's datatype, in separate buffers, with root 0. As in a fresh program, malloc gives large temporary
     * buffers back to the kernel, so each call pays for their page faults.
     */
    PLAIN,
    /**
     * Plain calls in a program that has run for a while. malloc keeps all that is freed, so temporary buffers cost no
     * page faults. All other styles pay for the page faults.
     */
    USED_HEAP,
    /** Doubles, in place where MPI has that, with the last rank as the root. */
    IN_PLACE,
    /** Long doubles, whose sum is not vectorized. */
    COSTLY,
    /** MPI_DOUBLE_INT, which has a gap and must be packed. Reductions use MPI_MAXLOC. */
    GAPS,
    /** Doubles. Before each call one rank, in turn, sleeps. */
    LATE,
    /** Doubles, on all the communicators of this size that a larger job holds, at once. */
    GROUPS,
    /** Like GROUPS, for communicators of one rank a host in a job that fills the hosts, as a grid's columns are. */
    COLUMNS,
    /**
     * Doubles. A non-blocking call is started, and then tested twice between spells of other work, before it is waited
     * for.
     */
    OVERLAPPED,
    /** No collective, but a message from rank 0 to rank 1 and back. Only the comparison of transports uses it. */
    PING_NEAR,
    /** A message from rank 0 to the last rank and back. */
    PING_FAR;

    /** The size from which the state of the heap matters. Smaller temporary buffers fit in what malloc always keeps. */
    public static final long HEAP_MATTERS = 32 << 10;

    /** A size that is a multiple of this holds whole elements in every style. */
    public static final long COMMON_WIDTH = 48;

    /** The styles other than plain that can change the time of this call. */
    public static List<Style> others(Collective collective, int ranks, long bytes) {
        long buffer = collective.largestBuffer(ranks, bytes);
        boolean data = !collective.has(Collective.Trait.NO_DATA);
        boolean allToAll = collective.has(Collective.Trait.SENDS_ALL) && collective.has(Collective.Trait.RECEIVES_ALL);
        return Stream.of(values())
                .filter(style -> switch (style) {
                    case PLAIN, PING_NEAR, PING_FAR -> false;
                    case USED_HEAP -> buffer >= HEAP_MATTERS;
                    // In place, every all-to-all runs one shared routine.
                    case IN_PLACE -> data && !allToAll;
                    case COSTLY -> collective.has(Collective.Trait.REDUCES);
                    // With its gaps, the buffer must still be within the limit of 2 GiB.
                    case GAPS -> data && buffer < 1L << 30;
                    case LATE, GROUPS, COLUMNS -> true;
                    case OVERLAPPED -> !collective.isBlocking();
                })
                .toList();
    }

    /**
     * The words that set this style apart from plain calls. They begin with a space, to follow a phrase such as "1.12x
     * slower".
     */
    public String clause() {
        return switch (this) {
            case PLAIN, PING_NEAR, PING_FAR -> "";
            case USED_HEAP -> " when malloc reuses freed memory";
            case IN_PLACE -> " with MPI_IN_PLACE (or another root, if the call has one)";
            case COSTLY -> " with long doubles";
            case GAPS -> " with MPI_DOUBLE_INT";
            case LATE -> " when a rank arrives late";
            case GROUPS -> " when several communicators call at once";
            case COLUMNS -> " when several communicators of one rank a host call at once";
            case OVERLAPPED -> " when the call overlaps other work";
        };
    }

    public static Style parse(String name) {
        return valueOf(name.toUpperCase(Locale.ROOT));
    }

    /** The bytes of data in an element. */
    public int width(Datatype plain) {
        return switch (this) {
            case PLAIN, USED_HEAP, PING_NEAR, PING_FAR -> plain.bytes();
            case IN_PLACE, LATE, GROUPS, COLUMNS, OVERLAPPED -> Double.BYTES;
            case GAPS -> Double.BYTES + Integer.BYTES;
            case COSTLY -> 2 * Double.BYTES;
        };
    }

    /** The elements of a call of this size, rounded up. */
    public int count(Datatype plain, long bytes) {
        return (int) Math.ceilDiv(bytes, width(plain));
    }

    /** The bytes of memory that the elements of a call of this size span, gaps included. */
    public long span(Datatype plain, long bytes) {
        return (long) count(plain, bytes) * (this == GAPS ? 2 * Double.BYTES : width(plain));
    }

    /** Whether the calls carry known numbers, so that their results can be checked. The other styles carry zeros. */
    public boolean hasPattern() {
        return this == PLAIN || this == USED_HEAP;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
