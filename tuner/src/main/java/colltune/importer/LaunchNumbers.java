package colltune.importer;

import colltune.algorithms.Choice;
import colltune.model.Series;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Numbers the launches of one CSV file. Times with the same number are compared as a pair, so two choices share one
 * only where the file says that they ran together.
 */
final class LaunchNumbers {
    private record Curve(Series series, Choice choice) {}

    /** A curve's launches in order, and how many rows each size has had. */
    private record Repeats(List<Integer> launches, Map<Long, Integer> rows) {}

    private final Map<Integer, Integer> stated = new HashMap<>();
    private final Map<Curve, Repeats> repeats = new HashMap<>();
    /** Every number below this one is taken. */
    private int next;

    /** For a row that names its launch. It keeps that number, unless a row that names none already got it. */
    int stated(int launch) {
        return stated.computeIfAbsent(launch, number -> number < next ? unused() : number);
    }

    /** For a row that names no launch. The nth rows of all sizes of one choice count as one launch. */
    int unstated(Series series, Choice choice, long bytes) {
        Repeats curve = repeats.computeIfAbsent(
                new Curve(series, choice), _ -> new Repeats(new ArrayList<>(), new HashMap<>()));
        int nth = curve.rows().merge(bytes, 1, Integer::sum);
        if (nth > curve.launches().size()) {
            curve.launches().add(unused());
        }
        return curve.launches().get(nth - 1);
    }

    private int unused() {
        while (stated.containsKey(next)) {
            next++;
        }
        return next++;
    }
}
