package colltune.importer;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Where a user's table of times begins among a file's first lines, and how it is laid out. {@code import},
 * {@code compare} and {@code investigate} use it to tell whether a file is such a table, and {@link TableImport} then
 * reads the rows. The search tries every line with every separator, since titles or other output may come before the
 * header.
 *
 * @param firstRow the index of the first line after the header, or of the first row if there is no header
 * @param headings the columns' headings, or their numbers if there is no header
 * @param known how many of the headings were recognised
 * @param preamble what the lines above the table say of all its rows, by column name of colltune's CSV
 */
record TableStart(int firstRow, char separator, List<Heading> headings, int known, Map<String, String> preamble) {
    /** The preamble's key for the bytes of one element. A table of ReproMPI gives counts of elements, not sizes. */
    static final String ELEMENT = "element";

    /** The lines that the benchmark ReproMPI prints above its table, such as #@nprocs=24, and our names for them. */
    private static final Map<String, String> REPROMPI =
            Map.of("#@nprocs", "ranks", "#@datatype", "datatype", "#@datatype_size_bytes", ELEMENT);

    private static final char[] SEPARATORS = {',', ';', '\t', '|', Cells.BLANKS};
    private static final Pattern NUMBER = Pattern.compile("[+-]?\\.?\\d.*");

    /** A line can start a table only if one of this many lines below it is a row of numbers. */
    private static final int LOOK_AHEAD = 5;

    /**
     * Finds the line that has the most recognised headings, with rows of numbers below it.
     *
     * @param named the columns that the user gave in {@code --columns}, as headings or numbers
     */
    static Optional<TableStart> find(List<String> head, Collection<String> named) throws IOException {
        List<TableStart> starts = new ArrayList<>();
        Map<String, String> preamble = preamble(head);
        int columns = named.stream()
                .flatMap(names -> Arrays.stream(names.split("[+-]", -1)))
                .mapToInt(name -> name.matches("\\d{1,3}") ? Integer.parseInt(name) : 0)
                .max()
                .orElse(0);
        for (char separator : SEPARATORS) {
            List<List<String>> lines = new ArrayList<>();
            for (String line : head) {
                lines.add(Cells.of(line, separator));
            }
            for (int i = 0; i < lines.size(); i++) {
                at(lines, i, separator, named, preamble)
                        .filter(start -> start.headings.size() >= columns)
                        .ifPresent(starts::add);
            }
        }
        // Among equally good starts the earliest wins, so a row is never taken for the start if a header comes before
        // it.
        return starts.stream()
                .min(Comparator.comparingInt((TableStart start) -> -start.known)
                        .thenComparingInt(start -> start.firstRow - (start.hasHeader() ? 1 : 0)));
    }

    private static Map<String, String> preamble(List<String> head) {
        Map<String, String> preamble = new HashMap<>();
        for (String line : head) {
            String[] parts = line.strip().split("=", 2);
            if (parts.length == 2 && REPROMPI.containsKey(parts[0])) {
                preamble.put(REPROMPI.get(parts[0]), parts[1].strip());
            }
            OsuParser.titled(line.strip())
                    .ifPresent(collective ->
                            preamble.putAll(Map.of("collective", collective.toString(), "statistic", Row.AVERAGE)));
            OsuParser.datatype(line.strip()).ifPresent(type -> preamble.put("datatype", type));
        }
        return preamble;
    }

    /**
     * Recognises a column with an unknown heading by its cells, if they name collectives or algorithms. Returns the
     * heading with that role as its name, or else the unchanged heading.
     */
    private static Heading byItsCells(
            Heading heading, List<Heading> all, List<List<String>> rows, Map<String, String> preamble) {
        int index = all.indexOf(heading);
        if (heading.role().isPresent() || heading.isTime() || heading.canBeIgnored()) {
            return heading;
        }
        List<String> cells = rows.stream()
                .filter(row -> row.size() == all.size())
                .map(row -> row.get(index))
                .filter(cell -> cell.matches("[A-Za-z].*"))
                .distinct()
                .toList();
        String role = heading.name().equals("count") && preamble.containsKey(ELEMENT)
                ? "bytes"
                : cells.stream()
                                .anyMatch(
                                        cell -> AlgorithmNames.collective(cell).isPresent())
                        ? "collective"
                        : cells.stream().anyMatch(AlgorithmNames::isForcible) ? "algorithm" : "";
        return role.isEmpty() || all.stream().anyMatch(other -> other.role().equals(Optional.of(role)))
                ? heading
                : new Heading(heading.text(), role, "");
    }

    /**
     * The table that would start at this line, if rows of numbers follow. The line is the header, unless it has no
     * known heading and holds numbers itself. It is then the first row, and each column's heading has the name "?".
     */
    private static Optional<TableStart> at(
            List<List<String>> lines,
            int index,
            char separator,
            Collection<String> named,
            Map<String, String> preamble) {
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
                    0,
                    preamble));
        }
        List<List<String>> rows = lines.subList(index + 1, lines.size());
        List<Heading> read = headings.stream()
                .map(heading -> known == 0 ? heading : byItsCells(heading, headings, rows, preamble))
                .toList();
        int byCells = (int)
                read.stream().filter(heading -> !headings.contains(heading)).count();
        return Optional.of(new TableStart(index + 1, separator, read, known + byCells, preamble));
    }

    private static long numbers(List<String> cells) {
        return cells.stream().filter(NUMBER.asMatchPredicate()).count();
    }

    boolean hasHeader() {
        return !headings.getFirst().name().equals("?");
    }
}
