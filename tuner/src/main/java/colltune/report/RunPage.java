package colltune.report;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Catalog;
import colltune.decide.FitData;
import colltune.decide.SearchTimes;
import colltune.launch.Secrets;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.store.NightNote;
import colltune.store.RunInfo;
import colltune.store.Summary;
import java.nio.file.Path;
import java.util.ArrayList;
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

/**
 * The HTML page of a run, and the data that its template run.jte reads. {@code tune}, {@code fit} and a night write the
 * page as report.html when the run ends, and a night rewrites it to say what the site did with the rules.
 * {@code report} makes the page anew from the run's files. Beside the summary, each collective gets a map, which is a
 * table of the top-level set's speed-ups by layout and message size, and charts of the algorithms' times.
 *
 * @param ruleFiles the text of the top-level set's rules files, by file name
 * @param night what the site did with the run; empty if the run is not a night's
 */
public record RunPage(
        Path folder,
        RunInfo info,
        Summary summary,
        List<Part> parts,
        Map<String, String> ruleFiles,
        Optional<NightNote> night) {
    /** The most message sizes in a map. */
    private static final int MAX_COLUMNS = 30;

    /** The most message sizes in a chart. */
    private static final int MAX_POINTS = 200;

    private static final String UNTIMED = "\u2013";

    /** One collective: its map of ranks by size, and a chart for each row of the map. */
    public record Part(
            String collective,
            double speedup,
            List<String> columns,
            List<MapRow> rows,
            Map<Integer, String> legend,
            List<Curve> curves) {}

    /** The map's row for one rank count and layout. */
    public record MapRow(String label, List<Cell> cells) {}

    /** The rule at a message size, and its speed-up as text. The text is empty where the default is kept. */
    public record Cell(int algorithm, String text, boolean loss, String tip) {}

    /** A series' chart and its ranges. */
    public record Curve(Chart chart, Summary.Result result) {}

    public static String html(
            Path folder,
            RunInfo info,
            Summary summary,
            FitData fit,
            Map<String, String> ruleFiles,
            Optional<NightNote> night) {
        Map<Series, SearchTimes> allTimes =
                fit.allTimes().stream().collect(Collectors.toMap(SearchTimes::series, times -> times));

        List<Part> parts = new ArrayList<>();
        summary.results().stream()
                .filter(result -> allTimes.containsKey(result.series()))
                .collect(Collectors.groupingBy(Summary.Result::collective, LinkedHashMap::new, Collectors.toList()))
                .forEach((collective, results) -> parts.add(part(
                        collective,
                        results,
                        series -> requireNonNull(allTimes.get(series)),
                        deployed(summary, collective))));
        return Html.render("run.jte", new RunPage(folder, info, summary, parts, ruleFiles, night));
    }

    /** The names of the choices that the rules of any set select. */
    private static Set<String> deployed(Summary summary, String collective) {
        return Stream.concat(
                        summary.ruleList().stream(), summary.extras().stream().flatMap(set -> set.ruleList().stream()))
                .filter(rule -> rule.collective().equals(collective))
                .map(Summary.Rule::choice)
                .collect(Collectors.toSet());
    }

    /** Which jobs and programs the run changes, in words. */
    public List<String> reach() {
        return Stream.of(
                        summary.rivals().stream().map(GainText::rival).toList(),
                        Reach.lines(summary),
                        ApplicationText.lines(summary))
                .flatMap(List::stream)
                .toList();
    }

    /** The notes that are no warnings, and the sets that are the same as their parents. */
    public List<String> background() {

        List<String> notes = new ArrayList<>(summary.notes());
        notes.removeAll(summary.shownWarnings());
        List<String> same = summary.extras().stream()
                .filter(set -> set.rules() == 0)
                .map(Summary.Extra::name)
                .toList();
        if (!same.isEmpty()) {
            notes.add("These sets have no rules of their own: " + Texts.list(same) + ".");
        }
        return notes;
    }

    /** The page's title, with enough detail to tell the run from other runs. */
    public String title() {
        List<Integer> ranks = info.shapes().stream().map(Shape::ranks).sorted().toList();
        return night.map(note -> "night " + note.run() + ", ").orElse("")
                + (parts.size() > 3
                        ? parts.size() + " collectives"
                        : Texts.list(parts.stream().map(Part::collective).toList()))
                + (ranks.isEmpty() ? "" : " on " + RangeText.ranks(ranks.getFirst(), ranks.getLast()) + " ranks")
                + ", Open MPI " + summary.openMpi() + ", " + info.created();
    }

    /**
     * The shell commands that load a set, by their labels, with the best first. A night's rules reach jobs only through
     * the site. So a night's page shows the site's commands, and only while jobs get that night's rules.
     */
    public Map<String, String> deployLines() {
        if (night.isEmpty()) {
            return DeployLines.of(summary, folder).reversed();
        }
        Map<String, String> lines = new LinkedHashMap<>();
        night.filter(NightNote::rulesAreLive).ifPresent(note -> {
            note.deployGuarded().ifPresent(line -> lines.put(DeployLines.RECOMMENDED, line));
            lines.put("To give a job the site's current rules", note.deploy());
        });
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

    private static Part part(
            String collective,
            List<Summary.Result> results,
            Function<Series, SearchTimes> allTimes,
            Set<String> deployed) {
        TreeSet<Long> all = results.stream()
                .flatMap(result -> allTimes.apply(result.series()).sizes().stream())
                .collect(Collectors.toCollection(TreeSet::new));
        // The map's columns are the powers of two, unless too few of the timed sizes are powers of two.
        List<Long> powers =
                all.stream().filter(size -> Long.bitCount(size) <= 1).toList();
        List<Long> columns = thinned(powers.size() >= Math.min(3, all.size()) ? powers : List.copyOf(all), MAX_COLUMNS);
        Map<Integer, String> legend = new TreeMap<>(Map.of(0, "default kept"));
        List<MapRow> rows = new ArrayList<>();
        List<Curve> curves = new ArrayList<>();
        for (Summary.Result result : results) {
            SearchTimes times = allTimes.apply(result.series());
            result.ranges()
                    .forEach(range -> legend.putIfAbsent(
                            range.algorithm(), Catalog.label(times.series().collective(), range.algorithm())));
            rows.add(new MapRow(
                    result.label(),
                    columns.stream().map(size -> cell(result, size)).toList()));
            curves.add(new Curve(
                    SeriesChart.of(times, result, thinned(List.copyOf(times.sizes()), MAX_POINTS), deployed), result));
        }
        double speedup = GainText.meanSpeedup(results);
        return new Part(collective, speedup, columns.stream().map(Texts::size).toList(), rows, legend, curves);
    }

    private static Cell cell(Summary.Result result, long size) {
        return result.ranges().stream()
                .filter(range -> range.from() <= size && size <= range.to())
                .findFirst()
                .map(range -> new Cell(
                        range.algorithm(),
                        RangeText.isUntimed(range)
                                ? UNTIMED
                                : range.algorithm() == 0 ? "" : Texts.decimal(range.speedup(), 2),
                        GainText.isLoss(range.speedup()),
                        RangeText.sizes(range) + ": "
                                + (range.algorithm() == 0
                                        ? range.before() + ", " + RangeText.kept(range)
                                        : range.after() + " instead of " + range.before() + ", "
                                                + RangeText.speedup(range))))
                .orElse(new Cell(0, UNTIMED, false, "not timed"));
    }

    private static List<Long> thinned(List<Long> sizes, int most) {
        int stride = Math.max(1, Math.ceilDiv(sizes.size(), most));
        return IntStream.range(0, sizes.size())
                .filter(i -> i % stride == 0)
                .mapToObj(sizes::get)
                .toList();
    }
}
