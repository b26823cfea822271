package colltune.model;

import colltune.algorithms.Choice;

/** One way of running a collective that can be timed against another. */
public sealed interface Candidate {
    Candidate DEFAULT = new Default();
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
     * A choice that is not alone to praise or blame for a result.
     *
     * @param detail what else is particular, such as the algorithms that rules give its further calls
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

    /** The algorithm that it names, or the default choice. */
    Choice forced();
}
