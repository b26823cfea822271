package colltune.site;

/** The shares of a night's budget by which its steps must be over. */
final class TimeShares {
    /** The check of the deployed rules, on a night that has something to tune. */
    static final double CHECKING = 0.2;

    /** A run that explores, and the check on a night that has nothing to tune. */
    static final double TUNING = 0.8;

    /** Any other run, and the contest of two transports. The rest is for publishing and the proof. */
    static final double JUDGING = 0.95;

    private TimeShares() {}
}
