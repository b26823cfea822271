package colltune.probe;

import colltune.algorithms.Choice;
import java.util.Map;

/** One way of running a collective. Each gets a communicator of its own. */
public sealed interface Contender {
    /** Whatever the launch's parameters select. */
    Contender CONFIGURED = new Forced(Choice.DEFAULT);

    /** A forced algorithm, taken out of han's hands. The default choice forces nothing. */
    record Forced(Choice choice) implements Contender {}

    /** Open MPI's own decision in a launch that has loaded rules, with these variables put back. */
    record Stock(Map<String, Integer> variables) implements Contender {}

    /** The configured choice, called several times at another size than the task's. */
    record Resized(long bytes, int calls) implements Contender {}
}
