package colltune.tune;

import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import colltune.decide.Crossover;
import colltune.decide.Fit;
import colltune.decide.Gains;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.store.RunFolder;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;

/**
 * The sets of a run.
 *
 * @param optIn by subfolder
 * @param withheld the rules that only {@code --assume uniform-calls} would allow
 * @param crossovers those behind the top-level set
 * @param gains from launches that decided nothing or, in a run that is not verified, from the input
 * @param realSizeUpTo jobs of so many ranks or fewer proved to need launches of their own
 * @param complete whether neither a budget nor a lost host cut the run short
 */
public record Sets(
        Fit fit,
        Set<Assumption> assumed,
        Deployment top,
        SortedMap<String, Deployment> optIn,
        RuleTable withheld,
        Map<Series, List<Crossover>> crossovers,
        Gains gains,
        Map<Collective, Coverage> coverage,
        int realSizeUpTo,
        boolean complete) {
    public static final String COMMUTATIVE = "commutative";

    /** The layouts that get a subfolder: all of them, if there is more than one. */
    static List<Integer> layouts(Collection<Shape> shapes) {
        List<Integer> layouts = shapes.stream()
                .map(Shape::ppn)
                .filter(ppn -> ppn > 0)
                .distinct()
                .sorted()
                .toList();
        return layouts.size() > 1 ? layouts : List.of();
    }

    public static String folder(int ppn) {
        return "ppn-" + ppn;
    }

    /** Whether the opt-in set of a subfolder is meant for jobs of a shape. */
    public static boolean serves(String folder, Shape shape) {
        return folder.equals(COMMUTATIVE) || folder.equals(folder(shape.ppn()));
    }

    static RuleTable withheld(Fit fit, Set<Assumption> assumed) {
        return assumed.contains(Assumption.UNIFORM_CALLS)
                ? RuleTable.EMPTY
                : fit.needing(Assumption.UNIFORM_CALLS, assumed, _ -> true);
    }

    void write(RunFolder folder) throws IOException {
        for (Map.Entry<String, Deployment> set : optIn.entrySet()) {
            folder.write(set.getKey(), set.getValue());
        }
        folder.write("", top);
    }
}
