package colltune.report;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Steps;
import colltune.model.Texts;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A run's summary, for the terminal. */
public final class SummaryText {
    private SummaryText() {}

    public static String of(Summary summary) {
        StringBuilder text = new StringBuilder();
        summary.results().forEach(result -> text.append(result(result)).append('\n'));
        text.append(verdict(summary)).append('\n');
        summary.rivals().forEach(rival -> text.append(rival(rival)).append('\n'));
        coverage(summary).forEach(line -> text.append(line).append('\n'));
        if (summary.verified()) {
            text.append(summary.checks().isEmpty() ? "" : "Verified:\n");
            summary.checks().forEach(check -> text.append("  - ").append(check).append('\n'));
        } else {
            text.append(
                    "NOT VERIFIED: fitted offline. Run 'colltune check --live' on the cluster before you deploy.\n");
        }
        summary.extras().forEach(extra -> text.append(extra(extra)).append('\n'));
        summary.notes().forEach(note -> text.append(note).append('\n'));
        ApplicationText.lines(summary)
                .forEach(line -> text.append('\n').append(line).append('\n'));
        text.append('\n');
        deploy(summary).forEach((purpose, line) -> text.append(purpose + ":\n  " + line + "\n"));
        return text.toString();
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

    public static String rival(Summary.Rival rival) {
        return rival.component() + " owns " + Texts.list(rival.collectives())
                + " today. Without it, and with the rules that were found, the tuned collectives are "
                + Texts.factor(rival.speedup(), rival.speedupLow(), rival.speedupHigh()) + " as fast"
                + (rival.switchedOff()
                        ? ", and nothing that it served loses. The set puts it below tuned. Speed-ups of single ranges are over Open MPI without it."
                        : ", but " + rival.reason() + ". So it stays, and those collectives get no rules.");
    }

    public static String headline(Summary summary) {
        Optional<Summary.Rival> beaten =
                summary.rivals().stream().filter(Summary.Rival::switchedOff).findFirst();
        if (beaten.isPresent()) {
            return Texts.factor(summary.speedup(), summary.speedupLow(), summary.speedupHigh()) + " faster than "
                    + beaten.get().component();
        }
        return summary.rules() > 0
                ? Texts.factor(summary.speedup(), summary.speedupLow(), summary.speedupHigh())
                        + " faster than Open MPI's default"
                : summary.complete() && summary.rivals().isEmpty()
                        ? "The default is already best"
                        : summary.verified() || !summary.rivals().isEmpty()
                                ? "The default is kept"
                                : "The data does not show which algorithm is best";
    }

    private static String verdict(Summary summary) {
        return summary.rules() == 0
                ? headline(summary)
                        + (summary.rivals().isEmpty() && (summary.verified() || summary.complete())
                                ? ": no rule beat it."
                                : ".")
                : Texts.count(summary.rules(), "rule") + ", "
                        + Texts.factor(summary.speedup(), summary.speedupLow(), summary.speedupHigh())
                        + " faster across the measured range. The worst point is " + Texts.factor(summary.worst())
                        + ". Brackets hold 90% intervals.";
    }

    /** Which rank counts get rules, and which were measured. Collectives that agree in both share a line. */
    public static List<String> coverage(Summary summary) {
        Map<String, List<String>> lines = new LinkedHashMap<>();
        summary.coverage().stream()
                .collect(Collectors.groupingBy(Summary.Covered::collective, LinkedHashMap::new, Collectors.toList()))
                .forEach((collective, ranges) -> {
                    if (ranges.stream().anyMatch(Summary.Covered::rules)) {
                        String predicted = ranges.stream().anyMatch(range -> range.rules() && !range.measured())
                                ? "; the other counts are predicted from those"
                                : "";
                        lines.computeIfAbsent(
                                        " on " + counts(ranges, Summary.Covered::rules) + " ranks. Measured on "
                                                + counts(ranges, Summary.Covered::measured) + predicted + ".",
                                        _ -> new ArrayList<>())
                                .add(collective);
                    }
                });
        return lines.isEmpty()
                ? List.of()
                : Stream.concat(
                                lines.entrySet().stream()
                                        .map(line -> "Rules for " + Texts.list(line.getValue()) + line.getKey()),
                                Stream.of("All other rank counts and sizes keep Open MPI's own choice."))
                        .toList();
    }

    private static String counts(List<Summary.Covered> ranges, Predicate<Summary.Covered> chosen) {
        Steps.Builder<Boolean> counts = new Steps.Builder<>(false);
        ranges.stream().filter(chosen).forEach(range -> counts.set(range.from(), range.to() + 1L, true));
        return counts.build().steps().stream()
                .filter(Steps.Step::value)
                .map(step -> step.from() + (step.to() - step.from() == 1 ? "" : "-" + (step.to() - 1)))
                .collect(joining(", "));
    }

    public static String extra(Summary.Extra extra) {
        return extra.name() + " (" + extra.condition() + ") "
                + (extra.rules() == 0
                        ? "adds nothing."
                        : (extra.deploy().isEmpty() ? "would add about " : "adds ") + Texts.count(extra.rules(), "rule")
                                + ": " + Texts.factor(extra.speedup(), extra.speedupLow(), extra.speedupHigh())
                                + " more overall"
                                + (extra.bestAt().isEmpty()
                                        ? ""
                                        : ", " + Texts.factor(extra.best()) + " at " + extra.bestAt())
                                + "."
                                + (extra.deployFor().isEmpty() ? "" : " It is for " + extra.deployFor() + "."));
    }

    private static String result(Summary.Result result) {
        if (result.ranges().stream().allMatch(range -> range.algorithm() == 0)) {
            return result.series() + ": the default is kept\n";
        }
        Table table = new Table().add("sizes", "Open MPI runs", "now", "speed-up");
        for (Summary.Range range : result.ranges()) {
            table.add(
                    sizes(range),
                    range.before(),
                    range.algorithm() == 0 ? "(kept)" : range.after(),
                    range.algorithm() == 0
                            ? ""
                            : Texts.factor(range.speedup(), range.speedupLow(), range.speedupHigh()));
        }
        return result.series() + ": " + Texts.factor(result.speedup(), result.speedupLow(), result.speedupHigh()) + "\n"
                + table
                + result.crossovers().stream()
                        .map(crossing -> "  crossover " + crossing(crossing) + "\n")
                        .collect(joining());
    }

    public static String sizes(Summary.Range range) {
        return range.from() == range.to()
                ? Texts.size(range.from())
                : Texts.size(range.from()) + " - " + Texts.size(range.to());
    }

    public static String crossing(Summary.Crossing crossing) {
        String span = Texts.size(crossing.low()) + " - " + Texts.size(crossing.high());
        String interval =
                switch (crossing.kind()) {
                    case "switch" -> "the default's own switch point";
                    case "step" -> "a step within " + span;
                    case "rough" -> "roughly " + span + "; too few launches for an interval";
                    default -> "90% interval " + span;
                };
        return "at " + Texts.size(crossing.bytes()) + " (" + interval + "): " + crossing.below() + " to "
                + crossing.above();
    }
}
