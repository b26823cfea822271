package colltune.importer;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Where a table begins among a file's first lines.
 *
 * @param firstRow the index of the line after the header
 * @param headings the columns' numbers if there is no header
 * @param known how many of the headings mean something to us
 */
record TableStart(int firstRow, char separator, List<Heading> headings, int known) {
    private static final char[] SEPARATORS = {',', ';', '\t', '|', Cells.BLANKS};
    private static final Pattern NUMBER = Pattern.compile("[+-]?\\.?\\d.*");
    private static final int LOOK_AHEAD = 5;

    /** The line that looks most like a header and has rows of numbers below it. */
    static Optional<TableStart> find(List<String> head, Collection<String> named) throws IOException {
        List<TableStart> starts = new ArrayList<>();
        for (char separator : SEPARATORS) {
            List<List<String>> lines = new ArrayList<>();
            for (String line : head) {
                lines.add(Cells.of(line, separator));
            }
            for (int i = 0; i < lines.size(); i++) {
                at(lines, i, separator, named).ifPresent(starts::add);
            }
        }
        // Of equal ones the first stays, so a row is never taken for the start if a header comes before it.
        return starts.stream()
                .min(Comparator.comparingInt((TableStart start) -> -start.known)
                        .thenComparingInt(start -> start.firstRow - (start.hasHeader() ? 1 : 0)));
    }

    private static Optional<TableStart> at(
            List<List<String>> lines, int index, char separator, Collection<String> named) {
        List<String> cells = lines.get(index);
        long filled = cells.stream().filter(cell -> !cell.isEmpty()).count();
        if (filled < 2 || cells.size() > 1000) {
            return Optional.empty();
        }
        List<Heading> headings = cells.stream().map(Heading::of).toList();
        int known = (int) headings.stream()
                .filter(heading -> heading.isTime()
                        || heading.role().isPresent()
                        || named.stream()
                                .anyMatch(name -> !name.matches("\\d+") && TableColumns.isNamed(heading, name)))
                .count();
        boolean rowsFollow = lines.stream()
                .skip(index + 1L)
                .filter(row -> row.stream().anyMatch(cell -> !cell.matches("[-=+:| ]*")))
                .limit(LOOK_AHEAD)
                .anyMatch(row -> numbers(row) >= 2
                        && (row.size() == cells.size()
                                || (known >= 2 && (separator != Cells.BLANKS || row.size() == cells.size() + 1))));
        if (!rowsFollow) {
            return Optional.empty();
        }
        if (known == 0 && numbers(cells) >= 2) {
            return Optional.of(new TableStart(
                    index,
                    separator,
                    IntStream.rangeClosed(1, cells.size())
                            .mapToObj(number -> new Heading(Integer.toString(number), "?", ""))
                            .toList(),
                    0));
        }
        return Optional.of(new TableStart(index + 1, separator, headings, known));
    }

    private static long numbers(List<String> cells) {
        return cells.stream().filter(NUMBER.asMatchPredicate()).count();
    }

    boolean hasHeader() {
        return !headings.getFirst().name().equals("?");
    }
}
