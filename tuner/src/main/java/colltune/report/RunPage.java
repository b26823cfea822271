package colltune.report;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.decide.Fit;
import colltune.decide.Profile;
import colltune.launch.Secrets;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.stats.Sample;
import colltune.store.NightNote;
import colltune.store.RunInfo;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** report.html of a run. */
public record RunPage(
        RunInfo info, Summary summary, List<Part> parts, Map<String, String> ruleFiles, Optional<NightNote> night) {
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

    /** The rule at a size and its speed-up; empty text where the default is kept. */
    public record Cell(int algorithm, String text, String tip) {}

    /** A series' chart and its ranges. */
    public record Curve(Chart chart, Summary.Result result) {}

    public static String html(
            RunInfo info, Summary summary, Fit fit, Map<String, String> ruleFiles, Optional<NightNote> night) {
        Map<Series, Profile> profiles =
                fit.profiles().stream().collect(Collectors.toMap(Profile::series, profile -> profile));

        List<Part> parts = new ArrayList<>();
        summary.results().stream()
                .filter(result -> profiles.containsKey(result.series()))
                .collect(Collectors.groupingBy(Summary.Result::collective, LinkedHashMap::new, Collectors.toList()))
                .forEach((collective, results) ->
                        parts.add(part(collective, results, series -> requireNonNull(profiles.get(series)))));
        return Html.render("run.jte", new RunPage(info, summary, parts, ruleFiles, night));
    }

    /** Tells this page from those of other runs. */
    public String title() {
        List<Integer> ranks = info.shapes().stream().map(Shape::ranks).sorted().toList();
        return night.map(note -> "night " + note.run() + ", ").orElse("")
                + (parts.size() > 3
                        ? parts.size() + " collectives"
                        : Texts.list(parts.stream().map(Part::collective).toList()))
                + (ranks.isEmpty() ? "" : " on " + RangeText.ranks(ranks.getFirst(), ranks.getLast()) + " ranks")
                + ", Open MPI " + summary.openMpi() + ", " + info.created();
    }

    /** Each line that puts a set to use, by its label. A night's rules reach jobs only through its site. */
    public Map<String, String> deployLines() {
        if (night.isPresent()) {
            Map<String, String> lines = new LinkedHashMap<>();
            night.filter(NightNote::promoted).ifPresent(note -> {
                note.deployGuarded().ifPresent(line -> lines.put(SummaryText.RECOMMENDED, line));
                lines.put("To give a job the site's current rules", note.deploy());
            });
            return lines;
        }
        Map<String, String> lines = new LinkedHashMap<>(SummaryText.recommendation(summary));
        lines.putAll(summary.changesJobs() ? SummaryText.deploy(summary) : Map.of());
        summary.extras().stream()
                .filter(extra -> extra.rules() > 0 && !extra.deploy().isEmpty() && !extra.underTheGuard())
                .forEach(extra -> lines.put(extra.name() + " " + extra.condition(), extra.deploy()));
        return lines;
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

    private static Part part(String collective, List<Summary.Result> results, Function<Series, Profile> profiles) {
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
                    result.label(),
                    columns.stream().map(size -> cell(result, size)).toList()));
            curves.add(new Curve(chart(profile, result), result));
        }
        double speedup = SummaryText.meanSpeedup(results);
        return new Part(collective, speedup, columns.stream().map(Texts::size).toList(), rows, legend, curves);
    }

    private static Cell cell(Summary.Result result, long size) {
        return result.ranges().stream()
                .filter(range -> range.from() <= size && size <= range.to())
                .findFirst()
                .map(range -> new Cell(
                        range.algorithm(),
                        range.algorithm() == 0 ? "" : Texts.decimal(range.speedup(), 2),
                        RangeText.sizes(range) + ": "
                                + (range.algorithm() == 0
                                        ? range.before() + ", " + RangeText.kept(range)
                                        : range.after() + " instead of " + range.before())))
                .orElse(new Cell(0, "", "not measured"));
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
                    algorithm == 0 && profile.owner() == Owner.HAN
                            ? "default (han)"
                            : Catalog.label(collective, algorithm),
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
                collective + ", " + result.label(),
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
