package colltune.algorithms;

import java.util.List;
import java.util.Locale;

/** What holds of the calls that a rule will steer. MPI itself requires none of it. */
public enum Assumption {
    /** Ring needs the second half: it misplaces its temporary buffers for other lower bounds. */
    COMMUTATIVE("all reductions commute and use datatypes whose lower bound is 0, as the built-in ones do"),
    /** Rules are looked up by the send count and type, even where MPI ignores those. */
    UNIFORM_CALLS("all ranks of a call pass the same counts and datatypes, and valid ones even where MPI ignores them"),
    /** No promise of a user: only the guarded sets assume it. The guard also makes the other two hold. */
    GUARD("every call passes the guard");

    /** What a user can promise, and a profile can show. */
    public static List<Assumption> promises() {
        return List.of(COMMUTATIVE, UNIFORM_CALLS);
    }

    private final String condition;

    Assumption(String condition) {
        this.condition = condition;
    }

    /** What must hold of a job, as a clause. */
    public String condition() {
        return condition;
    }

    /** Ends a message about a choice that needs this assumption. */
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
