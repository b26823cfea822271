package colltune.stats;

/** How a time budget is shared out. Each share is of the time that is left when its step begins. None of these matters without a budget. */
public final class Budgets {
    /** For a look at the cluster before the real work: whether jobs disturb each other, and whether the deployed rules still win. */
    public static final double LOOKING = 0.2;

    /** For racing transports. The rules must be tuned under the winner afterwards. */
    public static final double EXPLORING = 0.4;

    /** For finding the rules, if they must then beat a rival component in launches of their own. */
    public static final double BEFORE_RIVALS = 0.7;

    /** For the search at first. The verification usually takes as long. */
    public static final double SEARCHING = 0.5;

    /** For the verification. The rest is for the check of small jobs at their real size. */
    public static final double VERIFYING = 0.9;

    /** For a night's run if a contest of transports follows it, and for the check of the deployed rules if nothing is to be tuned. */
    public static final double NIGHT_TUNED = 0.8;

    /** For any other run of a night, and for the contest of transports. The rest is for publishing and the proof. */
    public static final double NIGHT_JUDGED = 0.95;

    /** After a night whose run was cut short, each series gets this many times as long. */
    public static final double AFTER_A_CUT = 2;

    /** A run keeps time back for its later steps, so a night gives it this many times what it will use. */
    public static final double HEADROOM = 1.5;

    /** A search that goes on may find more to verify, so it leaves this many times what the last verification took. */
    public static final double ROOM_TO_VERIFY = 2;

    /** A launch gets at least this many times its start-up, where the deadline allows. A shorter one would time next to nothing. */
    public static final double LEAST_LAUNCH = 1.3;

    /** The least that the timings of one shape and one kind of collective take in a launch. */
    public static final double SHAPE_SECONDS = 0.3;

    /** What writing the files and the report takes. */
    public static final double WRITING_SECONDS = 0.8;

    private Budgets() {}
}
