package colltune.fit;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Failure;
import colltune.model.Measurement;
import colltune.model.Series;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** Everything that a fit starts from. */
public final class Measurements {
    /** All fourteen collectives at fifty rank counts have about 200,000 combinations of size and choice. */
    public static final int MAX_CELLS = 1_000_000;

    public static final int MAX_ROWS = 20_000_000;
    public static final int MAX_SERIES = 10_000;

    private final Map<Series, Curves> curves = new HashMap<>();
    private final Map<Collective, Map<Choice, Measurement>> faults = new EnumMap<>(Collective.class);
    private int nextLaunch;
    private int rows;
    private int cells;

    public void add(Measurement measurement, Datatype type) {
        cells += curves.computeIfAbsent(measurement.series(), series -> new Curves(series, type))
                        .add(measurement)
                ? 1
                : 0;
        if (++rows > MAX_ROWS || cells > MAX_CELLS || curves.size() > MAX_SERIES) {
            throw Failure.usage("the input is over a limit: " + MAX_ROWS + " rows, " + MAX_CELLS
                    + " distinct points, or " + MAX_SERIES + " combinations of collective, rank count and layout");
        }
        nextLaunch = Math.max(nextLaunch, measurement.launch() + 1);
        if (measurement.status().disqualifies()) {
            faults.computeIfAbsent(measurement.series().collective(), _ -> new TreeMap<>())
                    .putIfAbsent(measurement.choice(), measurement);
        }
    }

    public SortedSet<Series> series() {
        return new TreeSet<>(curves.keySet());
    }

    public Optional<Curves> curves(Series series) {
        return Optional.ofNullable(curves.get(series));
    }

    /** A launch number that no measurement has yet. */
    public int nextLaunch() {
        return nextLaunch;
    }

    /** A choice that hung, crashed or was wrong anywhere is used nowhere, and neither are its algorithm's other parameters. */
    public boolean banned(Collective collective, Choice choice) {
        return !choice.isDefault()
                && faults.getOrDefault(collective, Map.of()).keySet().stream()
                        .anyMatch(other -> other.algorithm() == choice.algorithm());
    }

    /** The first fault of each choice. */
    public List<Measurement> faults() {
        return faults.values().stream()
                .flatMap(byChoice -> byChoice.values().stream())
                .toList();
    }
}
