package colltune.importer;

import colltune.algorithms.Choice;
import colltune.model.Series;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives a launch number to each row that is read from one user's table or one file of colltune's CSV. Times with the
 * same launch number are later compared as a pair, so two algorithms share a number only where the file says that they
 * ran in the same launch.
 */
final class LaunchNumbers {
    /** The times of one algorithm, with its parameters, at one collective, rank count and layout. */
    private record Curve(Series series, Choice choice) {}

    /** The launch numbers that one {@link Curve} has got, in order, and how many rows each of its sizes has had. */
    private record Repeats(List<Integer> launches, Map<Long, Integer> rows) {}

    /** Maps each number in the file's column "launch" to the number that its rows get. */
    private final Map<Integer, Integer> stated = new HashMap<>();

    private final Map<Curve, Repeats> repeats = new HashMap<>();
    /** Every number below this one is taken. */
    private int next;

    /**
     * The launch number for a row that states one. The stated number is kept unless it may already have been handed
     * out.
     */
    int stated(int launch) {
        return stated.computeIfAbsent(launch, number -> number < next ? unused() : number);
    }

    /**
     * The launch number for a row that states none. Within one {@link Curve}, the first rows of all sizes count as one
     * launch, the second rows of all sizes as another, and so on.
     */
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
