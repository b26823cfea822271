package colltune.tune;

import colltune.algorithms.Assumption;
import colltune.fit.Crossover;
import colltune.fit.Fit;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Deployment;
import colltune.store.RunFolder;
import colltune.verify.Verifier;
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
 * @param crossovers those behind the top-level set
 * @param complete whether no budget cut the run short
 * @param evidence what fresh launches showed of it; none if the run is not verified
 */
public record Sets(
        Fit fit,
        Set<Assumption> assumed,
        Deployment top,
        SortedMap<String, Deployment> optIn,
        Map<Series, List<Crossover>> crossovers,
        List<Verifier.Evidence> evidence,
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

    void write(RunFolder folder) throws IOException {
        for (Map.Entry<String, Deployment> set : optIn.entrySet()) {
            folder.write(set.getKey(), set.getValue());
        }
        folder.write("", top);
    }
}
