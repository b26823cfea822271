package colltune.report;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.decide.SearchTimes;
import colltune.stats.Sample;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Builds the chart of one series for a run's page: each algorithm's time over the message sizes, with the crossovers
 * marked. The times are those that the rules were fitted to, so the chart shows a reader why a rule was proposed.
 *
 * <p>Each line has the times of exactly one choice, under the choice's full name. So "binomial" and "binomial" with a
 * segment size are two lines. A dashed line is a choice that needs a commutative operation.
 */
final class SeriesChart {
    private SeriesChart() {}

    /**
     * Draws the default, and for each algorithm the choice that was timed at the most message sizes. It also draws
     * every choice named in {@code deployed}, which are the choices that the rules of any set select.
     */
    static Chart of(SearchTimes times, Summary.Result result, List<Long> sizes, Set<String> deployed) {
        Collective collective = times.series().collective();
        Map<Choice, Long> timedSizes = times.sizes().stream()
                .flatMap(size -> times.choices(size).stream())
                .collect(Collectors.groupingBy(choice -> choice, TreeMap::new, Collectors.counting()));
        Map<Integer, Choice> mostTimed = new TreeMap<>();
        timedSizes.forEach((choice, count) -> mostTimed.merge(
                choice.algorithm(), choice, (old, other) -> count > timedSizes.getOrDefault(old, 0L) ? other : old));
        mostTimed.put(0, Choice.DEFAULT);

        List<Chart.Line> lines = new ArrayList<>();
        mostTimed.forEach((algorithm, choice) -> lines.add(line(times, choice, Html.colour(algorithm), sizes)));
        for (Choice choice : timedSizes.keySet()) {
            if (!mostTimed.containsValue(choice) && deployed.contains(Catalog.describe(collective, choice))) {
                lines.add(line(
                        times,
                        choice,
                        Html.spareColour(lines.stream().map(Chart.Line::colour).toList()),
                        sizes));
            }
        }
        return Chart.latency(
                collective + ", " + result.label(),
                sizes,
                lines,
                result.crossovers().stream()
                        .map(crossing -> new Chart.Mark(crossing.bytes(), crossing.low(), crossing.high()))
                        .toList());
    }

    /** The medians of the launches' times, with their quartiles. */
    private static Chart.Line line(SearchTimes times, Choice choice, String colour, List<Long> sizes) {
        Collective collective = times.series().collective();
        Chart.Line line = new Chart.Line(
                choice.isDefault() && times.owner() == Owner.HAN
                        ? "default (han)"
                        : Catalog.describe(collective, choice),
                colour,
                Catalog.needs(collective, choice).contains(Assumption.COMMUTATIVE),
                new ArrayList<>(),
                new ArrayList<>(),
                new ArrayList<>());
        for (long size : sizes) {
            // The times are kept as logarithms.
            double[] usec =
                    times.at(size, choice).values().map(Math::exp).sorted().toArray();
            boolean timed = usec.length > 0;
            line.y().add(timed ? Chart.rounded(Sample.median(usec)) : null);
            line.low().add(timed ? Chart.rounded(usec[usec.length / 4]) : null);
            line.high().add(timed ? Chart.rounded(usec[usec.length - 1 - usec.length / 4]) : null);
        }
        return line;
    }
}
