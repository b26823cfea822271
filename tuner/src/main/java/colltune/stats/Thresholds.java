package colltune.stats;

/**
 * The constants that colltune's decisions rest on: what to time, which rules to keep or withdraw, and what counts as a
 * difference, a drift or a spike. The shares of a time budget are in {@link Budgets}. Gains and losses are natural
 * logarithms of time ratios, so 0.05 is about 5%.
 */
public final class Thresholds {
    // Verdicts

    /** The accepted chance of a false verdict in a family of comparisons that are judged together. */
    public static final double RISK = 0.05;

    /**
     * The number of independent tests among which the risk is divided. A comparison is judged again after each launch,
     * but those tests share most of their data, so they count as only this many.
     */
    public static final int LOOKS = 3;

    /** The confidence level of the intervals that are reported. */
    public static final double INTERVAL = 0.90;

    /** A smaller gain is a tie. A new algorithm changes users' floating-point results, so ties go to the default. */
    public static final double LEAST_GAIN = 0.02;

    /**
     * The slowdown that no rule may cause. Timing goes on until such a slowdown is ruled out. Two setups also count as
     * different only if they differ by more than this.
     */
    public static final double HARM = 0.10;

    /** An estimate above this counts as slower. It lies a little below {@link #HARM}, since estimates have errors. */
    public static final double LEAST_LOSS = 0.08;

    /**
     * The least gain for replacing a rule with another, for departing from the parent set of rules, or for changing the
     * transport. Each such change has a cost.
     */
    public static final double WORTH_A_CHANGE = 0.05;

    /**
     * The log-likelihood that a step must explain before {@link Segments} splits a curve there. A single odd size needs
     * two steps, so it must stand out by 3.5 standard errors.
     */
    public static final double STEP_PRICE = 3;

    /** The least standard error of an estimate from a single launch, since that launch may be an odd one. */
    public static final double FIRST_DOUBT = 0.15;

    // Launches

    /** The fewest launches for a win or a loss. About one launch in five ranks the algorithms differently. */
    public static final int LEAST_LAUNCHES = 3;

    /** A verdict that is still unknown after this many launches stays unknown. */
    public static final int MOST_LAUNCHES = 8;

    /**
     * The launches for timings that give no verdict, such as the search and the summary's speed-ups. Two launches are
     * enough to notice that one of them was disturbed.
     */
    public static final int FEW_LAUNCHES = 2;

    /** The most launches for one point, including disturbed launches. */
    public static final int MOST_ATTEMPTS = 12;

    /**
     * How often an experiment may ask for timings within one launch. It asks for the plain calls, then for the other
     * calling styles, and then for both again with the runners-up of the rules that lost.
     */
    public static final int MOST_REQUESTS = 4;

    /**
     * An undecided rule gets further launches if it promises to save this share of the time of all the calls that the
     * run measures.
     */
    public static final double WORTH_A_LAUNCH = 0.015;

    /**
     * A launch counts as disturbed if its typical time is this far above that of the other launches. Undisturbed
     * launches differ by about 10%.
     */
    public static final double DISTURBED = Math.log(1.5);

    /** From this many launches on, their median is taken to be undisturbed. */
    public static final int MAJORITY_LAUNCHES = 5;

    /** A host is slow if its links take this many times as long as a good link, in each of two launches. */
    public static final double SLOW_HOST = 1.6;

    // Sizes

    /** Below this size a call's time is all latency, so the size matters little. */
    public static final long LATENCY_BOUND = 1024;

    /** Above this size no transport changes its protocol, so times grow smoothly. Such sizes are also slow to time. */
    public static final long BANDWIDTH_BOUND = 256 << 10;

    /** Rules are judged at sizes this factor apart, so nothing can be said for a narrower rule. */
    public static final double HALF_OCTAVE = Math.sqrt(2);

    /** The search begins at sizes this factor apart, and times are interpolated over no wider gap. */
    public static final int SPARSE = 4;

    /** By default no message is larger than this. Beyond it the ranking of the algorithms no longer changes. */
    public static final long LARGEST_MESSAGE = 16 << 20;

    /** By default no buffer of a rank is larger than this. */
    public static final long LARGEST_BUFFER = 128 << 20;

    /**
     * The limit on rank count x size for a choice that has no time yet to predict from. A linear algorithm moves twice
     * this many bytes through one rank.
     */
    public static final long FIRST_VOLUME = 64L << 20;

    /**
     * The search first times, all at once, the sizes at which rank count x size is below this. Larger sizes follow one
     * by one, so that each time can be predicted from the size before.
     */
    public static final long QUICK_VOLUME = FIRST_VOLUME / 32;

    /**
     * The sizes per octave that the search times near the boundary between two rules. The search also cuts the gap
     * around a jump in time into this many parts.
     */
    public static final int PARTS = 6;

    /**
     * Near the size at which two algorithms cross, their time ratio is nearly a straight line over the logarithm of
     * size. The line is fitted to sizes up to this factor to each side.
     */
    public static final double LINE_REACH = 2.6;

    /**
     * The share of sizes that may lie off the line of {@link #LINE_REACH}, as disturbed times do. If more sizes lie off
     * the line, the curve has a jump or a bend, and the line is not used.
     */
    public static final double STRAYS = 0.17;

    /**
     * From this many segments on, a pipeline's time grows evenly, so the largest measured size speaks for all larger
     * ones.
     */
    public static final int SEGMENTS_TO_EXTRAPOLATE = 4;

    /**
     * Rank counts whose rules are predicted, not measured, share their rules in stretches, with this many stretches for
     * each doubling of the rank count. That keeps the files short.
     */
    public static final int STRETCHES_IN_AN_OCTAVE = 8;

    /**
     * A choice is not timed where one call may take longer than this many microseconds, and also more than twice as
     * long as the default. Such a call would look like a hang.
     */
    public static final double SLOW_CALL_USEC = 2e6;

    /** The search does not time a choice that smaller sizes predict to take this many times as long as the default. */
    public static final double HOPELESS = 1.5;

    // Noise

    /** The noise that is assumed for the ratio of two times from one launch, until it has been measured. */
    public static final Noise PAIRED_NOISE = new Noise(0.09, 0.04);

    /** The noise that is assumed for a single time. Unlike a ratio, it also varies with the speed of its launch. */
    public static final Noise UNPAIRED_NOISE = new Noise(0.07, 0.07);

    /** Noise changes with size, so it is pooled over only this many octaves to each side. */
    public static final int NOISE_OCTAVES = 2;

    /** The degrees of freedom that an assumed noise counts for. */
    public static final double ASSUMED_FREEDOM = 2;

    /**
     * The degrees of freedom that the pooled noise counts for when it is blended with a comparison's own scatter. The
     * number is small because noise varies from point to point.
     */
    public static final double POOLED_FREEDOM = 6;

    /** A value that lies this many standard deviations off is a disturbed time, and raises the scatter no further. */
    public static final double OUTLIER = 4;

    /**
     * When a mean or a line is fitted, a value counts as at most this many standard deviations off. It is Huber's usual
     * limit.
     */
    public static final double OUTLIER_PULL = 1.5;

    /** The least noise that is ever assumed. No clock and no batch of calls is more exact than this. */
    public static final double LEAST_NOISE = 0.01;

    // The fit

    /**
     * What a rule must save to be proposed, as a share of the time of all sizes at its rank count. The saving must also
     * outweigh the noise.
     */
    public static final double RULE_PRICE = 0.003;

    /**
     * Like {@link #RULE_PRICE}, for changing a process-wide parameter. The price is higher because the change also
     * affects the calls that the built-in table decides.
     */
    public static final double PROCESS_WIDE_PRICE = 0.015;

    /**
     * How many standard errors are taken off the gain at each size. It is less than one because the errors of a rule's
     * sizes partly cancel.
     */
    public static final double CAUTION = 0.5;

    // Nights

    /**
     * A deployed rule is withdrawn if it loses in this many checks, each with fresh launches. Among many points in a
     * year of nights, some lose twice by chance.
     */
    public static final int LOOKS_TO_WITHDRAW = 3;

    /** The default's times are compared with those of so many earlier nights. A week holds both busy and quiet ones. */
    public static final int DRIFT_NIGHTS = 7;

    /** A time drifts if it is this factor away from the earlier nights' median, like a disturbed launch. */
    public static final double DRIFT = Math.exp(DISTURBED);

    /**
     * A drifting time must also lie this factor beyond the time of every earlier night in the comparison, so that a
     * size that always scatters raises no alarm.
     */
    public static final double DRIFT_BEYOND_ALL = 1.25;

    /**
     * So many neighbouring sizes must drift together. A changed cluster moves a range of sizes, and noise moves single
     * ones.
     */
    public static final int DRIFT_SIZES = 3;

    // Whole jobs

    /**
     * How many pairs of runs of a user's job are timed before the first verdict. Fewer pairs say little about the job's
     * noise, and an even number cancels a steady drift.
     */
    public static final int FIRST_PAIRS = 6;

    /**
     * A job needs no more pairs of runs once the interval of its speed-up lies within this distance of a tie. A verdict
     * that one side is faster needs more than {@link #LEAST_GAIN}.
     */
    public static final double SAME_WALL_TIME = 0.03;

    // Spikes

    /**
     * The least jump in a curve of times that counts as a spike. In healthy curves, caches and protocols make jumps of
     * a third.
     */
    public static final double LEAST_SPIKE = Math.log(1.5);

    /**
     * The least noise that a benchmark's time is taken to have. Launches differ by about this much, which a log of one
     * launch cannot show.
     */
    public static final double BENCHMARK_NOISE = 0.10;

    /**
     * From this many points on, the scatter between a curve's neighbouring points counts as noise. In a shorter curve a
     * single peak would make up most of that scatter.
     */
    public static final int POINTS_FOR_ROUGHNESS = 9;

    /** The search for spikes compares two rank counts if they differ by one, or by this share at most. */
    public static final double NEARBY_RANKS = 0.25;

    // Tuning for profiles

    /**
     * The share of the profiles' time whose sizes are measured. The rest is spent at many rare sizes, each of which
     * takes as long to measure as a common size.
     */
    public static final double PROFILE_SHARE = 0.95;

    /**
     * A job is worth tuning if it spends this share of its time in collectives that tuning can shorten. Below this
     * share, even calls twice as fast would not show in the job's wall time.
     */
    public static final double WORTH_TUNING = 0.02;

    /** Rules reach this factor to each side of a used size, so that a slightly different input still meets them. */
    public static final double PROFILE_MARGIN = 1.2;

    /**
     * The total weight of the profiled calls, in octaves. It equals the octaves of a usual run, so that prices such as
     * {@link #RULE_PRICE} mean the same with and without profiles.
     */
    public static final double PROFILE_OCTAVES = 22;

    /**
     * The weight of an octave that no profile uses. It is not 0, so that the margin around a used size still gets a
     * choice that wins in the margin.
     */
    public static final double UNUSED_WEIGHT = 0.25;

    /** A fix that gains less than this factor is not worth telling a user to change a job. */
    public static final double FIX_HELPS = 1.2;

    /** A simpler or narrower fix is preferred if it saves at least this share of the time that the other fix saves. */
    public static final double NEARLY_AS_GOOD = 0.8;

    private Thresholds() {}
}
