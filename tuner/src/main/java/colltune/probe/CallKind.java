package colltune.probe;

import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A kind of awkward call that the MPI standard allows, and that an algorithm must therefore get right. Before a run's
 * search, each algorithm is tried on the kinds that its rules could meet, and an algorithm that fails is kept out of
 * the rules. {@link LegalCallSuite} makes each kind at several counts, in place and not, with changing roots.
 */
public enum CallKind {
    PREDEFINED("a predefined datatype"),
    GAPS("a datatype with gaps"),
    REORDERED("a datatype whose parts are not in memory order"),
    PADDED("a datatype resized to a larger extent"),
    SHIFTED("a datatype resized to another lower bound"),
    POSITIVE_LOWER_BOUND("a datatype with a positive lower bound"),
    NEGATIVE_LOWER_BOUND("a datatype with a negative lower bound"),
    EMPTY("an empty datatype"),
    UNEVEN("uneven counts"),
    NON_COMMUTATIVE("a non-commutative operation"),
    TYPES_DIFFER("send and receive types that differ"),
    EMPTY_SEND("an empty send type against a receive count of 0"),
    EMPTY_RECEIVE("an empty receive type against a send count of 0"),
    RANKS_DIFFER("datatypes that differ between ranks"),
    NULL_WHERE_IGNORED("zeros in the arguments that MPI ignores");

    private final String description;

    CallKind(String description) {
        this.description = description;
    }

    /** The kinds of call that a program may make of a collective, if the program meets the given assumptions. */
    public static List<CallKind> of(Collective collective, Set<Assumption> assumed) {
        List<CallKind> kinds = new ArrayList<>();
        for (CallKind kind : values()) {
            if (kind.occurs(collective, assumed)) {
                kinds.add(kind);
            }
        }
        return kinds;
    }

    private boolean occurs(Collective collective, Set<Assumption> assumed) {
        if (collective.has(Collective.Trait.NO_DATA)) {
            return this == PREDEFINED;
        }
        // MPI itself requires all ranks of a reduction to pass the same count and datatype.
        boolean reduces = collective.has(Collective.Trait.REDUCES);
        boolean restricted = reduces && assumed.contains(Assumption.COMMUTATIVE);
        boolean mayDiffer = !reduces && !assumed.contains(Assumption.UNIFORM_CALLS);
        return switch (this) {
            case PREDEFINED, GAPS, REORDERED, PADDED, EMPTY -> true;
            case SHIFTED, POSITIVE_LOWER_BOUND, NEGATIVE_LOWER_BOUND -> !restricted;
            case UNEVEN ->
                collective == Collective.ALLGATHERV
                        || collective == Collective.ALLTOALLV
                        || collective == Collective.REDUCE_SCATTER;
            case NON_COMMUTATIVE -> reduces && !restricted;
            case TYPES_DIFFER, EMPTY_SEND, EMPTY_RECEIVE -> !reduces && collective.blocking() != Collective.BCAST;
            case RANKS_DIFFER -> mayDiffer;
            case NULL_WHERE_IGNORED -> mayDiffer && collective.blocking() != Collective.BCAST;
        };
    }

    /** The words that complete "a call with ...", such as "uneven counts". */
    @Override
    public String toString() {
        return description;
    }
}
