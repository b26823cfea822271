package colltune.stats;

import java.util.ArrayList;
import java.util.List;

/**
 * Splits a noisy curve of estimates into stretches in which the values are about equal. The method is optimal
 * partitioning: it minimizes the squared deviations, measured in standard errors, plus a price for each stretch.
 *
 * <p>For example, ratios of 1.2, 1.0, 1.15 and 1.1 with errors of 0.1 stay one stretch. With errors of 0.01 each ratio
 * is a stretch of its own.
 *
 * <p>The judge calls each stretch a piece, and gives it one verdict. Pooling a piece's sizes averages out their noise,
 * while a size that really differs gets a verdict to itself. These stretches have nothing to do with the segments of a
 * message.
 */
public final class Segments {
    /** The most points in a stretch. More would hardly improve its mean, and the search would take quadratic time. */
    private static final int LONGEST = 64;

    private Segments() {}

    /** Returns the index in the curve at which each stretch ends, exclusive and in ascending order. */
    public static List<Integer> ends(List<Estimate> curve) {
        // cost[n] is the least cost of splitting the first n points, and start[n] is where their last stretch begins.
        double[] cost = new double[curve.size() + 1];
        int[] start = new int[curve.size() + 1];
        for (int end = 1; end <= curve.size(); end++) {
            cost[end] = Double.POSITIVE_INFINITY;
            double weights = 0;
            double sum = 0;
            double squares = 0;
            for (int first = end - 1; first >= Math.max(0, end - LONGEST); first--) {
                Estimate point = curve.get(first);
                double weight = 1 / Math.pow(Math.max(point.error(), Thresholds.LEAST_NOISE), 2);
                weights += weight;
                sum += weight * point.value();
                squares += weight * point.value() * point.value();
                double total = cost[first] + Thresholds.STEP_PRICE + (squares - sum * sum / weights) / 2;
                if (total < cost[end]) {
                    cost[end] = total;
                    start[end] = first;
                }
            }
        }
        List<Integer> ends = new ArrayList<>();
        for (int end = curve.size(); end > 0; end = start[end]) {
            ends.add(end);
        }
        return ends.reversed();
    }
}
