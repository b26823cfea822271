package colltune.report;

import colltune.store.Summary;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lists rules for people to read, each with its collective, rank counts, message sizes and algorithm. The lists appear
 * in a large run's summary, in a night's log, on a site's page, in the account of what a release changes, and in the
 * answer of {@code which}. Open MPI never reads this text.
 */
public final class RuleText {
    /** A longer list would push the rest of a message off the screen. */
    public static final int MOST_LINES = 30;

    private static final List<String> HEADER = List.of("collective", "ranks", "message sizes", "algorithm");

    private RuleText() {}

    /** Such as "allreduce on 6-8 ranks, 512 B - 4 KiB: ring". */
    public static String line(Summary.Rule rule) {
        return rule.calls() + " on " + RangeText.ranks(rule.fromRanks(), rule.toRanks()) + " ranks, "
                + RangeText.sizes(rule.from(), rule.to()) + ": " + rule.choice();
    }

    /** A row for each rule, below a header. */
    public static Table table(List<Summary.Rule> rules) {
        Table table = new Table().add(HEADER.toArray());
        rules.forEach(rule -> table.add(cells(rule).toArray()));
        return table;
    }

    /** The same table with each rule's number, by which a summary names its worst point. */
    static Table numbered(List<Summary.Rule> rules) {
        Table table = new Table()
                .add(Stream.concat(Stream.of("rule"), HEADER.stream()).toArray());
        rules.forEach(rule ->
                table.add(Stream.concat(Stream.of(rule.number()), cells(rule)).toArray()));
        return table;
    }

    private static Stream<String> cells(Summary.Rule rule) {
        return Stream.of(
                rule.calls(),
                RangeText.ranks(rule.fromRanks(), rule.toRanks()),
                RangeText.sizes(rule.from(), rule.to()),
                rule.choice());
    }

    /**
     * A row for each rule, if there are at most {@link #MOST_LINES}. Otherwise a row for each collective and algorithm,
     * with the outer ends of its rules.
     */
    public static Table overview(List<Summary.Rule> rules) {
        if (rules.size() <= MOST_LINES) {
            return table(rules);
        }
        Table table = new Table().add("collective", "algorithm", "rules", "within ranks", "within message sizes");
        rules.stream()
                .collect(Collectors.groupingBy(
                        rule -> List.of(rule.calls(), rule.choice()), LinkedHashMap::new, Collectors.toList()))
                .forEach((key, own) -> table.add(
                        key.getFirst(),
                        key.getLast(),
                        own.size(),
                        RangeText.ranks(
                                own.stream()
                                        .mapToInt(Summary.Rule::fromRanks)
                                        .min()
                                        .orElseThrow(),
                                own.stream()
                                        .mapToInt(Summary.Rule::toRanks)
                                        .max()
                                        .orElseThrow()),
                        RangeText.sizes(
                                own.stream().mapToLong(Summary.Rule::from).min().orElseThrow(),
                                own.stream().mapToLong(Summary.Rule::to).max().orElseThrow())));
        return table;
    }
}
