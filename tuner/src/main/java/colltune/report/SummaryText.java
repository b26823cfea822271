package colltune.report;

import static java.util.stream.Collectors.joining;

import colltune.decide.KeptReason;
import colltune.model.Texts;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A run's summary, for the terminal. */
public final class SummaryText {
    /** What the line that loads a guarded set is for. */
    public static final String RECOMMENDED =
            "Recommended: the guarded set is faster, and as safe for every program. It preloads a small library";

    private SummaryText() {}

    /** Up to this many lines, every range is listed. A larger run gets a line for each collective. */
    private static final int MOST_LINES = 45;

    private static final int MOST_NOTES = 8;

    private static final String KEPT = "The default is kept";

    public static String of(Summary summary) {
        List<String> lines = new ArrayList<>(List.of(verdict(summary)));
        summary.recommended().map(SummaryText::guardedGain).ifPresent(lines::add);
        summary.rivals().forEach(rival -> lines.add(rival(rival)));
        lines.addAll(Reach.lines(summary));
        if (!summary.verified()) {
            lines.add("NOT VERIFIED: fitted offline. Run 'colltune check --live' on the cluster before you deploy.");
        }
        lines.addAll(ApplicationText.lines(summary));
        String ranges = summary.results().stream().map(SummaryText::result).collect(joining("\n"));
        lines.add("\n" + (ranges.lines().count() <= MOST_LINES ? ranges : overview(summary)));
        if (summary.verified() && !summary.checks().isEmpty()) {
            lines.add("Verified:");
            summary.checks().forEach(check -> lines.add("  - " + check));
        }
        lines.addAll(extras(summary));
        summary.notes().stream().limit(MOST_NOTES).forEach(lines::add);
        if (summary.notes().size() > MOST_NOTES) {
            lines.add("The report has " + Texts.count(summary.notes().size() - MOST_NOTES, "more note") + ".");
        }
        lines.add("");
        deploy(summary).forEach((purpose, line) -> lines.add(purpose + ":\n  " + line));
        recommendation(summary).forEach((purpose, line) -> lines.add(purpose + ":\n  " + line));
        return String.join("\n", lines) + "\n";
    }

    private static String overview(Summary summary) {
        Table table = new Table().add("collective", "rules", "speed-up", "best series");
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
                            rules == 0 ? "" : Texts.factor(meanSpeedup(results)),
                            rules == 0
                                    ? ""
                                    : Texts.factor(best.speedup()) + " on "
                                            + best.series().shape());
                });
        return table + "The report has every range.\n";
    }

    static double meanSpeedup(List<Summary.Result> results) {
        return Math.exp(results.stream()
                .filter(result -> !result.step())
                .mapToDouble(result -> Math.log(result.speedup()))
                .average()
                .orElse(0));
    }

    /** The layouts' sets share a line where there are many, and their variants with nothing to add get none. The recommended set has its line at the top. */
    private static List<String> extras(Summary summary) {
        List<Summary.Extra> shown = summary.extras().stream()
                .filter(extra -> extra.rules() > 0 || !extra.name().matches(".+/.+"))
                .filter(extra -> !Optional.of(extra).equals(summary.recommended()))
                .toList();
        List<Summary.Extra> layouts =
                shown.stream().filter(Summary.Extra::forOneLayout).toList();
        if (layouts.size() <= 2) {
            return shown.stream().map(SummaryText::extra).toList();
        }
        return Stream.concat(
                        shown.stream().filter(extra -> !layouts.contains(extra)).map(SummaryText::extra),
                        Stream.of(layouts.stream()
                                        .filter(extra -> extra.rules() > 0)
                                        .count() + " of the " + layouts.size()
                                + " layouts' sets add rules of their own."))
                .toList();
    }

    /** Says which way the lowest speed-up goes. */
    public static String worst(Summary summary) {
        return roundsToOne(summary.worst())
                ? "as fast"
                : summary.worst() > 1
                        ? Texts.factor(summary.worst()) + " faster"
                        : Texts.factor(1 / summary.worst()) + " slower";
    }

    private static boolean roundsToOne(double factor) {
        return Texts.factor(factor).equals(Texts.factor(1));
    }

    /** The lines that put the rules to use, each by what it is for. */
    public static Map<String, String> deploy(Summary summary) {
        Map<String, String> lines = new LinkedHashMap<>();
        if (summary.deployAuto().isEmpty()) {
            lines.put("To use the rules", summary.deploy());
        } else if (summary.deployAuto().equals(summary.deploy())) {
            lines.put(
                    "To use the rules, which are for " + summary.deployFor() + " (this chooses the set that fits)",
                    summary.deploy());
        } else {
            lines.put("To use the rules (this chooses the set that fits the job)", summary.deployAuto());
            lines.put("Or, only for " + summary.deployFor(), summary.deploy());
        }
        return lines;
    }

    /** The line that loads the guarded set, by what it is for. There is none if that set gains nothing. */
    public static Map<String, String> recommendation(Summary summary) {
        // The scripts of guarded/ choose among its layouts' sets.
        Optional<Summary.Extra> loaded = summary.recommended()
                .map(best -> summary.deployAuto().isEmpty()
                        ? best
                        : summary.extras().stream()
                                .filter(Summary.Extra::underTheGuard)
                                .findFirst()
                                .orElseThrow());
        return loaded.map(set -> Map.of(RECOMMENDED, set.deploy())).orElse(Map.of());
    }

    public static String rival(Summary.Rival rival) {
        return rival.component() + " owns " + Texts.list(rival.collectives())
                + " today. Without it, and with the rules that were found, the tuned collectives are "
                + Texts.factor(rival.speedup(), rival.speedupLow(), rival.speedupHigh()) + " as fast"
                + (rival.switchedOff()
                        ? ", and nothing that it served loses. The set puts it below tuned. The worst point and the speed-ups of single ranges are over Open MPI without it."
                        : ", but " + rival.reason() + ". So it stays, and those collectives get no rules.");
    }

    public static String headline(Summary summary) {
        if (summary.rules() > 0 || summary.rivals().stream().anyMatch(Summary.Rival::switchedOff)) {
            return gain(summary);
        }
        if (summary.extras().stream()
                .anyMatch(extra -> extra.rules() > 0 && !extra.deploy().isEmpty())) {
            return summary.changesJobs()
                    ? "Rules win in some layouts only"
                    : summary.recommended().isPresent()
                            ? "The guarded set beats the default"
                            : "Only an opt-in set beats the default";
        }
        if (!summary.everywhere().isEmpty()) {
            return "Other settings win, and need no rules";
        }
        if (!summary.rivals().isEmpty()) {
            return KEPT;
        }
        if (!summary.complete()) {
            return summary.verified() ? KEPT : "The data does not show which algorithm is best";
        }
        if (keptFor(summary, KeptReason.TOO_NOISY)) {
            return "The times are too noisy to show which algorithm is best";
        }
        // In a noisy run, a faster algorithm may only have seemed to slow other calls down.
        return keptFor(summary, KeptReason.LOSES_ELSEWHERE) ? KEPT : "The default is already best";
    }

    private static boolean keptFor(Summary summary, KeptReason reason) {
        return summary.results().stream()
                .flatMap(result -> result.ranges().stream())
                .anyMatch(range -> range.reason().equals(reason.toString()));
    }

    private static String gain(Summary summary) {
        return Texts.factor(summary.speedup(), summary.speedupLow(), summary.speedupHigh()) + " faster than "
                + summary.rivals().stream()
                        .filter(Summary.Rival::switchedOff)
                        .map(Summary.Rival::component)
                        .findFirst()
                        .orElse(summary.baseline());
    }

    private static String verdict(Summary summary) {
        String headline = headline(summary);
        if (summary.rules() > 0) {
            return Texts.count(summary.rules(), "rule") + ", " + headline
                    + " across the measured range. At its worst point the set is " + worst(summary)
                    + ". Brackets hold 90% intervals.";
        }
        return headline
                + (headline.startsWith("The default") && summary.rivals().isEmpty() ? ": no rule beat it." : ".");
    }

    public static String guardedGain(Summary.Extra set) {
        return "With the guard, " + set.name() + " adds " + rulesAndGains(set);
    }

    public static String extra(Summary.Extra extra) {
        String set = extra.name() + " (" + extra.condition() + ") ";
        if (extra.rules() == 0) {
            return set + "adds nothing.";
        }
        return set + (extra.deploy().isEmpty() ? "would add about " : "adds ") + rulesAndGains(extra);
    }

    private static String rulesAndGains(Summary.Extra extra) {
        List<String> gains = new ArrayList<>();
        // The mean is over all sizes and rank counts, so it says nothing of rules that act at a few.
        if (!roundsToOne(extra.speedup())) {
            gains.add(Texts.factor(extra.speedup(), extra.speedupLow(), extra.speedupHigh()) + " more overall");
        }
        if (!extra.bestAt().isEmpty()) {
            gains.add(Texts.factor(extra.best()) + " faster at " + extra.bestAt());
        }
        return Texts.count(extra.rules(), "rule") + (gains.isEmpty() ? "" : ": " + String.join(", ", gains)) + "."
                + (extra.deployFor().isEmpty() ? "" : " It is for " + extra.deployFor() + ".");
    }

    private static String result(Summary.Result result) {
        if (result.ranges().stream().allMatch(range -> range.algorithm() == 0)) {
            return result.collective() + ", " + result.label() + ": the default is kept"
                    + result.ranges().stream()
                            .map(RangeText::kept)
                            .filter(text -> text.contains(":"))
                            .map(text -> text.replace("kept: ", ""))
                            .distinct()
                            .reduce((one, other) -> one + "; " + other)
                            .map(reasons -> " (" + reasons + ")")
                            .orElse("")
                    + "\n";
        }
        Table table = new Table().add("sizes", "Open MPI runs", "now", "speed-up");
        for (Summary.Range range : result.ranges()) {
            table.add(
                    RangeText.sizes(range),
                    range.before(),
                    range.algorithm() == 0 ? "" : range.after(),
                    range.algorithm() == 0 ? RangeText.kept(range) : RangeText.speedup(range));
        }
        return result.collective() + ", " + result.label() + ": "
                + Texts.factor(result.speedup(), result.speedupLow(), result.speedupHigh()) + "\n"
                + table
                + result.crossovers().stream()
                        .map(crossing -> "  crossover " + RangeText.crossing(crossing) + "\n")
                        .collect(joining());
    }
}
