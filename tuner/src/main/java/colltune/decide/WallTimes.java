package colltune.decide;

import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.math3.stat.descriptive.SummaryStatistics;

/**
 * Compares the wall times of a whole job under two setups, in seconds. It gives the verdict of {@code compare} on a
 * user's job, and says when that job has run often enough. The project's benchmarks of overhead use it too.
 *
 * <p>The i-th runs of A and B ran one after the other, and form a pair. Nothing is known of a job's noise beforehand,
 * so this is Student's paired test on the logarithms. Each look at the result is a chance of a false verdict, so the
 * result can be settled only after 6, 12 or 24 pairs. A time budget may end the runs sooner.
 */
public record WallTimes(List<Double> a, List<Double> b) {
    public static final int MOST_PAIRS = Thresholds.FIRST_PAIRS << (Thresholds.LOOKS - 1);

    public int pairs() {
        return Math.min(a.size(), b.size());
    }

    /** The longest run of either side. */
    public double longest() {
        return Math.max(Collections.max(a), Collections.max(b));
    }

    /** Returns the mean logarithm of B's time over A's. It needs at least two pairs. */
    public Estimate estimate() {
        SummaryStatistics ratios = new SummaryStatistics();
        IntStream.range(0, pairs()).forEach(i -> ratios.addValue(Math.log(b.get(i) / a.get(i))));
        return new Estimate(
                ratios.getMean(),
                Math.max(Thresholds.LEAST_NOISE, ratios.getStandardDeviation()) / Math.sqrt(pairs()),
                pairs() - 1,
                pairs());
    }

    public Difference verdict() {
        return Difference.ofFamily(List.of(estimate()), Thresholds.LEAST_GAIN).getFirst();
    }

    /**
     * Whether the runs can stop: there is a verdict, or no room is left for a difference that matters, or the most
     * pairs have run. It is false between two looks.
     */
    public boolean isSettled() {
        if (pairs() % Thresholds.FIRST_PAIRS != 0 || Integer.bitCount(pairs() / Thresholds.FIRST_PAIRS) != 1) {
            return false;
        }
        Estimate estimate = estimate();
        return pairs() >= MOST_PAIRS
                || verdict() != Difference.SAME
                || Math.max(estimate.speedupHigh(), 1 / estimate.speedupLow()) < Math.exp(Thresholds.SAME_WALL_TIME);
    }
}
