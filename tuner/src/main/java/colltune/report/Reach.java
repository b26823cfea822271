package colltune.report;

import colltune.algorithms.Steps;
import colltune.model.JobMix;
import colltune.model.Texts;
import colltune.rules.McaSet;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Says which jobs a run's rules would change, so that an administrator knows that before deploying them. The lines name
 * the collectives, rank counts, message sizes and layouts that get rules, and which of those rank counts were only
 * predicted. They form the part "Which jobs change" of the summary of {@code tune} and {@code fit}, and appear on the
 * run's page.
 */
public final class Reach {
    /** A list of more ranges of rank counts than this is shortened, as in "20 counts from 2 to 64". */
    private static final int MOST_STRETCHES = 8;

    private Reach() {}

    /**
     * Starts with lines such as "Rules for bcast on 4-8 ranks, between 4 KiB and 1 MiB. Measured on 4 and 8; ...".
     * Collectives with equal rank counts and message sizes share a line. The later lines say which jobs get the rules.
     */
    public static List<String> lines(Summary summary) {
        Map<String, List<String>> lines = new LinkedHashMap<>();
        summary.coverage().stream()
                .collect(Collectors.groupingBy(Summary.Covered::collective, LinkedHashMap::new, Collectors.toList()))
                .forEach((collective, ranges) -> {
                    if (ranges.stream().anyMatch(Summary.Covered::rules)) {
                        lines.computeIfAbsent(
                                        " on " + counts(ranges, Summary.Covered::rules) + " ranks"
                                                + sizes(summary.ruleList().stream()
                                                        .filter(rule -> rule.collective()
                                                                .equals(collective))
                                                        .toList())
                                                + ". Measured on "
                                                + counts(ranges, Summary.Covered::measured)
                                                + (ranges.stream().anyMatch(range -> range.rules() && !range.measured())
                                                        ? "; the other counts are predicted from those."
                                                        : "."),
                                        _ -> new ArrayList<>())
                                .add(collective);
                    }
                });
        List<String> all = new ArrayList<>();
        lines.forEach((text, collectives) -> all.add("Rules for " + Texts.list(collectives) + text));
        if (summary.deployFor().isEmpty()) {
            // It is not known which jobs get the rules, as in a summary of the old format 1.
            return all;
        }
        Optional<String> guarded =
                summary.recommended().filter(set -> !set.deployFor().isEmpty()).map(Reach::layout);
        if (!summary.changesJobs()) {
            all.add(
                    summary.offersAnything()
                            ? "The top-level set changes no job. To gain, a job must load one of the other sets."
                            : "No job changes.");
            guarded.ifPresent(all::add);
            return all;
        }
        List<Summary.Extra> layouts = summary.extras().stream()
                .filter(extra -> extra.forOneLayout() && extra.rules() > 0)
                .toList();
        if (!summary.everywhere().isEmpty()) {
            all.add("These settings act at every size and rank count: " + new McaSet(summary.everywhere()) + ".");
        }
        if (summary.results().stream()
                        .flatMap(result -> result.ranges().stream())
                        .anyMatch(range -> range.before().startsWith("han"))
                && !summary.ruleList().stream().allMatch(Summary.Rule::underHan)) {
            all.add(
                    "Larger communicators can change too, in the jobs named below: han splits a call into steps within a host and among hosts, and each step obeys the rules for its own rank count.");
        }
        if (!all.isEmpty()) {
            all.add("This holds for " + summary.deployFor() + ", and for their sub-communicators of those sizes.");
        }
        layouts.forEach(extra -> all.add(layout(extra)));
        guarded.ifPresent(all::add);
        summary.served().map(JobMix.Served::describe).ifPresent(all::add);
        all.add("Apart from that, all other layouts" + (summary.everywhere().isEmpty() ? ", rank counts and sizes" : "")
                + " stay as they are, and so do jobs under another Open MPI than " + summary.openMpi() + ".");
        return all;
    }

    /** The line about a set other than the top-level one: which jobs get the set, and the outer ends of its rules. */
    private static String layout(Summary.Extra extra) {
        Map<String, List<String>> collectives = new LinkedHashMap<>();
        extra.ruleList().stream()
                .collect(Collectors.groupingBy(Summary.Rule::collective, LinkedHashMap::new, Collectors.toList()))
                .forEach((collective, rules) -> collectives
                        .computeIfAbsent(extent(rules), _ -> new ArrayList<>())
                        .add(collective));
        return "Through " + extra.name() + ", " + extra.deployFor() + " get further rules for "
                + collectives.entrySet().stream()
                        .map(group -> Texts.list(group.getValue()) + group.getKey())
                        .collect(Collectors.joining("; for "))
                + ".";
    }

    /** The outer ends of some rules, such as " on 4-8 ranks, between 1 KiB and 64 KiB". */
    private static String extent(List<Summary.Rule> rules) {
        return " on "
                + RangeText.ranks(
                        rules.stream().mapToInt(Summary.Rule::fromRanks).min().orElseThrow(),
                        rules.stream().mapToInt(Summary.Rule::toRanks).max().orElseThrow())
                + " ranks" + sizes(rules);
    }

    private static String sizes(List<Summary.Rule> rules) {
        if (rules.isEmpty() || rules.stream().anyMatch(rule -> rule.to() == 0)) {
            return "";
        }
        long from = rules.stream().mapToLong(Summary.Rule::from).min().orElseThrow();
        long to = rules.stream().mapToLong(Summary.Rule::to).max().orElseThrow();
        return from == to ? ", at " + Texts.size(from) : ", between " + Texts.size(from) + " and " + Texts.size(to);
    }

    /** The rank counts of the chosen ranges, with adjoining ranges merged: 2-4 and 5-8 become "2-8". */
    private static String counts(List<Summary.Covered> ranges, Predicate<Summary.Covered> chosen) {
        Steps.Builder<Boolean> counts = new Steps.Builder<>(false);
        ranges.stream().filter(chosen).forEach(range -> counts.set(range.from(), range.to() + 1L, true));
        List<Steps.Step<Boolean>> stretches =
                counts.build().steps().stream().filter(Steps.Step::value).toList();
        return stretches.size() > MOST_STRETCHES
                ? stretches.stream().mapToLong(step -> step.to() - step.from()).sum() + " counts from "
                        + stretches.getFirst().from() + " to "
                        + (stretches.getLast().to() - 1)
                : Texts.list(stretches.stream()
                        .map(step -> RangeText.ranks((int) step.from(), (int) step.to() - 1))
                        .toList());
    }
}
