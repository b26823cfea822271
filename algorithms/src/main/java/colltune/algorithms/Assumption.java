package colltune.algorithms;

import java.util.Arrays;
import java.util.Locale;

/** A promise about the jobs that a rule will steer. MPI itself requires neither. */
public enum Assumption {
    /** Ring needs the second half: it misplaces its temporary buffers for other lower bounds. */
    COMMUTATIVE("all reductions commute and use datatypes whose lower bound is 0, as the built-in ones do"),
    /** Rules are looked up by the send count and type, even where MPI ignores those. */
    UNIFORM_CALLS("all ranks of a call pass the same counts and datatypes, and valid ones even where MPI ignores them");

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
        return Arrays.stream(values())
                .filter(assumption ->
                        assumption.toString().equalsIgnoreCase(text.strip().replace('_', '-')))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "unknown assumption '" + text + "': use one of " + Arrays.toString(values())));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
