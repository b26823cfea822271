package colltune.diagnose;

import colltune.execute.Executor;

/** The time that an investigation may take. A step that does not fit is left out, and so are all that follow. */
final class Allowance {
    private final Executor executor;
    private final double deadline;
    private boolean cut;

    Allowance(Executor executor, double deadline) {
        this.executor = executor;
        this.deadline = deadline;
    }

    double deadline() {
        return deadline;
    }

    /** Whether so many more launches fit, judged by those so far. */
    boolean affords(int launches) {
        cut |= executor.now() * (1 + (double) launches / Math.max(1, executor.launches())) > deadline;
        return !cut;
    }

    boolean wasCut() {
        return cut;
    }
}
