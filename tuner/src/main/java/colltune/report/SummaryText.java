package colltune.report;

import static java.util.stream.Collectors.joining;

import colltune.model.Texts;
import colltune.store.RunFolder;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A run's summary for the terminal. It says what was gained, for which jobs, what to do next and what went wrong. Its last line
 * loads the set to recommend, so that this line is still on the screen after a long summary.
 */
public final class SummaryText {
    /** Up to this many lines, every range is listed. A larger run gets a line for each collective, and for each rule if it has few. */
    private static final int MOST_LINES = 45;

    private static final int MOST_WARNINGS = 8;

    /** How long a list of sets, layouts or examples may get before a count replaces it. */
    private static final int MOST_NAMED = 3;

    private final Summary summary;
    private final StringBuilder text = new StringBuilder();

    private SummaryText(Summary summary) {
        this.summary = summary;
    }

    public static String of(Summary summary) {
        SummaryText all = new SummaryText(summary);
        all.gain();
        all.ranges();
        if (summary.verified() && summary.offersAnything()) {
            all.list("Verified", summary.checks());
        }
        all.list(
                "Which jobs change",
                Stream.concat(Reach.lines(summary).stream(), ApplicationText.lines(summary).stream())
                        .toList());
        SequencedMap<String, String> deploy = DeployLines.of(summary);
        all.list("What to do next", all.nextSteps(!deploy.isEmpty()));
        all.list("Warnings", all.warnings());
        all.text.append(deploy.isEmpty() ? "" : "\n");
        deploy.forEach((purpose, line) -> all.line(purpose + ":\n  " + line));
        return all.text.toString();
    }

    private void line(String line) {
        text.append(line).append('\n');
    }

    private void list(String title, List<String> items) {
        if (!items.isEmpty()) {
            line("\n" + title + ":");
            items.forEach(item -> line("  - " + item));
        }
    }

    private void gain() {
        String headline = GainText.headline(summary);
        if (summary.rules() > 0) {
            line(Texts.count(summary.rules(), "rule") + ", " + headline
                    + ". That is the mean over all measured calls, also those with no rule, and its 90% interval.");
            line("At the worst point of any rule, the set is " + GainText.worst(summary)
                    + GainText.worstPlace(summary)
                            .map(place -> ". That is " + place)
                            .orElse("") + ".");
        } else {
            line(headline + ".");
        }
        summary.recommended().ifPresent(set -> line(GainText.guarded(summary, set)));
        List<Summary.Extra> others = GainText.otherSets(summary);
        List<Summary.Extra> ofLayouts =
                others.stream().filter(set -> set.name().contains("ppn-")).toList();
        boolean shareALine = others.size() >= MOST_NAMED && !ofLayouts.isEmpty();
        others.stream()
                .filter(set -> !shareALine || !ofLayouts.contains(set))
                .forEach(set -> line(GainText.extra(set)));
        if (shareALine) {
            line("Single layouts gain more from " + Texts.count(ofLayouts.size(), "further set")
                    + ", which env.sh picks by itself. The report lists them.");
        }
        summary.rivals().forEach(rival -> line(GainText.rival(rival)));
        if (!summary.verified()) {
            line("NOT VERIFIED: this was fitted to stored times, and no job has run with the result.");
        } else if (!summary.complete()) {
            line("INCOMPLETE: the run could not measure all that was asked for. The warnings say why.");
        }
    }

    private void ranges() {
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
        text.append('\n').append(all.toString().lines().count() <= MOST_LINES ? all : overview() + passedUp());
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

    private String overview() {
        if (summary.rules() == 0) {
            return "The top-level set, which preloads nothing, has no rules.\n";
        }
        Table table = new Table().add("collective", "rules", "speed-up", "best layout");
        summary.results().stream()
                .collect(Collectors.groupingBy(Summary.Result::collective, LinkedHashMap::new, Collectors.toList()))
                .forEach((collective, results) -> {
                    Summary.Result best = Collections.max(results, Comparator.comparingDouble(Summary.Result::speedup));
                    long rules = summary.ruleList().stream()
                            .filter(rule -> rule.collective().equals(collective))
                            .count();
                    table.add(
                            collective,
                            rules,
                            rules == 0 ? "" : Texts.factor(GainText.meanSpeedup(results)),
                            rules == 0 ? "" : Texts.factor(best.speedup()) + " on " + best.label());
                });
        boolean severalCollectives = summary.results().stream()
                        .map(Summary.Result::collective)
                        .distinct()
                        .count()
                > 1;
        boolean fewRules = summary.rules() <= RuleText.MOST_LINES;
        return "The top-level set, which preloads nothing:\n"
                + (severalCollectives || !fewRules ? table.toString() : "")
                + (severalCollectives && fewRules ? "\n" : "")
                + (fewRules ? RuleText.table(summary.ruleList()) : "");
    }

    /** Examples of faster algorithms that got no rule: the widest such range of each of the largest layouts. */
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

    private List<String> nextSteps(boolean hasDeployLine) {
        List<String> steps = new ArrayList<>();
        steps.add("Open " + RunFolder.REPORT
                + " in the output FOLDER. It has every range, a chart of each algorithm, and what was left out.");
        if (hasDeployLine) {
            steps.add(
                    summary.verified()
                            ? "Time one of your programs with and without the rules: colltune compare default FOLDER -- mpirun ./program"
                            : "Before you deploy, verify the rules in a job on the cluster: colltune check --live FOLDER");
            steps.add("Load the rules in a job with the last line below.");
        }
        return steps;
    }

    private List<String> warnings() {
        List<String> all = summary.shownWarnings();
        return all.size() <= MOST_WARNINGS
                ? all
                : Stream.concat(
                                all.stream().limit(MOST_WARNINGS),
                                Stream.of("The report has " + Texts.count(all.size() - MOST_WARNINGS, "more warning")
                                        + "."))
                        .toList();
    }
}
