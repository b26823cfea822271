package colltune.report;

import colltune.model.Texts;
import colltune.stats.Sample;
import colltune.store.Comparison;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A comparison in words, for the terminal and the page. */
public final class ComparisonText {
    public static final String TO_SETTLE = "To settle it, run this on the cluster, with the job's options";

    private ComparisonText() {}

    public static String of(Comparison comparison) {
        Table table = new Table();
        rows(comparison).forEach(row -> table.add(row.toArray()));
        return "A: " + side(comparison.a()) + "\nB: " + side(comparison.b()) + "\n"
                + (comparison.ranges().isEmpty() ? "" : table.toString())
                + headline(comparison) + ".\n"
                + details(comparison).stream().map(line -> line + "\n").collect(Collectors.joining())
                + comparison
                        .next()
                        .map(command -> TO_SETTLE + ":\n  " + command + "\n")
                        .orElse("");
    }

    public static String side(Comparison.Side side) {
        return side.name() + (side.installation().isEmpty() ? "" : " (" + side.installation() + ")");
    }

    public static String headline(Comparison comparison) {
        if (!comparison.failures().isEmpty()) {
            return "No verdict, because a side hung, crashed or gave a wrong result";
        }
        String verdict =
                switch (comparison.verdict()) {
                    case "same" ->
                        "No difference was shown"
                                + (comparison.speedupLow() > 1 || comparison.speedupHigh() < 1
                                        ? " beyond what two runs of one setup may differ by"
                                        : "");
                    case "mixed" -> "B is faster at some sizes and slower at others";
                    default ->
                        "B is " + comparison.verdict()
                                + (comparison.speedupLow() < 1
                                                && comparison.speedupHigh() > 1
                                                && comparison.pairs().isEmpty()
                                        ? " at some sizes"
                                        : "");
                };
        return verdict + ": " + (comparison.pairs().isEmpty() ? "over all sizes, calls are " : "the job is ")
                + Texts.factor(comparison.speedup(), comparison.speedupLow(), comparison.speedupHigh())
                + " as fast under B as under A";
    }

    public static List<String> details(Comparison comparison) {
        List<String> lines = new ArrayList<>();
        if (!comparison.pairs().isEmpty()) {
            lines.add("In " + Texts.count(comparison.pairs().size(), "pair") + " of runs, the medians were "
                    + median(comparison, Comparison.Pair::a) + " under A and " + median(comparison, Comparison.Pair::b)
                    + " under B.");
        }
        comparison.causes().ifPresent(lines::addAll);
        lines.add("Brackets hold 90% intervals.");
        if (!comparison.complete()) {
            lines.add("The budget cut the comparison short. A longer one may show more.");
        }
        comparison.failures().forEach(failure -> lines.add("error: " + failure));
        return lines;
    }

    private static String median(Comparison comparison, ToDoubleFunction<Comparison.Pair> side) {
        return Texts.time(1e6
                * Sample.median(comparison.pairs().stream().mapToDouble(side).toArray()));
    }

    /** The ranges in which the two differ, after a header. */
    public static List<List<String>> rows(Comparison comparison) {
        return Stream.concat(
                        Stream.of(List.of("call", "sizes", "A runs", "B runs", "B is", "speed-up")),
                        comparison.ranges().stream()
                                .map(range -> List.of(
                                        Comparison.call(range.collective(), range.ranks(), range.ppn()),
                                        Texts.size(range.from())
                                                + (range.from() == range.to() ? "" : " - " + Texts.size(range.to())),
                                        range.a().toString(),
                                        range.b().toString(),
                                        range.verdict(),
                                        Texts.factor(range.speedup(), range.speedupLow(), range.speedupHigh()))))
                .toList();
    }
}
