package colltune.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Grid;
import colltune.model.Texts;
import colltune.simulation.Costs;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import colltune.simulation.SimulatedRun;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Holds each number on a run's page against the stored files. An element that has been checked is taken off the page,
 * and in the end no digit may be left.
 */
class RunPageTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Pattern NUMBER = Pattern.compile("(\\d+(?:\\.\\d+)?)(?: ([KM])iB)?");

    @TempDir
    Path folder;

    private JsonNode summary;
    private Document page;

    /** The stored texts that hold digits, the longest first. A page may quote them. */
    private List<String> quoted;

    @ParameterizedTest
    @CsvSource({"4.1.4, 1, 16", "5.0.11, 4, 2"})
    void eachNumberIsAStoredOne(String version, int hosts, int slots) throws IOException {
        SimulatedRun run = new SimulatedRun(
                new SimulatedCluster(version, hosts, slots, new Costs.Network(2, 0.001, 4096), Jitter.SLIGHT, 1), 4, 8);
        run.collectives = List.of(Collective.ALLREDUCE, Collective.BCAST);
        run.grid = new Grid(16, 1 << 20, Datatype.INT);
        run.into(folder);
        summary = JSON.readTree(folder.resolve("summary.json").toFile());
        JsonNode info = JSON.readTree(folder.resolve("run.json").toFile());
        page = Jsoup.parse(folder.resolve("report.html").toFile());
        quoted = Stream.concat(
                        Stream.of("90%"),
                        Stream.of(
                                        summary,
                                        info.get("installation"),
                                        info.get("hosts"),
                                        info.get("created"),
                                        info.get("colltune"))
                                .flatMap(RunPageTest::texts))
                .filter(text -> text.matches("(?s).*\\d.*") && !text.matches("\\d+"))
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList();
        assertThat(summary.get("rules").asInt())
                .isPositive()
                .isEqualTo(summary.get("rule_list").size());

        checkTheVerdict();
        checkWhoIsAffected();
        for (Element line : page.select("li:matches(^These settings)")) {
            summary.get("everywhere")
                    .properties()
                    .forEach(setting -> assertThat(line.text())
                            .contains(
                                    setting.getKey() + " " + setting.getValue().asText()));
            line.remove();
        }
        checkTheOptInSets();
        for (Element part : page.select(".part")) {
            checkACollective(part);
        }
        checkTheRules();
        for (Element fact : page.select(".facts tr")) {
            String name = fact.child(0).text();
            if (name.equals("cost")) {
                holds(
                        fact,
                        Math.floor(summary.at("/cost/seconds").asDouble() + 0.5),
                        summary.at("/cost/launches").asInt(),
                        info.get("seed").asInt());
            } else if (info.get("settings").has(name)) {
                assertThat(fact.child(1).text())
                        .isEqualTo(info.get("settings").get(name).asText());
                fact.remove();
            }
        }
        assertThat(unquoted(page.body().text())).doesNotContainPattern("\\d");
    }

    private void checkTheVerdict() {
        holds(page.selectFirst("h1"), speedup(summary));
        List<Element> figures = page.select(".figures b");
        holds(figures.get(0), speedup(summary));
        double worst = summary.get("worst").asDouble();
        boolean even = String.format(Locale.ROOT, "%.2f", worst).equals("1.00");
        assertThat(figures.get(1).text()).endsWith(even ? "as fast" : worst > 1 ? "faster" : "slower");
        holds(figures.get(1), even ? new double[0] : new double[] {Math.max(worst, 1 / worst)});
        holds(figures.get(2), summary.get("rules").asInt());
        JsonNode at = summary.get("worst_point");
        double usec = at.get("default_usec").asDouble();
        Element place = page.selectFirst(".worst");
        assertThat(place.text())
                .contains(
                        at.get("collective").asText() + " of "
                                + Texts.size(at.get("bytes").asLong()) + " on " + at.get("ranks") + " ranks",
                        "under rule " + at.get("rule") + " (",
                        "): about " + Texts.time(usec / worst) + " against the default's " + Texts.time(usec));
        place.remove();
    }

    private void checkWhoIsAffected() {
        List<Element> lines = page.select("li:matches(^Rules for)");
        assertThat(lines).isNotEmpty();
        for (Element line : lines) {
            String collective = line.text().split("[ ,]", -1)[2];
            List<JsonNode> rules = of(collective, "rule_list");
            List<Double> expected = new ArrayList<>(
                    stretches(collective, covered -> covered.get("rules").asBoolean()));
            expected.add(rules.stream()
                    .mapToDouble(rule -> rule.get("from").asLong())
                    .min()
                    .orElseThrow());
            expected.add(rules.stream()
                    .mapToDouble(rule -> rule.get("to").asLong())
                    .max()
                    .orElseThrow());
            expected.addAll(
                    stretches(collective, covered -> covered.get("measured").asBoolean()));
            holds(line, expected.stream().mapToDouble(Double::doubleValue).toArray());
        }
    }

    /** The ends of each stretch of neighbouring rank counts. */
    private List<Double> stretches(String collective, Predicate<JsonNode> chosen) {
        TreeSet<Integer> counts = of(collective, "coverage").stream()
                .filter(chosen)
                .flatMap(covered -> IntStream.rangeClosed(
                                covered.get("from").asInt(), covered.get("to").asInt())
                        .boxed())
                .collect(Collectors.toCollection(TreeSet::new));
        return counts.stream()
                .filter(count -> !counts.contains(count - 1) || !counts.contains(count + 1))
                .map(Integer::doubleValue)
                .toList();
    }

    private void checkTheOptInSets() {
        for (JsonNode extra : summary.get("extras")) {
            for (Element reach :
                    page.select("li:matches(^Through " + extra.get("name").asText() + ")")) {
                holds(
                        reach,
                        Stream.of(span(extra, "from_ranks", "to_ranks"), span(extra, "from", "to"))
                                .flatMapToDouble(Arrays::stream)
                                .toArray());
            }
            String name = extra.get("name").asText();
            for (Element line : page.select("p.guarded:contains(: " + name + " adds), p.set:matches(^" + name + " )")) {
                List<String> shown = new ArrayList<>(List.of("rules"));
                if (!Texts.factor(extra.get("speedup").asDouble()).equals("1.00x")) {
                    shown.addAll(List.of("speedup", "speedup_low", "speedup_high"));
                }
                shown.add("best");
                DoubleStream total = line.text().contains("the total speed-up is")
                        ? DoubleStream.of(summary.get("speedup").asDouble()
                                * extra.get("speedup").asDouble())
                        : DoubleStream.empty();
                holds(
                        line,
                        DoubleStream.concat(total, Arrays.stream(values(extra, shown.toArray(String[]::new))))
                                .toArray());
            }
        }
    }

    private void checkACollective(Element part) throws IOException {
        List<JsonNode> results = of(part.selectFirst("h2").ownText(), "results");
        holds(
                part.selectFirst("h2"),
                Math.exp(results.stream()
                        .filter(result -> !result.get("step").asBoolean())
                        .mapToDouble(result -> Math.log(result.get("speedup").asDouble()))
                        .average()
                        .orElseThrow()));
        List<Element> map = part.select(".map tr");
        double[] columns = numbers(map.getFirst().text());
        List<Element> sections = part.select("section");
        assertThat(sections).hasSameSizeAs(results).hasSize(map.size() - 1);
        for (int i = 0; i < results.size(); i++) {
            JsonNode result = results.get(i);
            List<JsonNode> ranges = result.get("ranges").valueStream().toList();
            List<Element> cells = map.get(i + 1).select("td");
            for (int column = 0; column < columns.length; column++) {
                double size = columns[column];
                JsonNode range = ranges.stream()
                        .filter(each -> each.get("from").asLong() <= size
                                && size <= each.get("to").asLong())
                        .findFirst()
                        .orElseThrow();
                assertThat(cells.get(column).className())
                        .isEqualTo("a" + range.get("algorithm")
                                + (range.get("speedup").asDouble() < 0.995 ? " loss" : ""));
                holds(cells.get(column), isTimedRule(range) ? values(range, "speedup") : new double[0]);
            }
            int ppn = result.get("ppn").asInt();
            double[] shape = ppn == 0 || ppn >= result.get("ranks").asInt()
                    ? values(result, "ranks")
                    : values(result, "ranks", "ppn");
            holds(map.get(i + 1), shape);
            holds(sections.get(i).selectFirst("h4"), shape);
            checkTheRanges(sections.get(i), result, ranges);
            checkAChart(JSON.readTree(sections.get(i).selectFirst(".chart").attr("data-chart")), result);
        }
        map.getFirst().remove();
    }

    private void checkTheRanges(Element section, JsonNode result, List<JsonNode> ranges) {
        List<Element> rows = section.select(".ranges tr:has(td)");
        assertThat(rows).hasSameSizeAs(ranges);
        for (int i = 0; i < rows.size(); i++) {
            JsonNode range = ranges.get(i);
            assertThat(range.get("before").asText()).doesNotContain(",").isNotEqualTo("built-in");
            assertThat(range.get("reason").asText().isEmpty()).isEqualTo(isRule(range));
            assertThat(i == 0
                            || range.get("from").asLong()
                                    > ranges.get(i - 1).get("to").asLong())
                    .isTrue();
            holds(rows.get(i).child(0), ends(range, "from", "to"));
            double[] ofARule = isTimedRule(range)
                    ? values(range, "rule", "speedup", "speedup_low", "speedup_high")
                    : values(range, "rule");
            holds(rows.get(i), isRule(range) ? ofARule : new double[0]);
            if (isRule(range)) {
                assertThat(summary.get("rule_list")
                                .get(range.get("rule").asInt() - 1)
                                .get("choice"))
                        .isEqualTo(range.get("after"));
            }
        }
        List<Element> crossovers = section.select("p.hint");
        assertThat(crossovers).hasSize(result.get("crossovers").size());
        for (int i = 0; i < crossovers.size(); i++) {
            JsonNode crossover = result.get("crossovers").get(i);
            holds(
                    crossovers.get(i),
                    crossover.get("kind").asText().equals("switch")
                            ? values(crossover, "bytes")
                            : values(crossover, "bytes", "low", "high"));
        }
    }

    /** Each point and the ends of its whisker lie among the journal's times of the very choice that the line names. */
    private void checkAChart(JsonNode chart, JsonNode result) throws IOException {
        Map<String, List<Double>> journal = Files.readAllLines(folder.resolve("measurements.csv")).stream()
                .skip(1)
                .map(line -> line.split(",", -1))
                .filter(row -> row[0].equals(result.get("collective").asText())
                        && row[1].equals(result.get("ranks").asText())
                        && (row[5].isEmpty() || row[5].equals(result.get("ppn").asText())))
                .collect(Collectors.groupingBy(
                        row -> row[2] + " " + row[3]
                                + IntStream.rangeClosed(7, 10)
                                        .mapToObj(i -> row[i])
                                        .filter(value -> !value.isEmpty() && !value.equals("0"))
                                        .sorted()
                                        .map(value -> " " + value)
                                        .collect(Collectors.joining()),
                        // Repeats within a launch count as one time.
                        Collectors.collectingAndThen(
                                Collectors.groupingBy(
                                        row -> row[6],
                                        Collectors.averagingDouble(row -> Math.log(Double.parseDouble(row[4])))),
                                byLaunch -> byLaunch.values().stream()
                                        .map(Math::exp)
                                        .toList())));
        int points = 0;
        for (JsonNode line : chart.get("lines")) {
            for (int i = 0; i < line.get("y").size(); i++) {
                List<String> words =
                        List.of(line.get("label").asText().replace(" (han)", "").split(" "));
                String key = chart.get("x").get(i) + " " + words.getFirst()
                        + words.stream()
                                .skip(1)
                                .map(word -> word.replaceAll(".*=", " "))
                                .sorted()
                                .collect(Collectors.joining());
                double y = line.get("y").get(i).asDouble();
                List<Double> whisker = List.of(
                        line.get("low").get(i).asDouble(),
                        line.get("high").get(i).asDouble());
                if (!line.get("y").get(i).isNull()) {
                    points++;
                    assertThat(journal.entrySet())
                            .as("%s shows %s", key, y)
                            .anyMatch(times -> times.getKey().equals(key)
                                    && isNear(median(times.getValue()), y)
                                    && whisker.stream()
                                            .allMatch(end ->
                                                    times.getValue().stream().anyMatch(time -> isNear(time, end))));
                }
            }
        }
        assertThat(points).isGreaterThan(20);
    }

    private void checkTheRules() throws IOException {
        List<JsonNode> sets = Stream.concat(
                        Stream.of(summary), summary.get("extras").valueStream())
                .filter(set -> set.get("rules").asInt() > 0)
                .toList();
        List<Element> tables = page.select(".rules");
        assertThat(tables).hasSameSizeAs(sets);
        for (int set = 0; set < sets.size(); set++) {
            List<Element> rows = tables.get(set).select("tr:has(td)");
            assertThat(rows).hasSize(sets.get(set).get("rules").asInt());
            for (int i = 0; i < rows.size(); i++) {
                JsonNode rule = sets.get(set).get("rule_list").get(i);
                holds(rows.get(i).child(3), ends(rule, "from", "to"));
                holds(rows.get(i).child(2), ends(rule, "from_ranks", "to_ranks"));
                holds(rows.get(i), i + 1);
            }
            holds(tables.get(set), rows.size());
        }
        for (Element file : page.select("details:has(> pre)")) {
            assertThat(file.child(1).wholeText())
                    .isEqualTo(Files.readString(folder.resolve(file.child(0).text())));
            file.remove();
        }
    }

    /** Whole numbers and sizes must be exact, and others right to two decimals. */
    private void holds(Element element, double... expected) {
        assertThat(numbers(unquoted(element.text()))).as(element.text()).containsExactly(expected, within(0.0051));
        element.remove();
    }

    private String unquoted(String text) {
        return quoted.stream().reduce(text, (rest, stored) -> rest.replace(stored, " "));
    }

    private static double[] numbers(String text) {
        return NUMBER.matcher(text)
                .results()
                .mapToDouble(number -> Double.parseDouble(number.group(1))
                        * (number.group(2) == null ? 1 : number.group(2).equals("K") ? 1 << 10 : 1 << 20))
                .toArray();
    }

    private List<JsonNode> of(String collective, String key) {
        return summary.get(key)
                .valueStream()
                .filter(each -> each.get("collective").asText().equals(collective))
                .toList();
    }

    private static boolean isRule(JsonNode range) {
        return range.get("algorithm").asInt() != 0;
    }

    private static boolean isTimedRule(JsonNode range) {
        return isRule(range) && !range.get("speedup_low").equals(range.get("speedup_high"));
    }

    private static double[] speedup(JsonNode node) {
        return values(node, "speedup", "speedup_low", "speedup_high");
    }

    private static double[] ends(JsonNode node, String from, String to) {
        return Arrays.stream(values(node, from, to)).distinct().toArray();
    }

    /** The outer ends of all rules of a set. */
    private static double[] span(JsonNode set, String from, String to) {
        DoubleSummaryStatistics all = set.get("rule_list")
                .valueStream()
                .flatMapToDouble(rule -> Arrays.stream(values(rule, from, to)))
                .summaryStatistics();
        return DoubleStream.of(all.getMin(), all.getMax()).distinct().toArray();
    }

    private static double[] values(JsonNode node, String... keys) {
        return Arrays.stream(keys).mapToDouble(key -> node.get(key).asDouble()).toArray();
    }

    private static Stream<String> texts(JsonNode node) {
        return node.isTextual() ? Stream.of(node.asText()) : node.valueStream().flatMap(RunPageTest::texts);
    }

    private static double median(List<Double> times) {
        List<Double> sorted = times.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    private static boolean isNear(double one, double other) {
        return Math.abs(one / other - 1) < 0.001;
    }
}
