package colltune.stats;

/**
 * Constants that divide a time budget, as {@code --budget} gives it, among the steps of a run or a night. A share sets
 * a step's deadline. In a run, it is a share of the time that is left when the step begins: with 10 minutes left, a
 * share of 0.5 gives the step 5 minutes. None of these constants matters without a budget.
 */
public final class Budgets {
    /**
     * The share for checks before the tuning: whether jobs disturb each other, whether a host is slow, and whether the
     * deployed rules still win.
     */
    public static final double LOOKING = 0.2;

    /** The share for comparing transports. The rules must be tuned under the fastest transport afterwards. */
    public static final double EXPLORING = 0.4;

    /** The share for finding the rules, if they must then beat a rival component, such as ucc, in separate launches. */
    public static final double BEFORE_RIVALS = 0.7;

    /** The share for the first search. The verification usually takes as long again. */
    public static final double SEARCHING = 0.5;

    /** The share for the verification. The rest is for checking small rank counts in jobs of just that many ranks. */
    public static final double VERIFYING = 0.9;

    /**
     * The share for a night's run if a comparison of transports follows it. It is also the share for checking the
     * deployed rules in a night that has nothing to tune.
     */
    public static final double NIGHT_TUNED = 0.8;

    /**
     * The share for a night's run if no comparison of transports follows it, and the share for such a comparison. The
     * rest is for publishing the release and proving that jobs obey it.
     */
    public static final double NIGHT_JUDGED = 0.95;

    /** After a night whose run was cut short, the time allowed for each series is multiplied by this factor. */
    public static final double AFTER_A_CUT = 2;

    /** A night gives a run this many times the time it is expected to use, since a run saves time for later steps. */
    public static final double HEADROOM = 1.5;

    /** A resumed search may find more rules to verify, so it leaves this many times the last verification's time. */
    public static final double ROOM_TO_VERIFY = 2;

    /**
     * A launch gets at least this many times its start-up time, if the deadline allows. A shorter launch would time
     * next to nothing.
     */
    public static final double LEAST_LAUNCH = 1.3;

    /** The fewest seconds that a launch needs to time one kind of collective at one rank count and layout. */
    public static final double SHAPE_SECONDS = 0.3;

    /** The seconds that are reserved for writing the files and the report. */
    public static final double WRITING_SECONDS = 0.8;

    private Budgets() {}
}
