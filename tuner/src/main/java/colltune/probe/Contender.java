package colltune.probe;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Parameter;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One way of running a collective that a {@link Task} times or inspects, such as a forced algorithm or a set of rules.
 * The controller, which is the colltune process that the user started, lists contenders in the tasks that it sends to
 * the ranks, and gets a result for each. In the ranks, {@link CandidateCommunicators} gives each way a separate
 * communicator, so that one launch can compare them.
 */
public sealed interface Contender {
    /** Whatever the launch's parameters select. */
    Contender CONFIGURED = new Forced(Choice.DEFAULT);

    /**
     * Runs a chosen algorithm. han is told to pass the call to the component that has the algorithm.
     * {@link Choice#DEFAULT} forces nothing.
     *
     * @param rules the rules that the communicator obeys, or null for the rules that the launch started with
     */
    record Forced(Choice choice, @Nullable Rules rules) implements Contender {
        public Forced(Choice choice) {
            this(choice, null);
        }

        /** The variables that tuned copies when the communicator is made. */
        public Map<String, Integer> atCreation(Collective collective) {
            Map<String, Integer> variables = new TreeMap<>(rules == null ? Map.of() : rules.variables());
            if (HanChoices.isNumbered(choice) && collective.isBlocking()) {
                variables.put(Mca.forcedAlgorithm(collective), choice.algorithm());
            } else if (choice.equals(HanChoices.TABLE)) {
                variables.put(Mca.USE_RULES, 0);
            }
            return withParameters(variables, collective, false);
        }

        /** The variables that Open MPI reads in each call. han also makes its inner communicators in the first call. */
        public Map<String, Integer> duringCalls(Collective collective) {
            Map<String, Integer> variables = new TreeMap<>(rules == null ? Map.of() : rules.variables());
            if (HanChoices.isOwn(choice)) {
                variables.put(Mca.hanAlgorithm(collective), HanChoices.number(collective, choice));
            }
            if (!choice.isDefault() && !collective.isBlocking()) {
                variables.put(Mca.forcedAlgorithm(collective), choice.algorithm());
            } else if (!choice.isDefault()) {
                variables.put(Mca.hanModule(collective), Mca.HAN_COMPONENTS.indexOf(HanChoices.component(choice)));
            }
            return withParameters(variables, collective, true);
        }

        /**
         * Adds the choice's parameters, such as a segment size: either those that are read in each call
         * ({@code processWide}), or those that a communicator copies.
         */
        private Map<String, Integer> withParameters(
                Map<String, Integer> variables, Collective collective, boolean processWide) {
            for (Parameter parameter : Catalog.parameters(collective, choice)) {
                if (parameter.processWide() == processWide) {
                    variables.put(parameter.variable(collective), parameter.of(choice));
                }
            }
            return variables;
        }
    }

    /**
     * What the launch's parameters select, called {@code calls} times at {@code bytes} instead of once at the task's
     * size. For example, two calls of 32 KiB can be timed against one call of 64 KiB. {@code investigate} uses this to
     * scan the sizes around a spike.
     */
    record Resized(long bytes, int calls) implements Contender {}
}
