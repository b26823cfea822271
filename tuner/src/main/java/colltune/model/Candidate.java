package colltune.model;

import colltune.algorithms.Choice;

/** One way of running a collective that can be timed against another. */
public sealed interface Candidate {
    Candidate DEFAULT = new Default();
    Candidate LOADED = new Loaded();

    /** What Open MPI does without the change under test, be that tuned's table or han. */
    record Default() implements Candidate {
        @Override
        public Choice forced() {
            return Choice.DEFAULT;
        }
    }

    /** One of tuned's algorithms, forced. */
    record Tuned(Choice choice) implements Candidate {
        @Override
        public Choice forced() {
            return choice;
        }
    }

    /** Whatever the set under test selects, loaded as a job would load it. */
    record Loaded() implements Candidate {
        @Override
        public Choice forced() {
            return Choice.DEFAULT;
        }
    }

    static Candidate of(Choice choice) {
        return choice.isDefault() ? DEFAULT : new Tuned(choice);
    }

    /** The choice that it forces, which is the default one if it forces none. */
    Choice forced();
}
