package colltune.stats;

/** Every number that a decision rests on. Gains and losses are natural logarithms of time ratios, so 0.05 is about 5%. */
public final class Thresholds {
    // Verdicts

    /** The chance of a false verdict that a family of comparisons may have. */
    public static final double RISK = 0.05;

    /** A comparison is judged again after each launch. Those looks share most of their data, and count as this many separate tries. */
    public static final int LOOKS = 3;

    /** The share of reported intervals that hold the truth. */
    public static final double INTERVAL = 0.90;

    /** A smaller gain is a tie. A new algorithm changes users' floating-point results, so ties go to the default. */
    public static final double LEAST_GAIN = 0.02;

    /** A smaller slowdown, at one size in one calling style, is no reason to give up a rule. */
    public static final double LEAST_LOSS = 0.07;

    /** A point is measured again until a slowdown this large is ruled out. */
    public static final double HARM = 0.10;

    /** What a transport, or a layout's own rule, must gain over the one that it replaces. */
    public static final double WORTH_A_CHANGE = 0.05;

    // Comparing two setups

    /** Two setups differ only by more than this, beyond doubt. Launches of one setup fall into fast and slow ones by as much. */
    public static final double WORTH_A_MENTION = 0.10;

    /** The pairs of a job's runs before the first look. Fewer say little of its noise, and an even number cancels a drift. */
    public static final int FIRST_PAIRS = 6;

    /** A job needs no more pairs once its interval lies within this of a tie. A verdict needs more than the least gain. */
    public static final double SAME_WALL_TIME = 0.03;

    // Launches

    /** About one launch in five ranks the algorithms differently, so no verdict rests on fewer. */
    public static final int LEAST_LAUNCHES = 3;

    /** A point that is still undecided after this many is left so. */
    public static final int MOST_LAUNCHES = 8;

    /** All rank counts share a run's launches, so some point is always undecided. The search stops at these, and so does the verification unless a rule that is worth more launches is undecided. */
    public static final int SEARCH_LAUNCHES = 6;

    public static final int VERIFY_LAUNCHES = 4;

    /** The launches behind a run's figures, which decide nothing. */
    public static final int FIGURE_LAUNCHES = 2;

    /** No point gets more, counting disturbed launches too. */
    public static final int MOST_ATTEMPTS = 12;

    /** A launch is disturbed if its typical time is this far above that of the others. Launches differ by about 10% anyway. */
    public static final double DISTURBED = Math.log(1.5);

    /** A host is slow if its links take this many times as long as a good one, in each of two launches. */
    public static final double SLOW_HOST = 1.6;

    /** From this many launches on, their median is taken to be undisturbed. */
    public static final int MAJORITY_LAUNCHES = 5;

    /** No candidate is timed where one call may take longer than this and than the default's, in microseconds. */
    public static final double SLOW_CALL_USEC = 2e6;

    /** Until a candidate has a time to predict from, ranks x size stays below this. Linear moves twice as much through one rank. */
    public static final long FIRST_VOLUME = 64L << 20;

    // Noise

    /** What is assumed of a ratio within one launch until it has been measured. */
    public static final Noise PAIRED_NOISE = new Noise(0.09, 0.04);

    /** The same for a single time, which also carries the speed of its launch. */
    public static final Noise UNPAIRED_NOISE = new Noise(0.07, 0.07);

    /** The degrees of freedom that an assumed noise counts for. */
    public static final double ASSUMED_FREEDOM = 2;

    /** The degrees of freedom that the pooled noise counts for beside a comparison's own scatter. Noise varies from point to point. */
    public static final double POOLED_FREEDOM = 6;

    /** No clock and no batch is better than this. */
    public static final double LEAST_NOISE = 0.01;

    // Spikes

    /** A smaller step in a curve of times is no spike. Caches and protocols make steps of a third in healthy curves. */
    public static final double LEAST_SPIKE = Math.log(1.5);

    /** The least noise that a benchmark's time is taken to have. Launches differ by about this much, and one run hides that. */
    public static final double BENCHMARK_NOISE = 0.10;

    /** A curve's own roughness counts as noise from this many points on. In a shorter one a single peak would be most of it. */
    public static final int POINTS_FOR_ROUGHNESS = 9;

    /** Rank counts are compared if they differ by one, or by this share at most. */
    public static final double NEARBY_RANKS = 0.25;

    // The search

    /** A choice stays in at a size while knowing it better is expected to save this much there. */
    public static final double WORTH_A_TIMING = 0.008;

    /** A series gets another launch while that is expected to save this much on average. */
    public static final double WORTH_A_LAUNCH = 0.012;

    /** An unmeasured rank count is measured after all if this much of its predicted gain, over all sizes, did not hold. */
    public static final double WORTH_A_PASS = 0.12;

    /** The least doubt about a choice after one launch, which may be the odd one. It shrinks with each further launch. */
    public static final double FIRST_DOUBT = 0.22;

    // The fit. A price is a gain times the octaves over which it holds.

    /** What a rule must save. */
    public static final double RULE_PRICE = 0.04;

    /** A rule that follows another must also save this many times the noise, or two equal choices would take turns. */
    public static final double SWITCH_PRICE = 1.5;

    /** What new rules must save in a series before they replace a site's. A boundary that moves a little is not worth a release. */
    public static final double RELEASE_PRICE = 0.3;

    /** What another value of a process-wide parameter must save, as it also moves the built-in table. */
    public static final double PROCESS_WIDE_PRICE = 0.3;

    /** A choice that needs a promise from its users must beat the safe ones by this much more. */
    public static final double ASSUMPTION_SURCHARGE = 0.08;

    /** The standard errors that are taken off each size's gain. The errors of a rule's sizes partly cancel, so it is less than one. */
    public static final double CAUTION = 0.5;

    // Tuning for profiles

    /** The share of the profiles' time that is measured. The rest is many rare sizes, each as dear to measure as a common one. */
    public static final double PROFILE_SHARE = 0.95;

    /** Rules reach this factor to each side of a used size, so that a slightly different input still meets them. */
    public static final double PROFILE_MARGIN = 1.2;

    /** All the profiles' work counts for as many octaves as a usual run has, so that the prices of the fit mean the same. */
    public static final double PROFILE_OCTAVES = 22;

    /** What an octave counts for that no profile uses. It is not 0, so that a margin takes a choice that wins there. */
    public static final double UNUSED_WEIGHT = 0.25;

    private Thresholds() {}
}
