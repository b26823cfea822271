package colltune.algorithms;

import java.util.List;

/**
 * One algorithm of a collective, such as Allreduce's ring. {@link Catalog} lists the algorithms of tuned and libnbc,
 * and {@link HanChoices} those of han. An algorithm only says which parameters it has; a {@link Choice} gives them
 * values, and is what colltune times and writes into rules.
 *
 * @param id the number that selects the algorithm in a rules file or an MCA variable
 * @param since the first Open MPI version that has the algorithm, as 10 x major + minor: 41 means 4.1
 */
public record Algorithm(int id, String name, int since, Kind kind, List<Parameter> parameters) {

    /**
     * Which legal calls the algorithm breaks by design. An algorithm that breaks the order, ignores the lower bound or
     * splits the buffer may go only into a set of rules that makes the matching {@link Assumption}. Bugs of particular
     * releases are in {@link Fault}.
     */
    public enum Kind {
        SAFE,
        /** Combines operands out of rank order, and reports success. */
        BREAKS_ORDER,
        /** Writes outside its temporary buffer when a datatype's lower bound is not 0. */
        IGNORES_LOWER_BOUND,
        /**
         * Cuts the buffer by element count. The ranks then cut at different places if they describe the same data with
         * different datatypes.
         */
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

    /**
     * Returns this algorithm with the built-in value of each parameter, which is what forcing it gives when no other
     * MCA variable is set.
     */
    public Choice forced() {
        Choice choice = Choice.of(id);
        for (Parameter parameter : parameters) {
            choice = choice.with(parameter, parameter.builtIn());
        }
        return choice;
    }
}
