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
