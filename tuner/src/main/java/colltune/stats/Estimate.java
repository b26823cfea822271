package colltune.stats;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.commons.math3.distribution.TDistribution;

/**
 * How a time compares with a reference time: the natural logarithm of their ratio, with its standard error. Below 0 is
 * faster, so a value of -0.69 means half the time, a speed-up of 2. A {@link Verdict} says what an estimate proves.
 * The search ranks choices by estimates, the judge and {@code compare} decide by them, and reports print them as
 * speed-ups with intervals.
 *
 * <p>Every comparison is a weighted sum of sample means. If both sides were timed in the same launches, they enter as
 * one sample of ratios. If they were timed in separate launches, they enter as two samples with opposite weights. Each
 * mean is Huber's one-step estimate, so one odd launch cannot move it far.
 *
 * <p>The variance has a part for each value and a part for each launch; see {@link Noise}. A few launches say little
 * about their own scatter, so the observed scatter is blended with the pooled noise, as in Smyth's moderated t
 * statistic.
 *
 * @param freedom the degrees of freedom of the estimate's t distribution
 * @param launches how many launches the estimate rests on: the weighted median of its samples' launch counts
 */
public record Estimate(double value, double error, double freedom, int launches) {
    /** The estimate for a candidate that is known to run the very same code as the reference. */
    public static final Estimate SAME = new Estimate(0, 0, Thresholds.POOLED_FREEDOM, Integer.MAX_VALUE);

    /** The estimate for a candidate that has not been timed. */
    public static final Estimate UNKNOWN = new Estimate(0, 0, Thresholds.POOLED_FREEDOM, 0);

    /**
     * How much one launch moves the weighted sum. {@code expected} is what the noise between launches predicts, and
     * {@code expectedRepeated} is the part of it from samples with several launches. {@code seen} is the deviation that
     * was observed in those samples.
     */
    private static final class Share {
        double expected;
        double expectedRepeated;
        double seen;
    }

    /** Estimates the sum of some terms. No term's sample may be empty. */
    public static Estimate of(List<Term> terms) {
        Map<Integer, Share> shares = new HashMap<>();
        double value = 0;
        double variance = 0;
        double repeatedVariance = 0;
        double weights = 0;
        double repeats = 0;
        NavigableMap<Integer, Double> weightByLaunches = new TreeMap<>();
        for (Term term : terms) {
            Sample sample = term.sample();
            int n = sample.count();
            double mean = mean(sample, term.noise());
            double within = Math.pow(term.weight() * term.noise().within(), 2) / n;
            double reach = Thresholds.OUTLIER * term.noise().total();
            for (int i = 0; i < n; i++) {
                Share share = shares.computeIfAbsent(sample.launch(i), _ -> new Share());
                share.expected += term.weight() / n * term.noise().between();
                if (n > 1) {
                    share.expectedRepeated += term.weight() / n * term.noise().between();
                    share.seen += term.weight()
                            * Math.clamp(sample.value(i) - mean, -reach, reach)
                            / Math.sqrt(n * (n - 1.0));
                }
            }
            value += term.weight() * mean;
            variance += within;
            repeatedVariance += n > 1 ? within : 0;
            weights += Math.abs(term.weight());
            repeats += Math.abs(term.weight()) * (n - 1) / n;
            weightByLaunches.merge(n, Math.abs(term.weight()), Double::sum);
        }
        if (weights == 0) {
            return UNKNOWN;
        }
        int launches = 0;
        for (double below = 0; below < weights / 2 * (1 - 1e-9); ) {
            Map.Entry<Integer, Double> next = requireNonNull(weightByLaunches.pollFirstEntry());
            launches = next.getKey();
            below += next.getValue();
        }
        double seen = 0;
        for (Share share : shares.values()) {
            variance += share.expected * share.expected;
            repeatedVariance += share.expectedRepeated * share.expectedRepeated;
            seen += share.seen * share.seen;
        }
        // So far the variance is what the pooled noise predicts. It is scaled towards the scatter that these launches
        // showed, and the more launches there are, the further.
        double ownFreedom = shares.size() * repeats / weights;
        double freedom = Thresholds.POOLED_FREEDOM + ownFreedom;
        double scale =
                (Thresholds.POOLED_FREEDOM + (ownFreedom > 0 ? ownFreedom * seen / repeatedVariance : 0)) / freedom;
        return new Estimate(value, Math.sqrt(variance * scale), freedom, launches);
    }

    /**
     * Returns a mean that one odd launch cannot move far. Each value is first pulled to within
     * {@link Thresholds#OUTLIER_PULL} standard deviations of the median. One or two values are just averaged.
     */
    private static double mean(Sample sample, Noise noise) {
        if (sample.count() < 3) {
            return (sample.value(0) + sample.value(sample.count() - 1)) / 2;
        }
        double median = sample.median();
        double reach = Thresholds.OUTLIER_PULL * noise.total();
        double sum = 0;
        for (int i = 0; i < sample.count(); i++) {
            sum += Math.clamp(sample.value(i), median - reach, median + reach);
        }
        return sum / sample.count();
    }

    /**
     * Returns the one-sided p-value for the claim that the true value is below {@code limit}. A result near 0 means
     * that it almost surely is.
     */
    public double pValueBelow(double limit) {
        return error == 0
                ? (value < limit ? 0 : 1)
                : new TDistribution(null, freedom).cumulativeProbability((value - limit) / error);
    }

    /** The value plus so many standard errors, for ranking choices. It is no verdict. */
    public double bound(double errors) {
        return value + errors * error;
    }

    public boolean isKnown() {
        return launches > 0;
    }

    /**
     * Returns this estimate with an error of at least {@link Thresholds#FIRST_DOUBT} if it rests on one launch, however
     * little the times in that launch scatter.
     */
    public Estimate doubted() {
        return launches == 1 ? new Estimate(value, Math.max(error, Thresholds.FIRST_DOUBT), freedom, launches) : this;
    }

    /**
     * Interpolates linearly between this estimate, at a share of 0, and another, at a share of 1. The result has the
     * larger of the two errors.
     */
    public Estimate towards(Estimate other, double share) {
        return new Estimate(
                value + share * (other.value - value),
                Math.max(error, other.error),
                Math.min(freedom, other.freedom),
                Math.min(launches, other.launches));
    }

    /** Chains two independent estimates: speed-ups of 2 and 1.5 give a speed-up of 3. */
    public Estimate plus(Estimate other) {
        return minus(SAME.minus(other));
    }

    /**
     * Changes the reference. If this estimate compares A with C, and {@code other} compares B with C, the result
     * compares A with B.
     */
    public Estimate minus(Estimate other) {
        return new Estimate(
                value - other.value,
                Math.hypot(error, other.error),
                Math.min(freedom, other.freedom),
                Math.min(launches, other.launches));
    }

    public double speedup() {
        return Math.exp(-value);
    }

    /** The lower end of the speed-up's interval. */
    public double speedupLow() {
        return Math.exp(-bound(quantile(freedom)));
    }

    public double speedupHigh() {
        return Math.exp(-bound(-quantile(freedom)));
    }

    /** How many standard errors a reported interval reaches to each side. */
    public static double quantile(double freedom) {
        return new TDistribution(null, freedom).inverseCumulativeProbability((1 + Thresholds.INTERVAL) / 2);
    }
}
