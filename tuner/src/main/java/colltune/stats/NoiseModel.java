package colltune.stats;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.commons.math3.util.ResizableDoubleArray;

/**
 * Estimates the {@link Noise} of a series (one collective at one rank count and layout) in one calling style, at each
 * size. The noise gives the standard errors of the comparisons that are made from these times, in the search as in the
 * judge. A single point has too few values to show its noise, so the model pools nearby sizes and all curves. A curve
 * here holds one candidate's times, or its ratios to another candidate, by size.
 *
 * <p>The scatter of a point's values over launches gives the total noise. A launch that is slow throughout shifts
 * neighbouring sizes alike, so the differences between neighbouring sizes give the noise within a launch. The rest is
 * the noise between launches.
 */
public final class NoiseModel {
    private static final int OCTAVES = Long.SIZE + 1;

    /** The most values that are used of one point, and below, of one octave. More would cost time and add nothing. */
    private static final int ENOUGH_OF_A_POINT = 16;

    private static final int ENOUGH_OF_AN_OCTAVE = 400;

    private final Scatter total = new Scatter();
    private final Scatter within = new Scatter();
    private final Map<Integer, Noise> byOctave = new HashMap<>();
    private final Noise assumed;

    /** The total variance over all sizes. The estimate at a size leans on it where nearby sizes have few values. */
    private final double wholeTotal;

    /** Like {@link #wholeTotal}, for the variance within a launch. */
    private final double wholeWithin;

    /** The most launches that any point has. */
    private int launches = 1;

    /**
     * Fits the model to some curves.
     *
     * @param curves each curve maps a size to the sample at that size
     * @param assumed the noise to assume where the samples say little
     */
    public NoiseModel(List<NavigableMap<Long, Sample>> curves, Noise assumed) {
        this.assumed = assumed;
        for (NavigableMap<Long, Sample> curve : curves) {
            Sample previous = null;
            for (Map.Entry<Long, Sample> point : curve.entrySet()) {
                Sample sample = point.getValue();
                if (sample.count() > 1) {
                    launches = Math.max(launches, sample.count());
                    total.add(octave(point.getKey()), sample, 1);
                    if (previous != null) {
                        // A difference has twice the variance of one value, so it is scaled by the root of a half.
                        within.add(octave(point.getKey()), sample.minus(previous), Math.sqrt(0.5));
                    }
                    previous = sample;
                }
            }
        }
        wholeTotal = total.variance(0, OCTAVES, Math.pow(assumed.total(), 2), Thresholds.ASSUMED_FREEDOM);
        wholeWithin = within.variance(
                0, OCTAVES, wholeTotal * Math.pow(assumed.within() / assumed.total(), 2), Thresholds.ASSUMED_FREEDOM);
    }

    private static int octave(long size) {
        return Long.SIZE - Long.numberOfLeadingZeros(size);
    }

    public Noise at(long size) {
        return byOctave.computeIfAbsent(octave(size), this::around);
    }

    private Noise around(int octave) {
        int from = octave - Thresholds.NOISE_OCTAVES;
        int to = octave + Thresholds.NOISE_OCTAVES;
        double all = total.variance(from, to, wholeTotal, Thresholds.POOLED_FREEDOM);
        double withinVariance = Math.min(
                all, within.variance(from, to, all * Math.min(1, wholeWithin / wholeTotal), Thresholds.POOLED_FREEDOM));
        // The noise between launches is seen only once per launch, however many sizes the launch timed.
        double shared =
                blend(all - withinVariance, launches - 1, Math.pow(assumed.between(), 2), Thresholds.ASSUMED_FREEDOM);
        return new Noise(Math.max(Thresholds.LEAST_NOISE, Math.sqrt(withinVariance)), Math.sqrt(shared));
    }

    /** Averages a measured variance and a prior variance, each weighted by its degrees of freedom. */
    private static double blend(double seen, double freedom, double prior, double priorFreedom) {
        return (freedom * seen + priorFreedom * prior) / (freedom + priorFreedom);
    }

    /** How far values lie from their points' means, by octave. */
    private static final class Scatter {
        /**
         * Three standard deviations of a normal distribution, as a multiple of the median distance from the mean. A
         * value that lies further off counts as lying this far.
         */
        private static final double OUTLIER = 3 * 1.4826;

        private final NavigableMap<Integer, ResizableDoubleArray> distances = new TreeMap<>();
        private final double[] freedom = new double[OCTAVES + 1];

        void add(int octave, Sample sample, double scale) {
            int n = Math.min(sample.count(), ENOUGH_OF_A_POINT);
            ResizableDoubleArray known = distances.computeIfAbsent(octave, _ -> new ResizableDoubleArray());
            if (n > 1 && known.getNumElements() < ENOUGH_OF_AN_OCTAVE) {
                double mean = 0;
                for (int i = 0; i < n; i++) {
                    mean += sample.value(i) / n;
                }
                for (int i = 0; i < n; i++) {
                    known.addElement(scale * Math.abs(sample.value(i) - mean) * Math.sqrt(n / (n - 1.0)));
                }
                freedom[octave] += n - 1;
            }
        }

        double variance(int from, int to, double prior, double priorFreedom) {
            ResizableDoubleArray pooled = new ResizableDoubleArray();
            double seen = 0;
            for (Map.Entry<Integer, ResizableDoubleArray> octave :
                    distances.subMap(from, true, to, true).entrySet()) {
                pooled.addElements(octave.getValue().getElements());
                seen += freedom[octave.getKey()];
            }
            if (seen == 0) {
                return prior;
            }
            double[] values = pooled.getElements();
            double limit = OUTLIER * Sample.median(values);
            double squares = 0;
            for (double distance : values) {
                squares += Math.min(distance * distance, limit * limit);
            }
            return blend(squares / values.length, seen, prior, priorFreedom);
        }
    }
}
