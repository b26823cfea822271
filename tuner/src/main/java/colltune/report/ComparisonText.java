package colltune.report;

import colltune.model.Texts;
import colltune.stats.Sample;
import colltune.store.Comparison;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Puts the result of {@code compare} into words: the ranges of message sizes in which A and B differ, the verdict, and
 * its details. The command prints the whole text, and the comparison's page shows the same parts.
 *
 * <p>It serves all three kinds of comparison. Only a comparison of a whole job has {@code pairs} of runs. Only a
 * comparison of two files has likely {@code causes}, and a {@code next} command that would settle the question.
 */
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

    /**
     * The verdict and the mean speed-up in one sentence. The verdict on collectives goes by single message sizes, so B
     * can be "slower at some sizes" while the interval of the mean includes 1.
     */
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

    /** A header, and a row for each range of message sizes in which A and B differ. */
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
