package colltune.importer;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Sizes;
import colltune.model.Measurement;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * Checks the rows of one file and turns them into {@link Row}s, both for colltune's CSV ({@link CsvReader}) and for a
 * user's table of times ({@link TableImport}). The caller gives each row as a function from a column name of colltune's
 * CSV to the text of the cell.
 *
 * <p>A row with no time or with an unknown algorithm is left out, and counted for a note to the user. Any other bad
 * cell throws an {@link IllegalArgumentException}, which ends the command with the file and line.
 */
final class RowParser {
    /** A cell that holds no time: an empty cell, dashes, a spreadsheet's error such as #DIV/0!, or a word like NA. */
    static final Pattern NO_TIME = Pattern.compile("(?i)-*+|#[a-z/0]++[!?]?|n/?a|nan|none|null|no data|failed|timeout");

    private static final int MAX_RANKS = 1 << 24;

    /** Once this many reasons are listed for rows left out, further unknown algorithms share one reason. */
    private static final int MOST_REASONS = 8;

    private final Numbers numbers;
    private final Map<String, Collective> collectives = new HashMap<>();
    private final Map<Collective, Map<String, Choice>> algorithms = new EnumMap<>(Collective.class);
    private final LaunchNumbers launches = new LaunchNumbers();

    /** The row that is being parsed. */
    private UnaryOperator<String> cells = _ -> "";

    private final Map<String, Integer> leftOut = new LinkedHashMap<>();

    private Optional<String> firstUnknown = Optional.empty();

    RowParser(char separator) {
        numbers = new Numbers(separator);
    }

    /**
     * Parses one row. The result is empty, and the row is counted in {@link #leftOut}, if the row has neither a time
     * nor a failure, or if its algorithm is unknown.
     *
     * @param scale the microseconds in the unit of the row's time, such as 1000 for ms
     */
    Optional<Row> parse(UnaryOperator<String> row, double scale) {
        cells = row;
        Status status = status();
        if (status == Status.OK && NO_TIME.matcher(cell("usec")).matches()) {
            leftOut.merge("with no time", 1, Integer::sum);
            return Optional.empty();
        }
        Collective collective = collectives.computeIfAbsent(required("collective"), Collective::parse);
        if (!isKnown(collective, required("algorithm"))) {
            String name = cell("algorithm");
            leftOut.merge(
                    leftOut.size() < MOST_REASONS || leftOut.containsKey(unknown(collective, name))
                            ? unknown(collective, name)
                            : "of further unknown algorithms",
                    1,
                    Integer::sum);
            return Optional.empty();
        }
        int ranks = integer("ranks", 2, MAX_RANKS);
        int ppn = !cell("ppn").isEmpty()
                ? integer("ppn", 0, MAX_RANKS)
                : cell("nodes").isEmpty() ? 0 : Math.ceilDiv(ranks, integer("nodes", 1, MAX_RANKS));
        Series series = new Series(collective, new Shape(ranks, ppn));
        long bytes = bytes();
        Choice choice = choice(collective);
        double usec = status == Status.OK ? time(cell("usec")) * scale : Double.NaN;
        int launch = cell("launch").isEmpty()
                ? launches.unstated(series, choice, bytes)
                : launches.stated(integer("launch", 0, Integer.MAX_VALUE / 2));
        return Optional.of(new Row(
                new Measurement(series, bytes, choice, launch, status, usec),
                cell("mca_set"),
                cell("datatype"),
                cell("statistic").toLowerCase(Locale.ROOT)));
    }

    private static String unknown(Collective collective, String name) {
        return "of '" + name + "', which is no " + collective + " algorithm of Open MPI";
    }

    private boolean isKnown(Collective collective, String name) {
        if (algorithms.getOrDefault(collective, Map.of()).containsKey(name)) {
            return true;
        }
        try {
            var _ = choiceNamed(collective, name);
            return true;
        } catch (IllegalArgumentException e) {
            firstUnknown = firstUnknown.or(() -> Optional.ofNullable(e.getMessage()));
            return false;
        }
    }

    /** How many rows so far were left out, by the reason. A row has no time if its cell is empty, NA or "No data". */
    Map<String, Integer> leftOut() {
        return leftOut;
    }

    /** The error message for the first unknown algorithm. The message lists the known algorithms. */
    Optional<String> unknownAlgorithms() {
        return firstUnknown;
    }

    static boolean hasDigit(String text) {
        return text.chars().anyMatch(c -> c >= '0' && c <= '9');
    }

    double time(String text) {
        double time = numbers.decimal(text);
        if (time <= 0 || Double.isInfinite(time)) {
            throw new IllegalArgumentException("a time must be above 0, not " + text);
        }
        return time;
    }

    private long bytes() {
        String text = required("bytes");
        long bytes = Character.isLetter(text.charAt(text.length() - 1)) ? Sizes.parse(text) : Numbers.whole(text);
        if (bytes > 1L << 38) {
            throw new IllegalArgumentException("bytes is over the limit of " + Sizes.format(1L << 38));
        }
        return bytes;
    }

    private Choice choiceNamed(Collective collective, String algorithm) {
        return algorithms
                .computeIfAbsent(collective, _ -> new HashMap<>())
                .computeIfAbsent(
                        algorithm,
                        name -> Catalog.find(
                                        collective,
                                        Catalog.parse(collective, name.replaceFirst("^(\\d+)[.,]0+$", "$1")))
                                .map(Algorithm::forced)
                                .orElse(Choice.DEFAULT));
    }

    /**
     * The row's algorithm with its parameters. An empty cell gives Open MPI's built-in value, and a parameter that the
     * algorithm does not use is dropped.
     */
    private Choice choice(Collective collective) {
        Choice choice = choiceNamed(collective, required("algorithm"));
        for (Parameter parameter : Catalog.parameters(collective, choice)) {
            String column = parameter.field().toString();
            int value = cell(column).isEmpty() ? parameter.builtIn() : integer(column, 0, Integer.MAX_VALUE);
            choice = choice.with(parameter, parameter == Parameter.RADIX && value < 2 ? parameter.builtIn() : value);
        }
        return choice;
    }

    private Status status() {
        return switch (cell("status").toLowerCase(Locale.ROOT)) {
            case "", "ok", "pass", "passed", "success" -> Status.OK;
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
        return cells.apply(column);
    }
}
