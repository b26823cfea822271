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

/** One way of running a collective. Each gets a communicator of its own. */
public sealed interface Contender {
    /** Whatever the launch's parameters select. */
    Contender CONFIGURED = new Forced(Choice.DEFAULT);

    /**
     * A forced algorithm, taken out of han's hands. The default choice forces nothing.
     *
     * @param rules those that the communicator obeys instead of the launch's own, if any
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

        /** The variables that Open MPI reads in each call. han makes its inner communicators in the first. */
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

    /** The configured choice, called several times at another size than the task's. */
    record Resized(long bytes, int calls) implements Contender {}
}
