package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.model.Series;
import colltune.stats.Estimate;
import colltune.stats.Term;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;

/** How each choice compares with the default in one series, be that measured or predicted. */
interface Ratios {
    Series series();

    Call call(long size);

    /** Those at which a fit should look. */
    NavigableSet<Long> sizes();

    /** Every choice but the default that is known somewhere. */
    Set<Choice> choices();

    /** The sizes at which the default changes its algorithm. */
    List<Long> switches();

    /** Whether a choice runs just the code that the default runs. */
    boolean isDefaultAt(long size, Choice choice);

    /** The logarithm of a choice's time over the default's, at any size. */
    Estimate estimate(long size, Choice choice);

    /** One choice against another at one of the sizes, with as little interpolation as can be. */
    default Estimate gap(long size, Choice first, Choice second) {
        return estimate(size, first).minus(estimate(size, second));
    }

    /** The times behind such a gap; none if it is predicted. */
    default List<Term> terms(long size, Choice first, Choice second, double weight) {
        return List.of();
    }

    /** The standard deviation of one ratio. */
    double noise(long size);
}
