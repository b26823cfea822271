package colltune.model;

import colltune.algorithms.Collective;
import java.util.function.ToIntFunction;

/** Where coll/han, and not tuned's table, is the default. This is the only definition of that. */
public interface Han {
    /** Whether han serves communicators of this shape. */
    boolean serves(Shape shape);

    default boolean owns(Series series) {
        return series.collective().has(Collective.Trait.HAN) && serves(series.shape());
    }

    /** han works on a communicator that spans hosts and has more than one rank on some. */
    static boolean fits(int ranks, int mostOnOneHost) {
        return mostOnOneHost > 1 && mostOnOneHost < ranks;
    }

    static Han of(boolean outranksTuned, ToIntFunction<Shape> mostOnOneHost) {
        return shape -> outranksTuned && fits(shape.ranks(), mostOnOneHost.applyAsInt(shape));
    }
}
