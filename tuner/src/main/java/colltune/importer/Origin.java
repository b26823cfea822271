package colltune.importer;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import java.util.HashMap;
import java.util.Map;

/**
 * How a benchmark was run: its rank count, its ranks per host, and the forced algorithm with its parameters. OSU and
 * IMB print little of this, so {@code import}, {@code compare} and {@code investigate} piece it together from a launch
 * line, the user's options and the file's name, and label the file's times with it. 0 and the empty string mean not
 * known.
 */
public record Origin(int ranks, int ppn, String algorithm, Map<Parameter, Integer> parameters) {
    static final Origin UNKNOWN = new Origin(0, 0, "", Map.of());

    /** This origin, with each unknown value taken from the other origin. */
    Origin or(Origin other) {
        Map<Parameter, Integer> both = new HashMap<>(parameters);
        other.parameters.forEach((parameter, value) -> {
            if (value > 0) {
                both.merge(parameter, value, (own, _) -> own > 0 ? own : value);
            }
        });
        return new Origin(
                ranks > 0 ? ranks : other.ranks,
                ppn > 0 ? ppn : other.ppn,
                algorithm.isEmpty() ? other.algorithm : algorithm,
                both);
    }

    Origin withAlgorithm(String other) {
        return new Origin(ranks, ppn, other, parameters);
    }

    /**
     * The algorithm with its parameters. An unknown parameter gets the value that Open MPI uses when only the algorithm
     * is forced.
     */
    Choice choice(Collective collective) {
        Choice choice = Catalog.find(collective, Catalog.parse(collective, algorithm))
                .map(Algorithm::forced)
                .orElse(Choice.DEFAULT);
        for (Parameter parameter : Catalog.parameters(collective, choice)) {
            int value = parameters.getOrDefault(parameter, 0);
            choice = value > 0 ? choice.with(parameter, value) : choice;
        }
        return choice;
    }
}
