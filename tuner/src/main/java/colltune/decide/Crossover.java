package colltune.decide;

import colltune.algorithms.Choice;
import java.util.Locale;

/**
 * The message size from which {@code above} is the better choice instead of {@code below}, as {@link Crossing} finds
 * it. It places the boundary between two fitted rules, and a run's summary reports it with its interval.
 *
 * @param low with {@code high}, the 90% interval of that size if two curves cross; otherwise the range in which the
 *     change lies
 */
public record Crossover(Choice below, Choice above, long bytes, long low, long high, Kind kind) {

    /** How the change comes about. */
    public enum Kind {
        /** Two fitted cost curves cross. */
        CROSSING,
        /** Two fitted curves cross, but a single launch leaves the interval a guess. */
        ROUGH,
        /** A curve jumps, as at a protocol limit, or the data cannot tell more. */
        STEP,
        /** The built-in table changes its algorithm, at a size that is known exactly. */
        SWITCH;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
