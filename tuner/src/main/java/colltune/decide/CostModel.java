package colltune.decide;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import org.apache.commons.math3.fitting.leastsquares.LeastSquaresBuilder;
import org.apache.commons.math3.fitting.leastsquares.LevenbergMarquardtOptimizer;
import org.apache.commons.math3.linear.Array2DRowRealMatrix;
import org.apache.commons.math3.linear.ArrayRealVector;
import org.apache.commons.math3.linear.RealMatrix;
import org.apache.commons.math3.linear.RealVector;
import org.apache.commons.math3.util.Pair;

/**
 * How the time of one algorithm at one size grows with the rank count: a fixed cost, a cost for each level of a tree, one
 * for each rank, and an extra step where the count is no power of two. Levenberg-Marquardt fits the four to a few nearby
 * counts. What the fit misses at those is interpolated, so the model only says how the curve bends between them.
 */
final class CostModel {
    private static final int TERMS = 4;

    /** Where the data cannot tell the terms apart, this weight keeps their shares alike. */
    private static final double PRIOR = 0.03;

    private static final int ITERATIONS = 12;

    private final NavigableMap<Integer, Double> logTimes;
    private final double[] logCosts;

    /** The logarithms of the times, at one rank count or more. */
    CostModel(NavigableMap<Integer, Double> logTimes) {
        this.logTimes = logTimes;
        double[] start = Arrays.stream(terms(logTimes.lastKey() | 1))
                .map(term -> logTimes.lastEntry().getValue() - Math.log(TERMS * term))
                .toArray();
        // The extra step is expected to cost as much as a level.
        start[TERMS - 1] = start[1];
        logCosts = new LevenbergMarquardtOptimizer()
                .optimize(new LeastSquaresBuilder()
                        .start(start)
                        .target(new double[logTimes.size() + TERMS])
                        .model(point -> residuals(point.toArray(), start))
                        .checker((iteration, _, _) -> iteration >= ITERATIONS)
                        .maxIterations(Integer.MAX_VALUE)
                        .maxEvaluations(Integer.MAX_VALUE)
                        .build())
                .getPoint()
                .toArray();
    }

    private static double[] terms(int ranks) {
        return new double[] {
            1, Integer.SIZE - Integer.numberOfLeadingZeros(ranks - 1), ranks, Integer.bitCount(ranks) == 1 ? 0 : 1
        };
    }

    private static double[] parts(double[] logCosts, int ranks) {
        double[] parts = terms(ranks);
        Arrays.setAll(parts, i -> parts[i] * Math.exp(logCosts[i]));
        return parts;
    }

    private Pair<RealVector, RealMatrix> residuals(double[] point, double[] start) {
        double[] residuals = new double[logTimes.size() + TERMS];
        double[][] slopes = new double[residuals.length][TERMS];
        int row = 0;
        for (Map.Entry<Integer, Double> known : logTimes.entrySet()) {
            double[] parts = parts(point, known.getKey());
            double total = Arrays.stream(parts).sum();
            residuals[row] = Math.log(total) - known.getValue();
            Arrays.setAll(slopes[row++], i -> parts[i] / total);
        }
        for (int i = 0; i < TERMS; i++) {
            residuals[row + i] = PRIOR * (point[i] - start[i]);
            slopes[row + i][i] = PRIOR;
        }
        return new Pair<>(new ArrayRealVector(residuals, false), new Array2DRowRealMatrix(slopes, false));
    }

    private double fitted(int ranks) {
        return Math.log(Arrays.stream(parts(logCosts, ranks)).sum());
    }

    /** The logarithm of the time at any rank count. */
    double at(int ranks) {
        int inside = Math.clamp(ranks, logTimes.firstKey(), logTimes.lastKey());
        Map.Entry<Integer, Double> below = requireNonNull(logTimes.floorEntry(inside));
        Map.Entry<Integer, Double> above = requireNonNull(logTimes.ceilingEntry(inside));
        return fitted(ranks)
                + between(
                        below.getKey(),
                        below.getValue() - fitted(below.getKey()),
                        above.getKey(),
                        above.getValue() - fitted(above.getKey()),
                        inside);
    }

    /** Interpolates over the logarithm of x. */
    static double between(double x0, double y0, double x1, double y1, double x) {
        return x0 == x1 ? y0 : y0 + (y1 - y0) * Math.log(x / x0) / Math.log(x1 / x0);
    }
}
