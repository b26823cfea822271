package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/**
 * What a rule promises in one series: over its sizes it beats the default, and at none does it lose in any style.
 *
 * @param stations the sizes at which that is tested, in order
 */
public record Claim(Series series, Steps.Step<Choice> rule, List<Station> stations) {
    /** A size, as a point in each style. It has none where the rule names just what the default runs. */
    record Station(long bytes, List<Point> points) {}

    /** The claims of a table's rules in these shapes. Each is tested at its ends and at random sizes between them. */
    public static List<Claim> of(Conditions conditions, Deployment set, List<Shape> shapes, Random random) {
        List<Claim> claims = new ArrayList<>();
        for (Collective collective : set.table().steered()) {
            for (Shape shape : shapes) {
                Series series = new Series(collective, shape);

                for (Steps.Step<Choice> rule :
                        set.table().bySize(conditions.call(series, 0)).steps()) {
                    List<Station> stations = rule.value().isDefault()
                            ? List.of()
                            : sizes(conditions.grid().of(collective), collective, rule, random).stream()
                                    .map(size -> station(conditions, series, rule, size))
                                    .toList();
                    if (stations.stream().anyMatch(station -> !station.points().isEmpty())) {
                        claims.add(new Claim(series, rule, stations));
                    }
                }
            }
        }
        return claims;
    }

    /** One in each octave, and two where the size matters more than the latency. A loss costs the rule its two neighbouring stretches. */
    private static SortedSet<Long> sizes(Grid grid, Collective collective, Steps.Step<Choice> rule, Random random) {
        long middle = Math.clamp(StyleCheck.LATENCY_BOUND, rule.from(), rule.to());
        SortedSet<Long> sizes =
                new TreeSet<>(grid.sample(collective, new Steps.Step<>(rule.from(), middle, rule.value()), 1, random));
        if (sizes.size() > 1 && grid.first(new Steps.Step<>(middle, rule.to(), rule.value())) <= grid.last(rule)) {
            sizes.remove(sizes.last());
        }
        sizes.addAll(grid.sample(collective, new Steps.Step<>(middle, rule.to(), rule.value()), 0.5, random));
        return sizes;
    }

    private static Station station(Conditions conditions, Series series, Steps.Step<Choice> rule, long size) {
        if (conditions.isDefault(series, size, rule.value())) {
            return new Station(size, List.of());
        }
        List<Point> points = new ArrayList<>(List.of(Point.of(series, Style.PLAIN, size)));
        for (Style style : conditions.styles(series, size)) {
            // Wider elements round the size, which must stay nearby and inside the rule.
            long width = style.width(conditions.grid().type());
            long rounded = Math.ceilDiv(size, width) * width;
            rounded -= rule.contains(rounded) ? 0 : width;
            if (rule.contains(rounded) && rounded <= 2 * size && size <= 2 * rounded) {
                points.add(Point.of(series, style, rounded));
            }
        }
        return new Station(size, points);
    }

    /** With just some of its points. Its stations stay, so a loss costs the same sizes. */
    public Claim only(Predicate<Point> kept) {
        return new Claim(
                series,
                rule,
                stations.stream()
                        .map(station -> new Station(
                                station.bytes(),
                                station.points().stream().filter(kept).toList()))
                        .toList());
    }

    /** The rule's part of all the sizes of its series, by their weight. */
    double share(Grid grid) {
        NavigableSet<Long> sizes = new TreeSet<>(grid.of(series.collective()).sizes(series));
        stations.forEach(station -> sizes.add(station.bytes()));
        ToDoubleFunction<Long> weight = size -> Profile.weight(sizes, size, series, grid.demand());
        return sizes.size() == 1
                ? 1
                : sizes.stream().filter(rule::contains).mapToDouble(weight).sum()
                        / sizes.stream().mapToDouble(weight).sum();
    }

    public List<Point> points() {
        return stations.stream().flatMap(station -> station.points().stream()).toList();
    }

    /** The plain points of the stations whose points all pass a test. */
    List<Point> plain(Predicate<Point> passes) {
        return stations.stream()
                .filter(station ->
                        !station.points().isEmpty() && station.points().stream().allMatch(passes))
                .map(station -> station.points().getFirst())
                .toList();
    }

    /** The ranges that have a station at an end where some point fails a test. Where size cannot select a rule, that is all of it. */
    List<Steps.Step<Choice>> outside(Predicate<Point> passes, Version version) {
        List<Boolean> good = stations.stream()
                .map(station -> station.points().stream().allMatch(passes))
                .toList();
        if (!good.contains(false)) {
            return List.of();
        }
        if (!series.collective().looksUpSize(version)) {
            return List.of(rule);
        }
        Steps.Builder<Choice> failed = new Steps.Builder<>(Choice.DEFAULT).set(rule.from(), rule.to(), rule.value());
        for (int i = 0; i + 1 < stations.size(); i++) {
            if (good.get(i) && good.get(i + 1)) {
                failed.set(
                        i == 0 ? rule.from() : stations.get(i).bytes(),
                        i + 2 == stations.size()
                                ? rule.to()
                                : stations.get(i + 1).bytes() + 1,
                        Choice.DEFAULT);
            }
        }
        return failed.build().steps().stream()
                .filter(range -> !range.value().isDefault())
                .toList();
    }

    /** A table with a choice in a range of this series' sizes. */
    RuleTable paint(Conditions conditions, RuleTable table, Steps.Step<?> range, Choice choice) {
        Call call = conditions.call(series, 0);
        return table.withBySize(call, table.bySize(call).with(range.from(), range.to(), choice));
    }

    @Override
    public String toString() {
        return series + ": " + Catalog.describe(series.collective(), rule.value()) + " from " + Texts.size(rule.from());
    }
}
