package colltune.algorithms;

import java.util.List;
import java.util.Locale;

/**
 * A condition on a job's calls that some algorithms need in order to give right results. MPI itself requires none of
 * these conditions, so a rule may name such an algorithm only in a set of rules that assumes the condition.
 *
 * <p>The guarded set assumes all three conditions, and the set {@code commutative/} assumes {@link #COMMUTATIVE}. The
 * top-level set assumes only what the user promises with {@code --assume}. {@code colltune check} reports a rule whose
 * condition is not promised.
 */
public enum Assumption {
    /**
     * Allows algorithms that combine operands out of rank order, such as Allreduce's ring. The condition also covers
     * the datatype's lower bound, because ring and han's Reduce misplace their temporary buffers if that bound is not
     * 0.
     */
    COMMUTATIVE("all reductions commute and use datatypes whose lower bound is 0, as the built-in ones do"),
    /**
     * Allows algorithms that cut a buffer by element count, such as a Bcast in segments, since all ranks then cut at
     * the same places. The condition also covers ignored arguments: to find a rule for Alltoall, for example, tuned
     * reads the send count and type even in a call in place.
     */
    UNIFORM_CALLS("all ranks of a call pass the same counts and datatypes, and valid ones even where MPI ignores them"),
    /**
     * Every call passes the guard, colltune's preloaded library, which also makes the other two conditions hold. A user
     * cannot promise this; only the guarded sets assume it.
     */
    GUARD("every call passes the guard");

    /** Returns the assumptions that a user can promise with {@code --assume}, and that a profile can confirm. */
    public static List<Assumption> promises() {
        return List.of(COMMUTATIVE, UNIFORM_CALLS);
    }

    private final String condition;

    Assumption(String condition) {
        this.condition = condition;
    }

    /** Returns what must hold of a job, as a clause for messages. */
    public String condition() {
        return condition;
    }

    /** Returns the ending for a message about a choice that needs this assumption. It names the option to pass. */
    public String hint() {
        return " (--assume " + this + " if in every job " + condition + ")";
    }

    public static Assumption parse(String text) {
        return promises().stream()
                .filter(assumption ->
                        assumption.toString().equalsIgnoreCase(text.strip().replace('_', '-')))
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("unknown assumption '" + text + "': use one of " + promises()));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
