package colltune.report;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Rows of text in left-aligned columns, for the tables that the commands and benchmarks print. A header is an ordinary
 * first row, and rows may differ in length. Some HTML pages take the {@link #rows} and lay them out themselves.
 */
public final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    public Table add(Object... cells) {
        rows.add(Arrays.stream(cells).map(String::valueOf).toList());
        return this;
    }

    public List<List<String>> rows() {
        return List.copyOf(rows);
    }

    /** Names and values, leaving out those that are empty. */
    public static Table of(Map<String, String> facts) {
        Table table = new Table();
        facts.forEach((name, value) -> {
            if (!value.isEmpty()) {
                table.add(name, value);
            }
        });
        return table;
    }

    /** Indented by two blanks. */
    @Override
    public String toString() {
        Map<Integer, Integer> widths = new HashMap<>();
        rows.forEach(row -> IntStream.range(0, row.size())
                .forEach(i -> widths.merge(i, row.get(i).length(), Math::max)));
        StringBuilder text = new StringBuilder();
        for (List<String> row : rows) {
            String line = IntStream.range(0, row.size())
                    .mapToObj(i -> row.get(i)
                            + " ".repeat(widths.getOrDefault(i, 0) - row.get(i).length()))
                    .collect(joining("  ", "  ", ""));
            text.append(line.stripTrailing()).append('\n');
        }
        return text.toString();
    }
}
