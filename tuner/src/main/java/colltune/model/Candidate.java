package colltune.model;

import colltune.algorithms.Choice;

/**
 * One way of running a collective that can be timed against another: the default, one algorithm, or a whole setup. A
 * candidate is only the name under which the {@link Journal} files times, so equal candidates share their times. It has
 * nothing to do with a release that waits for approval, which is also called a candidate.
 */
public sealed interface Candidate {
    Candidate DEFAULT = new Default();
    /** The challenger in a comparison of whole setups, which runs under its own MCA parameters. */
    Candidate LOADED = new Loaded(Choice.DEFAULT, "");

    /** What Open MPI does without the change under test, be that tuned's table or han. */
    record Default() implements Candidate {
        @Override
        public Choice forced() {
            return Choice.DEFAULT;
        }
    }

    /** An algorithm, forced or named by a rule. */
    record Tuned(Choice choice) implements Candidate {
        @Override
        public Choice forced() {
            return choice;
        }
    }

    /**
     * A choice together with other things that affect the result, such as loaded rules. A failure of such a candidate
     * does not by itself bar {@code choice}. If a set of rules was loaded, each algorithm that the rules chose for the
     * failed call gets a failure as a {@link Tuned} candidate, which bars the algorithm.
     *
     * @param detail what else sets the candidate apart, such as the algorithms that rules give its inner calls
     */
    record Loaded(Choice choice, String detail) implements Candidate {
        @Override
        public Choice forced() {
            return choice;
        }
    }

    static Candidate of(Choice choice) {
        return choice.isDefault() ? DEFAULT : new Tuned(choice);
    }

    /** Returns the choice that this candidate names, or {@link Choice#DEFAULT} if it names none. */
    Choice forced();
}
