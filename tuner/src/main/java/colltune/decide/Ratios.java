package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.model.Series;
import colltune.stats.Estimate;
import colltune.stats.Term;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;

/**
 * How each choice compares with the default in one series, over message sizes. {@link BlockFit} fits the proposed rules
 * to these ratios, and {@link Crossing} finds crossovers in them. The ratios are measured by the search
 * ({@link SearchTimes}), or predicted: for an unmeasured rank count ({@link PredictedRatios}), or for han with faster
 * steps ({@link FasterSteps}).
 */
interface Ratios {
    Series series();

    Call call(long size);

    /** Returns the sizes at which a fit should compare the choices. */
    NavigableSet<Long> sizes();

    /** Returns every choice, other than the default, whose ratio is known at some size. */
    Set<Choice> choices();

    /** The sizes at which the default changes its algorithm. */
    List<Long> switches();

    /** Whether a choice runs just the code that the default runs. */
    boolean isDefaultAt(long size, Choice choice);

    /** The logarithm of a choice's time over the default's, at any size. */
    Estimate estimate(long size, Choice choice);

    /**
     * Returns the logarithm of the first choice's time over the second's at one of the {@link #sizes}, with as little
     * interpolation as possible.
     */
    default Estimate gap(long size, Choice first, Choice second) {
        return estimate(size, first).minus(estimate(size, second));
    }

    /**
     * Returns the measured times behind a {@link #gap}, as weighted terms. The list is empty if the ratios are
     * predicted.
     */
    default List<Term> terms(long size, Choice first, Choice second, double weight) {
        return List.of();
    }

    /** Returns the standard deviation of a single log ratio at this size. */
    double noise(long size);
}
