package colltune.report;

import static java.util.stream.Collectors.joining;

import colltune.model.Texts;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The middle of the summary that {@code tune} and {@code fit} print: which algorithm the top-level set runs at which
 * message sizes, and why it keeps the default elsewhere. A small run gets a table for each collective and layout. A
 * large run gets an overview, and leaves the details to its report.
 */
final class RangeTables {
    /** If the tables would take more lines than this, the overview replaces them. */
    private static final int MOST_LINES = 45;

    /** How long a list of layouts or examples may get before a count replaces it. */
    private static final int MOST_NAMED = 3;

    private final Summary summary;

    private RangeTables(Summary summary) {
        this.summary = summary;
    }

    static String of(Summary summary) {
        return new RangeTables(summary).text();
    }

    private String text() {
        StringBuilder all = new StringBuilder();
        // Layouts that keep the default for the same plain reasons share a line.
        Map<List<String>, List<String>> unchanged = new LinkedHashMap<>();
        for (Summary.Result result : summary.results()) {
            if (result.ranges().stream()
                            .allMatch(range ->
                                    range.algorithm() == 0 && range.why().isEmpty())
                    && result.ranges().stream()
                                    .map(RangeText::isUntimed)
                                    .distinct()
                                    .count()
                            == 1) {
                String reasons = result.ranges().stream()
                        .map(RangeText::reason)
                        .distinct()
                        .sorted()
                        .collect(joining("; "));
                unchanged
                        .computeIfAbsent(List.of(result.collective(), reasons), _ -> new ArrayList<>())
                        .add(result.label());
            } else {
                all.append(table(result));
            }
        }
        unchanged.forEach((key, labels) -> all.append(key.getFirst() + ", "
                + (labels.size() <= MOST_NAMED
                        ? String.join("; ", labels)
                        : labels.size() + " layouts from " + labels.getFirst() + " to " + labels.getLast())
                + ": the default is kept (" + key.getLast() + ")\n"));
        return all.toString().lines().count() <= MOST_LINES ? all.toString() : overview() + passedUp();
    }

    private static String table(Summary.Result result) {
        Table table = new Table().add("message sizes", "Open MPI runs", "rule", "speed-up");
        for (Summary.Range range : result.ranges()) {
            table.add(
                    RangeText.sizes(range),
                    range.before(),
                    range.algorithm() == 0 ? "" : range.after(),
                    range.algorithm() == 0 ? RangeText.kept(range) : RangeText.speedup(range));
        }
        boolean hasRules = result.ranges().stream().anyMatch(range -> range.algorithm() != 0);
        return result.collective() + ", " + result.label() + ": "
                + (hasRules
                        ? RangeText.speedup(result.speedup(), result.speedupLow(), result.speedupHigh())
                        : "no rule in the top-level set")
                + "\n" + table
                + result.crossovers().stream()
                        .map(crossing -> "  crossover " + RangeText.crossing(crossing) + "\n")
                        .collect(joining());
    }

    /** The layout that gains most. Layouts that exist only inside larger jobs come last. */
    private static Summary.Result best(List<Summary.Result> results) {
        return Collections.max(
                results,
                Comparator.comparing((Summary.Result result) -> !result.step())
                        .thenComparingDouble(Summary.Result::speedup));
    }

    /** Where the top-level set gains most. Several collectives get a row each, with their mean speed-up. */
    private String gains() {
        Map<String, List<Summary.Result>> byCollective = summary.results().stream()
                .collect(Collectors.groupingBy(Summary.Result::collective, LinkedHashMap::new, Collectors.toList()));
        if (byCollective.size() == 1) {
            // The headline already gives the mean of a single collective.
            Summary.Result best = best(summary.results());
            return ", gains most on " + best.label() + ": " + Texts.factor(best.speedup()) + ".\n";
        }
        Table table = new Table().add("collective", "rules", "speed-up", "best layout");
        byCollective.forEach((collective, results) -> {
            Summary.Result best = best(results);
            long rules = summary.ruleList().stream()
                    .filter(rule -> rule.collective().equals(collective))
                    .count();
            table.add(
                    collective,
                    rules,
                    rules == 0 ? "" : Texts.factor(GainText.meanSpeedup(results)),
                    rules == 0 ? "" : Texts.factor(best.speedup()) + " on " + best.label());
        });
        return ":\n" + table;
    }

    private String overview() {
        if (summary.rules() == 0) {
            return "The top-level set, which preloads nothing, has no rules.\n";
        }
        return "The top-level set, which preloads nothing" + gains()
                + (summary.rules() <= RuleText.MOST_LINES ? "\n" + RuleText.numbered(summary.ruleList()) : "")
                + (summary.ruleList().stream().anyMatch(Summary.Rule::underHan)
                        ? "  A rule \"under han\" is for a communicator that spans hosts, and has several ranks on at least one.\n"
                        : "");
    }

    /**
     * Examples of faster algorithms that got no rule. Each of the three series with the most ranks gives its widest
     * such range of message sizes.
     */
    private String passedUp() {
        List<String> examples = summary.results().stream()
                .sorted(Comparator.comparingInt(Summary.Result::ranks).reversed())
                .flatMap(result -> result.ranges().stream()
                        .filter(range -> range.why().isPresent())
                        .max(Comparator.comparingDouble(range -> (range.to() + 1.0) / (range.from() + 1)))
                        .map(range -> "  - " + result.collective() + ", " + result.label() + ": "
                                + RangeText.reason(range) + "\n")
                        .stream())
                .toList();
        return examples.isEmpty()
                ? ""
                : "\nIn " + Texts.count(examples.size(), "case")
                        + " the top-level set passes up a faster algorithm, such as:\n"
                        + examples.stream().limit(MOST_NAMED).collect(joining());
    }
}
