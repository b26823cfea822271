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

    /** The slowdown that no rule may cause. Timing goes on until it is ruled out. Two setups also differ only by more than this. */
    public static final double HARM = 0.10;

    /** An estimate above this is slower. It lies a little below the harm, because an estimate has an error. */
    public static final double LEAST_LOSS = 0.08;

    /** What a rule must gain over another rule, or over the parent set, and what a transport must gain. Each such change has a cost. */
    public static final double WORTH_A_CHANGE = 0.05;

    /** The log-likelihood that a step in a curve must explain. A hole has two steps, so it must stand out by 3.5 standard errors. */
    public static final double STEP_PRICE = 3;

    /** The least doubt about a single launch, which may be the odd one. */
    public static final double FIRST_DOUBT = 0.15;

    // Launches

    /** About one launch in five ranks the algorithms differently, so no verdict rests on fewer. */
    public static final int LEAST_LAUNCHES = 3;

    /** What is still unknown after this many is left so. */
    public static final int MOST_LAUNCHES = 8;

    /** What decides nothing by itself, such as the search and the figures, gets this many. A disturbed one shows beside another. */
    public static final int FEW_LAUNCHES = 2;

    /** No point gets more, counting disturbed launches too. */
    public static final int MOST_ATTEMPTS = 12;

    /** A launch times the plain calls, then the calling styles, and then both again for the runners-up of the rules that lost. */
    public static final int MOST_REQUESTS = 4;

    /** An undecided rule gets further launches if it promises to save this much of the time of all that the run measures. */
    public static final double WORTH_A_LAUNCH = 0.015;

    /** A launch is disturbed if its typical time is this far above that of the others. Launches differ by about 10% anyway. */
    public static final double DISTURBED = Math.log(1.5);

    /** From this many launches on, their median is taken to be undisturbed. */
    public static final int MAJORITY_LAUNCHES = 5;

    /** A host is slow if its links take this many times as long as a good one, in each of two launches. */
    public static final double SLOW_HOST = 1.6;

    // Sizes

    /** Below this a call's time is all latency, so sizes differ little. */
    public static final long LATENCY_BOUND = 1024;

    /** Above this no transport changes its protocol, so times are smooth. They are also dear. */
    public static final long BANDWIDTH_BOUND = 256 << 10;

    /** Rules are judged at sizes this factor apart, so nothing can be said for a narrower rule. */
    public static final double HALF_OCTAVE = Math.sqrt(2);

    /** The search begins at sizes this factor apart, and times are interpolated over no wider gap. */
    public static final int SPARSE = 4;

    /** By default no message is larger than this. Beyond it the ranking of the algorithms no longer changes. */
    public static final long LARGEST_MESSAGE = 16 << 20;

    /** By default no buffer of a rank is larger than this. */
    public static final long LARGEST_BUFFER = 128 << 20;

    /** Until a choice has a time to predict from, ranks x size stays below this. Linear moves twice as much through one rank. */
    public static final long FIRST_VOLUME = 64L << 20;

    /** The search opens with all sizes at once whose ranks x size is below this. Larger ones follow one by one, each predicted from the last. */
    public static final long QUICK_VOLUME = FIRST_VOLUME / 32;

    /** Around a boundary the search times so many sizes in an octave, and it cuts the gap around a jump into so many parts. */
    public static final int PARTS = 6;

    /** A ratio of two times is nearly a line over the logarithm of size for this factor to each side of their crossing. */
    public static final double LINE_REACH = 2.6;

    /** The share of sizes that may lie off such a line, as disturbed times do. A jump or a bend takes more sizes off it. */
    public static final double STRAYS = 0.17;

    /** From this many segments on, a pipeline's time grows evenly, so the largest measured size speaks for all larger ones. */
    public static final int SEGMENTS_TO_EXTRAPOLATE = 4;

    /** Predicted rank counts share their rules if they differ by at most an octave over this. It keeps the files short. */
    public static final int STRETCHES_IN_AN_OCTAVE = 8;

    /** No choice is timed where one call may take longer than this and than the default's, in microseconds. It would look like a hang. */
    public static final double SLOW_CALL_USEC = 2e6;

    /** The search does not time a choice that smaller sizes predict to take this many times as long as the default. */
    public static final double HOPELESS = 1.5;

    // Noise

    /** What is assumed of a ratio within one launch until it has been measured. */
    public static final Noise PAIRED_NOISE = new Noise(0.09, 0.04);

    /** The same for a single time, which also carries the speed of its launch. */
    public static final Noise UNPAIRED_NOISE = new Noise(0.07, 0.07);

    /** Noise changes with size, so it is pooled over only this many octaves to each side. */
    public static final int NOISE_OCTAVES = 2;

    /** The degrees of freedom that an assumed noise counts for. */
    public static final double ASSUMED_FREEDOM = 2;

    /** The degrees of freedom that the pooled noise counts for beside a comparison's own scatter. Noise varies from point to point. */
    public static final double POOLED_FREEDOM = 6;

    /** A value that lies this many standard deviations off is a disturbed time, and raises the scatter no further. */
    public static final double OUTLIER = 4;

    /** No value pulls a mean or a line further than one that lies this many standard deviations off. It is Huber's usual limit. */
    public static final double OUTLIER_PULL = 1.5;

    /** No clock and no batch is better than this. */
    public static final double LEAST_NOISE = 0.01;

    // The fit

    /** What a rule must save, as a share of the time of all sizes of its rank count. It must also outweigh the noise. */
    public static final double RULE_PRICE = 0.003;

    /** The same for another value of a process-wide parameter, which also moves the built-in table. */
    public static final double PROCESS_WIDE_PRICE = 0.015;

    /** The standard errors that are taken off each size's gain. The errors of a rule's sizes partly cancel, so it is less than one. */
    public static final double CAUTION = 0.5;

    // Nights

    /** A deployed rule is withdrawn if it loses in this many fresh looks. Among many points on a year of nights, some lose twice by chance. */
    public static final int LOOKS_TO_WITHDRAW = 3;

    /** The default's times are compared with those of so many earlier nights. A week holds both busy and quiet ones. */
    public static final int DRIFT_NIGHTS = 7;

    /** A time drifts if it is this factor away from the earlier nights' median, like a disturbed launch. */
    public static final double DRIFT = Math.exp(DISTURBED);

    /** It must also lie this factor beyond every one of those nights, so that a size that always scatters raises no alarm. */
    public static final double DRIFT_BEYOND_ALL = 1.25;

    /** So many neighbouring sizes must drift together. A changed cluster moves a range of sizes, and noise moves single ones. */
    public static final int DRIFT_SIZES = 3;

    // Whole jobs

    /** The pairs of a job's runs before the first look. Fewer say little of its noise, and an even number cancels a drift. */
    public static final int FIRST_PAIRS = 6;

    /** A job needs no more pairs once its interval lies within this of a tie. A verdict needs more than the least gain. */
    public static final double SAME_WALL_TIME = 0.03;

    // Spikes

    /** A smaller step in a curve of times is no spike. Caches and protocols make steps of a third in healthy curves. */
    public static final double LEAST_SPIKE = Math.log(1.5);

    /** The least noise that a benchmark's time is taken to have. Launches differ by about this much, and one run hides that. */
    public static final double BENCHMARK_NOISE = 0.10;

    /** A curve's own roughness counts as noise from this many points on. In a shorter one a single peak would be most of it. */
    public static final int POINTS_FOR_ROUGHNESS = 9;

    /** Rank counts are compared if they differ by one, or by this share at most. */
    public static final double NEARBY_RANKS = 0.25;

    // Tuning for profiles

    /** The share of the profiles' time that is measured. The rest is many rare sizes, each as dear to measure as a common one. */
    public static final double PROFILE_SHARE = 0.95;

    /** A job is worth tuning if it spends this share of its time in collectives that tuning can shorten. Below that share, even calls twice as fast would not show in the job's wall time. */
    public static final double WORTH_TUNING = 0.02;

    /** Rules reach this factor to each side of a used size, so that a slightly different input still meets them. */
    public static final double PROFILE_MARGIN = 1.2;

    /** All the profiles' work counts for as many octaves as a usual run has, so that the prices of the fit mean the same. */
    public static final double PROFILE_OCTAVES = 22;

    /** What an octave counts for that no profile uses. It is not 0, so that a margin takes a choice that wins there. */
    public static final double UNUSED_WEIGHT = 0.25;

    /** A fix that gains less than this factor is not worth telling a user to change a job. */
    public static final double FIX_HELPS = 1.2;

    /** A simpler or narrower fix is preferred if it saves this share of the time that another does. */
    public static final double NEARLY_AS_GOOD = 0.8;

    private Thresholds() {}
}
