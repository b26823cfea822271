package colltune.site;

import colltune.algorithms.Choice;
import colltune.decide.SearchTimes;
import colltune.model.Grid;
import colltune.model.Texts;
import colltune.stats.Sample;
import colltune.stats.Thresholds;
import colltune.store.Event;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Detects drift: a change in the default's times from night to night, which is a sign that the cluster has changed.
 * After a week at 100 microseconds, 160 is drift and 140 is not.
 *
 * <p>Drift is reported in the night's log, the gauges and the site's page, and makes a collective due to be tuned
 * again. A change since the last night on many hosts marks the rules for large jobs as doubtful. Drift alone withdraws
 * no rule.
 */
final class Drift {

    private Drift() {}

    /**
     * Returns the default's median times at the grid's sizes, in microseconds, by series and size. The history keeps
     * these times as the night's baseline, which later nights compare their times with.
     */
    static Map<String, Map<Long, Double>> baseline(Collection<SearchTimes> allTimes, Grid grid) {
        Map<String, Map<Long, Double>> baseline = new LinkedHashMap<>();
        for (SearchTimes times : allTimes) {
            Map<Long, Double> medians = new TreeMap<>();
            grid.sizes(times.series()).stream()
                    .filter(times.sizes()::contains)
                    .forEach(size -> medians.put(
                            size,
                            Math.rint(1000
                                            * Math.exp(times.at(size, Choice.DEFAULT)
                                                    .median()))
                                    / 1000));
            baseline.put(times.series().toString(), medians);
        }
        baseline.values().removeIf(Map::isEmpty);
        return baseline;
    }

    /**
     * Returns a line for each series whose times tonight have drifted from those of the last few nights. A series needs
     * at least two earlier nights, because a single one may itself have been the outlier.
     */
    static List<String> between(List<Event> history, Map<String, Map<Long, Double>> tonight) {
        List<String> drift = new ArrayList<>();
        tonight.forEach((series, times) -> {
            List<Map<Long, Double>> earlier = lastTimes(history, series);
            if (earlier.size() > 1) {
                difference(earlier, times)
                        .ifPresent(stretch -> drift.add(series + ": " + stretch + " than on earlier nights"));
            }
        });
        return drift;
    }

    /** The default's times in a series on the last few nights, the newest first. */
    private static List<Map<Long, Double>> lastTimes(List<Event> history, String series) {
        return history.reversed().stream()
                .map(event -> event.baseline().get(series))
                .filter(Objects::nonNull)
                .limit(Thresholds.DRIFT_NIGHTS)
                .toList();
    }

    /**
     * Returns the drift that the site's page still shows. A drift is over when the series is back at its earlier times,
     * or when a later night has promoted rules for the new times.
     */
    static List<String> lasting(List<Event> history) {
        Map<String, String> lines = new LinkedHashMap<>();
        for (int i = history.size() - 1; i >= 0; i--) {
            Event night = history.get(i);
            for (String series : night.baseline().keySet()) {
                for (String line : night.drift()) {
                    if (line.startsWith(series + ": ")
                            && difference(
                                            lastTimes(history.subList(0, i), series),
                                            lastTimes(history, series).getFirst())
                                    .isPresent()) {
                        lines.putIfAbsent(series, line + ", since " + night.time());
                    }
                }
            }
            if (night.endsANight() && night.kind() == Event.Kind.PROMOTED) {
                break;
            }
        }
        return List.copyOf(lines.values());
    }

    /** A range of sizes in which the default takes {@code ratio} times as long tonight as on earlier nights. */
    record Stretch(long from, long to, double ratio) {
        @Override
        public String toString() {
            return "from " + Texts.size(from) + " to " + Texts.size(to) + " the default is "
                    + Texts.factor(Math.max(ratio, 1 / ratio)) + (ratio > 1 ? " slower" : " faster");
        }
    }

    /**
     * Returns the sizes at which a series differs tonight from one earlier night. The range counts only if it includes
     * the smallest or the largest size: a changed latency or bandwidth shows there, while a difference in the middle
     * may be chance.
     */
    static Optional<Stretch> since(Event night, String series, Map<String, Map<Long, Double>> baseline) {
        Map<Long, Double> tonight = baseline.getOrDefault(series, Map.of());
        return difference(List.of(night.baseline().getOrDefault(series, Map.of())), tonight)
                .filter(stretch -> stretch.from() == Collections.min(tonight.keySet())
                        || stretch.to() == Collections.max(tonight.keySet()));
    }

    /**
     * Returns the longest range of neighbouring sizes that have all drifted in one direction. Empty if that range has
     * fewer than {@link Thresholds#DRIFT_SIZES} sizes, unless it covers all of {@code times}.
     */
    static Optional<Stretch> difference(List<Map<Long, Double>> earlier, Map<Long, Double> times) {
        NavigableMap<Long, Double> longest = new TreeMap<>();
        NavigableMap<Long, Double> stretch = new TreeMap<>();
        for (Map.Entry<Long, Double> time : new TreeMap<>(times).entrySet()) {
            double ratio = ratio(
                    time.getValue(),
                    earlier.stream()
                            .map(night -> night.get(time.getKey()))
                            .filter(Objects::nonNull)
                            .mapToDouble(Double::doubleValue)
                            .sorted()
                            .toArray());
            if (ratio == 1 || stretch.values().stream().anyMatch(other -> (other > 1) != (ratio > 1))) {
                stretch = new TreeMap<>();
            }
            if (ratio != 1) {
                stretch.put(time.getKey(), ratio);
            }
            longest = stretch.size() > longest.size() ? stretch : longest;
        }
        if (longest.isEmpty() || longest.size() < Math.min(Thresholds.DRIFT_SIZES, times.size())) {
            return Optional.empty();
        }
        double ratio = Sample.median(
                longest.values().stream().mapToDouble(Double::doubleValue).toArray());
        return Optional.of(new Stretch(longest.firstKey(), longest.lastKey(), ratio));
    }

    /**
     * Returns tonight's time over the median of the earlier times, which must be sorted. Returns 1 for no drift: the
     * ratio is within {@link Thresholds#DRIFT}, or tonight's time is not clearly beyond every earlier time.
     */
    private static double ratio(double tonight, double[] earlier) {
        if (earlier.length == 0) {
            return 1;
        }
        double ratio = tonight / Sample.median(earlier);
        boolean slower =
                ratio > Thresholds.DRIFT && tonight > Thresholds.DRIFT_BEYOND_ALL * earlier[earlier.length - 1];
        boolean faster = ratio < 1 / Thresholds.DRIFT && tonight < earlier[0] / Thresholds.DRIFT_BEYOND_ALL;
        return slower || faster ? ratio : 1;
    }
}
