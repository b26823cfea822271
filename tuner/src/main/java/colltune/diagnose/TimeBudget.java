package colltune.diagnose;

import colltune.execute.Executor;

/**
 * The time budget of a live {@link Investigation}. Each step asks before it launches. A step that does not fit is left
 * out, and so are all later steps; the report then says that the investigation was stopped before its end. The deadline
 * is in seconds since the command began.
 */
final class TimeBudget {
    private final Executor executor;
    private final double deadline;
    private boolean cut;

    TimeBudget(Executor executor, double deadline) {
        this.executor = executor;
        this.deadline = deadline;
    }

    double deadline() {
        return deadline;
    }

    /**
     * Whether this many more launches fit before the deadline, judged by the mean time of the launches so far. After
     * one refusal, the answer is always no.
     */
    boolean affords(int launches) {
        cut |= executor.now() * (1 + (double) launches / Math.max(1, executor.launches())) > deadline;
        return !cut;
    }

    boolean wasCut() {
        return cut;
    }
}
