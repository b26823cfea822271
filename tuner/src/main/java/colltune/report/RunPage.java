package colltune.report;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.decide.Fit;
import colltune.decide.Policy;
import colltune.decide.Profile;
import colltune.launch.Secrets;
import colltune.model.Series;
import colltune.model.SharedBlocks;
import colltune.model.Texts;
import colltune.stats.Estimate;
import colltune.stats.Sample;
import colltune.store.RunInfo;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** report.html of a run. */
public record RunPage(RunInfo info, Summary summary, List<Part> parts, Map<String, String> ruleFiles) {
    private static final int MAX_COLUMNS = 30;
    private static final int MAX_POINTS = 200;

    /** One collective: its map of ranks by size, and a chart for each row of the map. */
    public record Part(
            String collective,
            double speedup,
            List<String> columns,
            List<MapRow> rows,
            Map<Integer, String> legend,
            List<Curve> curves) {}

    /** One shape in the map. */
    public record MapRow(String label, List<Cell> cells) {}

    /** The chosen algorithm, and the default's time over the best safe one; empty text where nothing was measured. */
    public record Cell(int algorithm, String text, String tip, boolean far) {}

    /** A series' chart and its ranges. */
    public record Curve(Chart chart, Summary.Result result) {}

    public static String html(RunInfo info, Summary summary, Fit fit, Map<String, String> ruleFiles) {
        Map<Series, Profile> profiles =
                fit.profiles().stream().collect(Collectors.toMap(Profile::series, profile -> profile));
        Set<Assumption> assumed =
                info.settings().getOrDefault("assume", "").isEmpty() ? Set.of() : Set.of(Assumption.UNIFORM_CALLS);
        Policy policy = new Policy(fit.platform(), fit.journal(), assumed, SharedBlocks.NONE);
        List<Part> parts = new ArrayList<>();
        summary.results().stream()
                .filter(result -> profiles.containsKey(result.series()))
                .collect(Collectors.groupingBy(Summary.Result::collective, LinkedHashMap::new, Collectors.toList()))
                .forEach((collective, results) ->
                        parts.add(part(collective, results, series -> requireNonNull(profiles.get(series)), policy)));
        return Html.render("run.jte", new RunPage(info, summary, parts, ruleFiles));
    }

    /** How the run was made, as names and values. */
    public Map<String, String> environment() {
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("made", info.created() + " by colltune " + info.colltune());
        facts.putAll(info.installation());
        facts.put("host names", Texts.list(info.hosts()));
        facts.putAll(Secrets.settings(info.settings()));
        facts.put(
                "cost",
                summary.cost().launches() == 0
                        ? ""
                        : Texts.decimal(summary.cost().seconds(), 0) + " s, "
                                + Texts.count(summary.cost().launches(), "launch") + ", seed " + info.seed());
        facts.values().removeIf(String::isEmpty);
        return facts;
    }

    private static Part part(
            String collective, List<Summary.Result> results, Function<Series, Profile> profiles, Policy policy) {
        TreeSet<Long> all = results.stream()
                .flatMap(result -> profiles.apply(result.series()).sizes().stream())
                .collect(Collectors.toCollection(TreeSet::new));
        List<Long> powers =
                all.stream().filter(size -> Long.bitCount(size) <= 1).toList();
        List<Long> columns = thinned(powers.size() >= Math.min(3, all.size()) ? powers : List.copyOf(all), MAX_COLUMNS);
        Map<Integer, String> legend = new TreeMap<>(Map.of(0, "default kept"));
        List<MapRow> rows = new ArrayList<>();
        List<Curve> curves = new ArrayList<>();
        for (Summary.Result result : results) {
            Profile profile = profiles.apply(result.series());
            result.ranges()
                    .forEach(range -> legend.putIfAbsent(
                            range.algorithm(), Catalog.label(profile.series().collective(), range.algorithm())));
            rows.add(new MapRow(
                    profile.series().shape().toString(),
                    columns.stream()
                            .map(size -> cell(profile, result, size, policy))
                            .toList()));
            curves.add(new Curve(chart(profile, result), result));
        }
        double speedup = Math.exp(results.stream()
                .mapToDouble(result -> Math.log(result.speedup()))
                .average()
                .orElse(0));
        return new Part(
                collective,
                speedup,
                columns.stream()
                        .map(size -> Texts.size(size).replaceAll(" |i?B", ""))
                        .toList(),
                rows,
                legend,
                curves);
    }

    private static Cell cell(Profile profile, Summary.Result result, long size, Policy policy) {
        Optional<Summary.Range> range = result.ranges().stream()
                .filter(each -> each.from() <= size && size <= each.to())
                .findFirst();
        if (range.isEmpty() || !profile.sizes().contains(size)) {
            return new Cell(0, "", "not measured", false);
        }
        // One lucky launch is no best, where others have several.
        int enough = Math.min(2, profile.times(size, Choice.DEFAULT).count());
        double factor = Math.max(
                1,
                profile.choices(size).stream()
                        .filter(choice -> policy.allows(profile.call(size), choice))
                        .flatMap(choice -> profile.measured(size, choice).stream())
                        .filter(estimate -> estimate.launches() >= enough)
                        .mapToDouble(Estimate::speedup)
                        .max()
                        .orElse(1));
        return new Cell(
                range.get().algorithm(),
                Texts.decimal(factor, factor < 9.95 ? 1 : 0),
                Texts.size(size) + ": " + range.get().after() + "; the default takes " + Texts.factor(factor)
                        + " the time of the best safe algorithm",
                factor >= 1.5);
    }

    /** Each curve is the median of the measured times, with its quartiles, for the fastest parameters of its algorithm. */
    private static Chart chart(Profile profile, Summary.Result result) {
        Collective collective = profile.series().collective();
        List<Long> sizes = thinned(List.copyOf(profile.sizes()), MAX_POINTS);
        List<Chart.Line> lines = new ArrayList<>();
        for (int algorithm : Stream.concat(
                        Stream.of(0), profile.choices().stream().map(Choice::algorithm))
                .distinct()
                .toList()) {
            Chart.Line line = new Chart.Line(
                    Catalog.label(collective, algorithm),
                    Html.colour(algorithm),
                    Catalog.needs(collective, Choice.of(algorithm)).contains(Assumption.COMMUTATIVE),
                    new ArrayList<>(),
                    new ArrayList<>(),
                    new ArrayList<>());
            for (long size : sizes) {
                Optional<double[]> spread = Stream.concat(Stream.of(Choice.DEFAULT), profile.choices(size).stream())
                        .filter(choice -> choice.algorithm() == algorithm)
                        .map(choice -> profile.times(size, choice)
                                .values()
                                .map(Math::exp)
                                .sorted()
                                .toArray())
                        .min(Comparator.comparingDouble(Sample::median));
                line.y()
                        .add(spread.map(values -> Chart.rounded(Sample.median(values)))
                                .orElse(null));
                line.low()
                        .add(spread.map(values -> Chart.rounded(values[values.length / 4]))
                                .orElse(null));
                line.high()
                        .add(spread.map(values -> Chart.rounded(values[values.length - 1 - values.length / 4]))
                                .orElse(null));
            }
            lines.add(line);
        }
        return new Chart(
                profile.series().toString(),
                "latency",
                sizes,
                lines,
                result.crossovers().stream()
                        .map(crossing -> new Chart.Mark(crossing.bytes(), crossing.low(), crossing.high()))
                        .toList());
    }

    private static List<Long> thinned(List<Long> sizes, int most) {
        int stride = Math.max(1, Math.ceilDiv(sizes.size(), most));
        return IntStream.range(0, sizes.size())
                .filter(i -> i % stride == 0)
                .mapToObj(sizes::get)
                .toList();
    }
}
