package colltune.simulation;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.model.Measurement;
import colltune.model.Platform;
import colltune.model.Route;
import colltune.model.Router;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/**
 * The times of a real cluster as costs. Between the table's sizes and rank counts they follow a straight line on
 * logarithmic axes, and beyond them they stay as at the nearest.
 *
 * <p>What the table has not timed never wins: such a choice takes the default's time, and in such a collective all
 * algorithms are equal. The algorithm that the default runs gets the default's time too, or drift between two jobs would
 * pass for a gain.
 */
final class TableCosts implements Costs {
    private record Point(Collective collective, int ranks, long bytes) {}

    /** Over rank counts, over sizes, the time of each choice. Every point has the default. */
    private final Map<Collective, NavigableMap<Long, NavigableMap<Long, Map<Choice, Double>>>> times =
            new EnumMap<>(Collective.class);

    /** Repeated times count by their mean. A point at which the default was not timed is left out. */
    TableCosts(List<Measurement> table, Version version) {
        Map<Point, Map<Choice, Double>> points = table.stream()
                .collect(Collectors.groupingBy(
                        row -> new Point(
                                row.series().collective(), row.series().shape().ranks(), row.bytes()),
                        Collectors.groupingBy(Measurement::choice, Collectors.averagingDouble(Measurement::usec))));
        Router stock = Platform.assumed(version).standard();
        points.forEach((point, timed) -> {
            Double usual = timed.get(Choice.DEFAULT);
            if (usual != null) {
                Call call = new Call(version, point.collective(), point.ranks(), point.bytes(), Datatype.INT, true);
                Map<Choice, Double> own = new HashMap<>(timed);
                own.put(Route.code(call, stock.choice(call)), usual);
                times.computeIfAbsent(point.collective(), _ -> new TreeMap<>())
                        .computeIfAbsent((long) point.ranks(), _ -> new TreeMap<>())
                        .put(point.bytes(), own);
            }
        });
    }

    /** Those whose default was timed. */
    List<Collective> collectives() {
        return List.copyOf(times.keySet());
    }

    @Override
    public double usec(Call call, Choice choice) {
        NavigableMap<Long, NavigableMap<Long, Map<Choice, Double>>> counts = times.get(call.collective());
        return counts == null
                ? EQUAL.usec(call, choice)
                : between(
                        counts,
                        call.ranks(),
                        sizes ->
                                between(sizes, call.bytes(), own -> own.getOrDefault(choice, own.get(Choice.DEFAULT))));
    }

    private static <V> double between(NavigableMap<Long, V> known, long at, ToDoubleFunction<V> time) {
        long inside = Math.clamp(at, known.firstKey(), known.lastKey());
        Map.Entry<Long, V> below = known.floorEntry(inside);
        Map.Entry<Long, V> above = known.ceilingEntry(inside);
        double low = time.applyAsDouble(below.getValue());
        double from = Math.max(1, below.getKey());
        return inside <= from
                ? low
                : low
                        * Math.pow(
                                time.applyAsDouble(above.getValue()) / low,
                                Math.log(inside / from) / Math.log(above.getKey() / from));
    }
}
