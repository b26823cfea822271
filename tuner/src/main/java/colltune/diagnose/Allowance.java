package colltune.diagnose;

import colltune.execute.Runner;

/** The time that an investigation may take. A step that does not fit is left out, and so are all that follow. */
final class Allowance {
    private final Runner runner;
    private final double deadline;
    private boolean cut;

    Allowance(Runner runner, double deadline) {
        this.runner = runner;
        this.deadline = deadline;
    }

    double deadline() {
        return deadline;
    }

    /** Whether so many more launches fit, judged by those so far. */
    boolean affords(int launches) {
        cut |= runner.now() * (1 + (double) launches / Math.max(1, runner.launches())) > deadline;
        return !cut;
    }

    boolean wasCut() {
        return cut;
    }
}
