package colltune.importer;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Sizes;
import colltune.model.Failure;
import colltune.model.Measurement;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import java.io.IOException;
import java.io.LineNumberReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads our CSV, also as a spreadsheet saves it: any separator and letter case, titles above the header, empty rows. */
public final class CsvReader {
    private static final List<String> REQUIRED = List.of("collective", "ranks", "bytes", "algorithm", "usec");
    private static final long MAX_FILE_BYTES = 1L << 31;
    private static final int MAX_TITLE_LINES = 200;
    private static final int MAX_COLUMNS = 1000;
    private static final int MAX_RANKS = 1 << 24;
    private static final CsvFactory CSV = CsvFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(TextFile.MAX_LINE_LENGTH)
                    .build())
            .build();

    private final Map<String, Integer> columns = new HashMap<>();
    private final List<String> cells = new ArrayList<>();
    private final Numbers numbers;
    private final Map<String, Collective> collectives = new HashMap<>();
    private final Map<Collective, Map<String, Choice>> algorithms = new EnumMap<>(Collective.class);
    private final LaunchNumbers launches = new LaunchNumbers();
    private final int width;

    private CsvReader(List<String> header, char separator) {
        numbers = new Numbers(separator);
        width = header.size();
        for (int i = 0; i < width; i++) {
            if (columns.put(header.get(i), i) != null && known(header.get(i))) {
                throw new IllegalArgumentException("the column '" + header.get(i) + "' comes twice");
            }
        }
    }

    /**
     * Passes on each row, and returns the columns that mean nothing here. An exception of the sink that names a cause
     * gets the file and line put before it.
     */
    public static List<String> read(Path file, Consumer<Row> sink) throws IOException {
        try (LineNumberReader lines = TextFile.lines(file, MAX_FILE_BYTES)) {
            List<String> missing = REQUIRED;
            for (String line = lines.readLine();
                    line != null && lines.getLineNumber() <= MAX_TITLE_LINES;
                    line = lines.readLine()) {
                for (char separator : new char[] {',', ';', '\t', '|'}) {
                    List<String> header = columnNames(line, separator);
                    List<String> absent = REQUIRED.stream()
                            .filter(name -> !header.contains(name))
                            .toList();
                    if (absent.isEmpty()) {
                        rows(file, lines, header, separator, sink);
                        return header.stream()
                                .filter(name -> !name.isEmpty() && !known(name))
                                .toList();
                    }
                    missing = absent.size() < missing.size() ? absent : missing;
                }
            }
            throw Failure.usage(file
                    + (missing.size() < REQUIRED.size() - 1
                            ? ": the header lacks the column " + String.join(" and ", missing)
                            : " has no header with the columns " + String.join(",", REQUIRED)
                                    + ". OSU and IMB output goes through 'colltune import' first"));
        }
    }

    private static boolean known(String column) {
        return Row.COLUMNS.contains(column) || column.equals("nodes");
    }

    /** The columns that this line would name as a header. A title need not be valid CSV, and then names none. */
    private static List<String> columnNames(String line, char separator) throws IOException {
        List<String> names = new ArrayList<>();
        try (JsonParser parser = CSV.createParser(line)) {
            parser.setSchema(CsvSchema.emptySchema().withColumnSeparator(separator));
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token == JsonToken.VALUE_STRING) {
                    names.add(columnName(parser.getText()));
                }
            }
            return names;
        } catch (JsonProcessingException _) {
            return List.of();
        }
    }

    private static String columnName(String cell) {
        return cell.replaceAll("[\"#\ufeff]", "")
                .replace('\u00a0', ' ')
                .strip()
                .toLowerCase(Locale.ROOT)
                .replaceAll("[ -]", "_")
                .replaceFirst("^seg(ment)?_?size$", "segsize")
                .replaceFirst("^(chain_)?fan_?out$", "fanout")
                .replaceFirst("^(tasks|ranks)_per_node$", "ppn");
    }

    private static void rows(Path file, LineNumberReader lines, List<String> header, char separator, Consumer<Row> sink)
            throws IOException {
        int headerLine = lines.getLineNumber();
        int line = headerLine;
        try (JsonParser parser = CSV.createParser(lines)) {
            CsvReader reader = new CsvReader(header, separator);
            parser.setSchema(CsvSchema.emptySchema().withColumnSeparator(separator));
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token == JsonToken.VALUE_STRING) {
                    line = reader.cells.isEmpty()
                            ? headerLine + parser.currentTokenLocation().getLineNr()
                            : line;
                    reader.add(parser.getText());
                } else if (token == JsonToken.END_ARRAY) {
                    reader.row().ifPresent(sink);
                    reader.cells.clear();
                }
            }
        } catch (IllegalArgumentException e) {
            throw Failure.usage(file + ":" + line + ": " + e.getMessage());
        } catch (JsonProcessingException e) {
            throw Failure.usage(file + ":" + line + ": not valid CSV: " + e.getOriginalMessage());
        }
    }

    private void add(String cell) {
        if (cells.size() >= MAX_COLUMNS) {
            throw new IllegalArgumentException("the row is over the limit of " + MAX_COLUMNS + " columns");
        }
        cells.add(cell.replace('\u00a0', ' ').strip());
    }

    private Optional<Row> row() {
        // Empty rows, comments, and the header again where files were joined.
        if (Collections.frequency(cells, "") == cells.size()
                || cells.getFirst().startsWith("#")
                || cell("ranks").equalsIgnoreCase("ranks")) {
            return Optional.empty();
        }
        if (cells.size() > width && !cells.subList(width, cells.size()).stream().allMatch(String::isEmpty)) {
            throw new IllegalArgumentException("the row has " + cells.size() + " cells but the header has " + width
                    + ". Is there an unquoted decimal comma?");
        }
        Collective collective = collectives.computeIfAbsent(required("collective"), Collective::parse);
        int ranks = integer("ranks", 2, MAX_RANKS);
        int ppn = !cell("ppn").isEmpty()
                ? integer("ppn", 0, MAX_RANKS)
                : cell("nodes").isEmpty() ? 0 : Math.ceilDiv(ranks, integer("nodes", 1, MAX_RANKS));
        Series series = new Series(collective, new Shape(ranks, ppn));
        long bytes = bytes();
        Choice choice = choice(collective);
        Status status = status();
        double usec = status == Status.OK ? numbers.decimal(required("usec")) : Double.NaN;
        if (usec <= 0 || Double.isInfinite(usec)) {
            throw new IllegalArgumentException("usec must be above 0, not " + cell("usec"));
        }
        int launch = cell("launch").isEmpty()
                ? launches.unstated(series, choice, bytes)
                : launches.stated(integer("launch", 0, Integer.MAX_VALUE / 2));
        return Optional.of(new Row(
                new Measurement(series, bytes, choice, launch, status, usec),
                cell("mca_set"),
                cell("datatype"),
                cell("statistic").toLowerCase(Locale.ROOT)));
    }

    private long bytes() {
        String text = required("bytes");
        long bytes = Character.isLetter(text.charAt(text.length() - 1)) ? Sizes.parse(text) : Numbers.whole(text);
        if (bytes > 1L << 38) {
            throw new IllegalArgumentException("bytes is over the limit of " + Sizes.format(1L << 38));
        }
        return bytes;
    }

    /** An empty parameter has the value that forcing gives it; one that the algorithm does not use is dropped. */
    private Choice choice(Collective collective) {
        Choice choice = algorithms
                .computeIfAbsent(collective, _ -> new HashMap<>())
                .computeIfAbsent(
                        required("algorithm"),
                        name -> Catalog.find(
                                        collective,
                                        Catalog.parse(collective, name.replaceFirst("^(\\d+)[.,]0+$", "$1")))
                                .map(Algorithm::forced)
                                .orElse(Choice.DEFAULT));
        for (Parameter parameter : Catalog.parameters(collective, choice)) {
            String column = parameter.field().toString();
            int value = cell(column).isEmpty() ? parameter.builtIn() : integer(column, 0, Integer.MAX_VALUE);
            choice = choice.with(parameter, parameter == Parameter.RADIX && value < 2 ? parameter.builtIn() : value);
        }
        return choice;
    }

    private Status status() {
        return switch (cell("status").toLowerCase(Locale.ROOT)) {
            case "", "ok", "pass" -> Status.OK;
            case "wrong" -> Status.WRONG;
            case "error" -> Status.ERROR;
            case "hung" -> Status.HUNG;
            case "crashed" -> Status.CRASHED;
            case "interrupted" -> Status.INTERRUPTED;
            case "failed", "fail", "timeout" -> Status.FAILED;
            default ->
                throw new IllegalArgumentException(
                        "status '" + cell("status") + "' is none of " + Arrays.toString(Status.values()));
        };
    }

    private int integer(String column, int min, int max) {
        long value = Numbers.whole(required(column));
        if (value < min || value > max) {
            throw new IllegalArgumentException(column + " must be from " + min + " to " + max + ", not " + value);
        }
        return (int) value;
    }

    private String required(String column) {
        String text = cell(column);
        if (text.isEmpty()) {
            throw new IllegalArgumentException("the row has no " + column);
        }
        return text;
    }

    private String cell(String column) {
        int index = columns.getOrDefault(column, cells.size());
        return index < cells.size() ? cells.get(index) : "";
    }
}
