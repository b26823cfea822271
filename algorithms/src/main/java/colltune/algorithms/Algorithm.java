package colltune.algorithms;

import java.util.List;

/**
 * One of a collective's algorithms.
 *
 * @param since the first major and minor version that has it, as 10 x major + minor
 */
public record Algorithm(int id, String name, int since, Kind kind, List<Parameter> parameters) {

    /** What can go wrong with it. */
    public enum Kind {
        SAFE,
        /** Combines operands out of rank order, and reports success. */
        BREAKS_ORDER,
        /** Writes outside its temporary buffer when a datatype's lower bound is not 0. */
        IGNORES_LOWER_BOUND,
        /** Cuts the buffer by element count, which differs where ranks describe the same data differently. */
        SPLITS_BUFFER,
        /** Fails on any communicator that does not have two ranks. */
        TWO_RANKS
    }

    public boolean existsIn(Version version) {
        return version.atLeast(since / 10, since % 10);
    }

    public boolean runsOn(int ranks) {
        return kind != Kind.TWO_RANKS || ranks == 2;
    }

    /** What forcing this algorithm gives when no other variable is set. */
    public Choice forced() {
        Choice choice = Choice.of(id);
        for (Parameter parameter : parameters) {
            choice = choice.with(parameter, parameter.builtIn());
        }
        return choice;
    }
}
