package colltune.importer;

import colltune.model.Failure;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import java.io.IOException;
import java.io.LineNumberReader;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits the lines of a table of times into cells, both for colltune's CSV ({@link CsvReader}) and for a user's table
 * in any form ({@link TableImport}). It takes CSV with any separator, and columns that are aligned with blanks: the
 * separator {@link #BLANKS} stands for any run of blanks and tabs.
 */
final class Cells {
    static final char BLANKS = ' ';

    private static final int MAX_COLUMNS = 1000;
    private static final CsvFactory CSV = CsvFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(TextFile.MAX_LINE_LENGTH)
                    .build())
            .build();

    /**
     * One cell of a table that is separated by blanks. A cell may still hold blanks: a time with its spread or unit
     * ("12.3 +- 0.4", "12.3 us"), a heading with its unit ("Time (us)"), a quoted text, and some pairs of words ("avg
     * latency", "no data").
     */
    private static final Pattern WORD = Pattern.compile(
            "(?i)\"[^\"]*+\"|no data|(?:(?:avg|average|mean|min|max|message|msg) )?\\S++"
                    + "(?: ?(?:[(\\[][^()\\[\\]]*+[)\\]]|(?:\u00b1|\\+/?-) ?\\S++|(?<=\\d )(?:[kmg]i?b|[mnu\u00b5]?s)\\b))?");

    /** Non-breaking blanks, and the full-width blanks, letters and digits of East Asian text. */
    private static final Pattern WIDE = Pattern.compile("[\u00a0\u3000\uff01-\uff5e]+");

    private Cells() {}

    /** The cells of one line. A line that is not valid CSV, such as a title above the table, has no cells. */
    static List<String> of(String line, char separator) throws IOException {
        if (separator == BLANKS) {
            return WORD.matcher(plain(line).replaceFirst("^\\s*#\\s+", "#"))
                    .results()
                    .limit(MAX_COLUMNS + 1)
                    .map(word -> word.group().replace("\"", ""))
                    .toList();
        }
        List<String> cells = new ArrayList<>();
        try (JsonParser parser = CSV.createParser(line)) {
            parser.setSchema(CsvSchema.emptySchema().withColumnSeparator(separator));
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token == JsonToken.VALUE_STRING) {
                    cells.add(clean(parser.getText()));
                }
            }
            return cells;
        } catch (JsonProcessingException _) {
            return List.of();
        }
    }

    /**
     * Gives the sink each remaining row that is neither empty nor a comment. If the sink throws an
     * {@link IllegalArgumentException}, its message becomes a usage error that starts with the file and line.
     */
    static void rows(Path file, LineNumberReader lines, char separator, Consumer<List<String>> sink)
            throws IOException {
        int linesBefore = lines.getLineNumber();
        int line = linesBefore;
        try {
            if (separator == BLANKS) {
                for (String text = lines.readLine(); text != null; text = lines.readLine()) {
                    line = lines.getLineNumber();
                    pass(of(text, separator), sink);
                }
                return;
            }
            try (JsonParser parser = CSV.createParser(lines)) {
                parser.setSchema(CsvSchema.emptySchema().withColumnSeparator(separator));
                List<String> cells = new ArrayList<>();
                for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                    if (token == JsonToken.VALUE_STRING && cells.size() <= MAX_COLUMNS) {
                        line = cells.isEmpty()
                                ? linesBefore + parser.currentTokenLocation().getLineNr()
                                : line;
                        cells.add(clean(parser.getText()));
                    } else if (token == JsonToken.END_ARRAY) {
                        pass(cells, sink);
                        cells.clear();
                    }
                }
            }
        } catch (IllegalArgumentException e) {
            throw Failure.usage(file + ":" + line + ": " + e.getMessage());
        } catch (JsonProcessingException e) {
            throw Failure.usage(file + ":" + line + ": not valid CSV: " + e.getOriginalMessage());
        }
    }

    private static void pass(List<String> cells, Consumer<List<String>> sink) {
        if (cells.size() > MAX_COLUMNS) {
            throw new IllegalArgumentException("the row is over the limit of " + MAX_COLUMNS + " columns");
        }
        if (Collections.frequency(cells, "") < cells.size() && !cells.getFirst().startsWith("#")) {
            sink.accept(cells);
        }
    }

    /** Refuses a row that has text beyond the last of the {@code width} columns of the header. */
    static void requireWidth(List<String> cells, int width) {
        if (cells.size() > width && !cells.subList(width, cells.size()).stream().allMatch(String::isEmpty)) {
            throw new IllegalArgumentException("the row has " + cells.size() + " cells but the header has " + width
                    + ". Is there an unquoted decimal comma?");
        }
    }

    private static String clean(String cell) {
        return plain(cell).strip();
    }

    /**
     * Removes terminal colours, and turns non-breaking blanks and full-width characters into ordinary ones. Superscript
     * digits stay as they are.
     */
    private static String plain(String text) {
        if (text.chars().allMatch(c -> c >= ' ' && c <= '~')) {
            return text;
        }
        return WIDE.matcher(LinePrefixes.COLOUR.matcher(text).replaceAll(""))
                .replaceAll(wide -> Matcher.quoteReplacement(Normalizer.normalize(wide.group(), Normalizer.Form.NFKC)));
    }
}
