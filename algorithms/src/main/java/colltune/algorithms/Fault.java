package colltune.algorithms;

import static colltune.algorithms.Collective.ALLGATHER;
import static colltune.algorithms.Collective.ALLGATHERV;
import static colltune.algorithms.Collective.ALLTOALL;
import static colltune.algorithms.Collective.ALLTOALLV;
import static colltune.algorithms.Collective.BCAST;
import static colltune.algorithms.Collective.GATHER;

import java.util.List;
import java.util.function.Predicate;

/**
 * A known bug of an algorithm in some releases of Open MPI. It breaks calls that no promise of a user (an
 * {@link Assumption}) rules out.
 *
 * <p>The list is fixed here, and is not measured. Tuning keeps a faulty choice out of every set, or allows it only in
 * guarded sets if the guard mends the fault. {@code check} and {@code explain} warn of existing rules and settings that
 * select a faulty choice, and a night withdraws such rules.
 *
 * @param choices which choices have the bug
 * @param versions which releases have the bug
 * @param effect what happens to which call, as the rest of a sentence that starts with the algorithm's name
 * @param mended whether the guard keeps the affected calls from the algorithm. If not, no set of rules may hold the
 *     choice
 */
public record Fault(
        Collective collective, Predicate<Choice> choices, Predicate<Version> versions, String effect, boolean mended) {
    private static final String SPARBIT = "gives wrong data or hangs when the send and receive types differ";

    private static final String SM = "with coll/sm within a host crashes or hangs on an empty datatype";
    private static final String XHC =
            "with coll/xhc within a host crashes above 4 KiB in a job that has CMA and no XPMEM";
    private static final String LIBNBC_REDUCE =
            "silently corrupts non-commutative reductions, and crashes when a datatype's lower bound is not 0";
    private static final String INTERLEAVED =
            "silently gives wrong data when the elements of the send type interleave, as a matrix's columns do";

    private static final List<Fault> KNOWN = List.of(
            new Fault(
                    ALLTOALL,
                    algorithm(3),
                    version -> !version.atLeast(5, 0),
                    "silently gives wrong data when the send and receive types are laid out differently, as in a transpose"),
            new Fault(
                    ALLTOALLV,
                    algorithm(1),
                    version -> version.atLeast(4, 1, 6) && !version.atLeast(5, 0, 3),
                    "silently spoils the next call after one that sends or receives an empty datatype"),
            new Fault(GATHER, algorithm(2), _ -> true, INTERLEAVED),
            // Allgather's linear calls Gather, whose built-in table picks the faulty binomial.
            new Fault(ALLGATHER, algorithm(1), _ -> true, INTERLEAVED, true),
            new Fault(
                    ALLGATHERV,
                    algorithm(1),
                    version -> !version.atLeast(5, 0),
                    "hangs when an empty datatype meets a count of 0"),
            new Fault(
                    BCAST,
                    algorithm(4).and(choice -> choice.segsize() > 0),
                    _ -> true,
                    "with a segment size crashes on an empty datatype",
                    true),
            new Fault(Collective.ALLREDUCE, lowModule(1), _ -> true, SM),
            new Fault(Collective.REDUCE, lowModule(1), _ -> true, SM),
            new Fault(BCAST, lowModule(1), _ -> true, SM),
            new Fault(Collective.ALLREDUCE, lowModule(2), version -> version.atLeast(6, 0), XHC),
            new Fault(Collective.REDUCE, lowModule(2), version -> version.atLeast(6, 0), XHC),
            new Fault(
                    BCAST,
                    lowModule(2),
                    version -> version.atLeast(6, 0),
                    "with coll/xhc within a host hangs when only some ranks pass a derived datatype",
                    true),
            new Fault(ALLGATHER, algorithm(7), version -> version.atLeast(5, 0), SPARBIT, true),
            new Fault(
                    ALLGATHER,
                    algorithm(8),
                    version -> version.atLeast(6, 0),
                    "fails in place, where it sends with the count and type that MPI ignores",
                    true),
            // han's pipeline calls Ibcast and Ireduce inside Open MPI, where the guard does not see the calls.
            new Fault(
                    Collective.IBCAST,
                    algorithm(3),
                    _ -> true,
                    "fails when ranks describe the same data with different datatypes"),
            new Fault(Collective.IREDUCE, algorithm(1), _ -> true, LIBNBC_REDUCE),
            new Fault(Collective.IREDUCE, algorithm(3), _ -> true, LIBNBC_REDUCE),
            new Fault(ALLGATHERV, algorithm(6), version -> version.atLeast(5, 0), SPARBIT),
            new Fault(
                    GATHER,
                    algorithm(3).and(choice -> choice.segsize() > 0),
                    _ -> true,
                    "with a segment size fails when the send and receive types differ in size"));

    public Fault(Collective collective, Predicate<Choice> choices, Predicate<Version> versions, String effect) {
        this(collective, choices, versions, effect, false);
    }

    private static Predicate<Choice> algorithm(int id) {
        return choice -> choice.algorithm() == id;
    }

    /** Matches han's algorithms whose step within a host runs in this module: 1 for coll/sm, 2 for coll/xhc. */
    private static Predicate<Choice> lowModule(int number) {
        return choice -> HanChoices.isOwn(choice) && Parameter.HAN_LOW_MODULE.of(choice) == number;
    }

    /** The faults of one release. */
    public static List<Fault> in(Version version) {
        return KNOWN.stream().filter(fault -> fault.versions.test(version)).toList();
    }

    /** Whether the choice has this bug. The release is not checked here, but by {@link #in}. */
    public boolean strikes(Collective called, Choice choice) {
        return called == collective && choices.test(choice);
    }
}
