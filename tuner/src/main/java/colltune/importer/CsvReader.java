package colltune.importer;

import colltune.model.Failure;
import java.io.IOException;
import java.io.LineNumberReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Reads colltune's CSV, whose columns {@link Row} lists. That is the format of the files given to {@code fit}, and of a
 * run's measurements.csv, which {@code fit}, {@code report} and a resumed run read again.
 *
 * <p>The file may have been saved by a spreadsheet, so it may have another separator or letter case, titles above the
 * header, and empty rows. A table with other headings must go through {@code colltune import} first.
 */
public final class CsvReader {
    /** How many lines at the start of a file are searched for the header of a table. */
    static final int MAX_TITLE_LINES = 200;

    private static final List<String> REQUIRED = List.of("collective", "ranks", "bytes", "algorithm", "usec");
    private static final long MAX_FILE_BYTES = 1L << 31;

    /** What was ignored in a file: the names of unknown columns, and the number of rows left out for each reason. */
    public record LeftOut(List<String> columns, Map<String, Integer> rows) {}

    private CsvReader() {}

    /**
     * Gives the sink each row of the file. If the sink throws an {@link IllegalArgumentException}, its message becomes
     * a usage error that starts with the file and line.
     */
    public static LeftOut read(Path file, Consumer<Row> sink) throws IOException {
        try (LineNumberReader lines = TextFile.lines(file, MAX_FILE_BYTES)) {
            List<String> missing = REQUIRED;
            for (String line = lines.readLine();
                    line != null && lines.getLineNumber() <= MAX_TITLE_LINES;
                    line = lines.readLine()) {
                for (char separator : new char[] {',', ';', '\t', '|'}) {
                    List<String> header = Cells.of(line, separator).stream()
                            .map(CsvReader::columnName)
                            .toList();
                    List<String> absent = REQUIRED.stream()
                            .filter(name -> !header.contains(name))
                            .toList();
                    if (absent.isEmpty()) {
                        return rows(file, lines, header, separator, sink);
                    }
                    missing = absent.size() < missing.size() ? absent : missing;
                }
            }
            throw Failure.usage(file
                    + (missing.size() < REQUIRED.size() - 1
                            ? ": the header lacks the column " + String.join(" and ", missing)
                            : " has no header with the columns " + String.join(",", REQUIRED))
                    + ". Benchmark output and tables with other headers go through 'colltune import' first");
        }
    }

    /** Whether a column can be read. "nodes" is never written, but a file may give it in place of ppn. */
    static boolean known(String column) {
        return Row.COLUMNS.contains(column) || column.equals("nodes");
    }

    /** Spells a heading as colltune's CSV does, such as "segsize" for "Segment Size". */
    static String columnName(String cell) {
        return cell.replaceAll("[\"#\ufeff]", "")
                .strip()
                .toLowerCase(Locale.ROOT)
                .replaceAll("[ -]", "_")
                .replaceFirst("^seg(ment)?_?size$", "segsize")
                .replaceFirst("^(chain_)?fan_?out$", "fanout")
                .replaceFirst("^(tasks|ranks)_per_node$", "ppn");
    }

    private static LeftOut rows(
            Path file, LineNumberReader lines, List<String> header, char separator, Consumer<Row> sink)
            throws IOException {
        Map<String, Integer> columns = new HashMap<>();
        for (int i = 0; i < header.size(); i++) {
            if (columns.put(header.get(i), i) != null && known(header.get(i))) {
                throw Failure.usage(
                        file + ":" + lines.getLineNumber() + ": the column '" + header.get(i) + "' comes twice");
            }
        }
        RowParser parser = new RowParser(separator);
        Cells.rows(file, lines, separator, cells -> {
            UnaryOperator<String> cell = column -> {
                int index = columns.getOrDefault(column, cells.size());
                return index < cells.size() ? cells.get(index) : "";
            };
            // The header comes again where files were joined.
            if (!cell.apply("ranks").equalsIgnoreCase("ranks")) {
                Cells.requireWidth(cells, header.size());
                parser.parse(cell, 1).ifPresent(sink);
            }
        });
        return new LeftOut(
                header.stream().filter(name -> !name.isEmpty() && !known(name)).toList(), parser.leftOut());
    }
}
