package colltune.importer;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Failure;
import colltune.model.Measurement;
import colltune.model.Series;
import colltune.model.Texts;
import java.io.IOException;
import java.io.LineNumberReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Turns a user's table of times, such as a spreadsheet's CSV, into rows of colltune's CSV, for {@code import},
 * {@code compare} and {@code investigate}. The table may have one time in each row, or a column of times for each
 * algorithm, rank count or size. {@link TableStart} finds the header, and {@link TableColumns} says what the columns
 * hold.
 *
 * <p>Two formats get special care: the tables of the benchmark ReproMPI, and the file detail.out of another tuner,
 * ompi-collectives-tuning.
 */
final class TableImport {
    /** A time, perhaps with its unit, and its spread in brackets or after a plus-minus sign. */
    private static final Pattern TIME =
            Pattern.compile("(?s)(.*?\\d\\.?) ?([mnu\u00b5\u03bc]?s)? ?(?:\\(.*\\)|(?:\u00b1|\\+/?-).*)?");

    private static final Pattern ZERO = Pattern.compile("0*+[.,]?0*+");

    private final Path file;
    private final TableStart start;
    private final ImportOptions options;
    private final Consumer<String> notes;
    private final TableColumns columns;
    private final RowParser parser;
    private final List<ImportedTime> rows = new ArrayList<>();
    /**
     * The values for rows that have no cell of their own, by column name of colltune's CSV. They come from the options,
     * the file's name and the lines above the table.
     */
    private final Map<String, String> defaults = new HashMap<>();

    private final Map<String, Integer> leftOut = new LinkedHashMap<>();
    private final Map<String, Optional<Collective>> collectives = new HashMap<>();
    private final Map<String, String> algorithms = new HashMap<>();

    TableImport(Path file, TableStart start, ImportOptions options, Consumer<String> notes) {
        this.file = file;
        this.start = start;
        this.options = options;
        this.notes = notes;
        this.columns = new TableColumns(file, start.headings(), options.columns(), notes);
        this.parser = new RowParser(start.separator());
    }

    List<ImportedTime> read(LineNumberReader lines) throws IOException {
        resolveColumns();
        Cells.rows(file, lines, start.separator(), this::row);
        leftOut.putAll(parser.leftOut());
        leftOut.forEach((why, count) -> notes.accept("left out " + Texts.count(count, "row") + " " + why));
        if (rows.isEmpty()) {
            throw Failure.usage(file + " has no "
                    + (parser.unknownAlgorithms().isEmpty() ? "row" : "row of a known algorithm") + " with a time"
                    + options.collective().map(only -> " for " + only).orElse("")
                    + (options.origin().ranks() > 0 ? " on " + options.origin().ranks() + " ranks" : "")
                    + parser.unknownAlgorithms().stream()
                            .findFirst()
                            .map(cause -> ": " + cause)
                            .orElse(""));
        }
        if (!columns.others().isEmpty()) {
            notes.accept(
                    "unknown columns: " + Texts.list(columns.others()) + ". Rows that differ in a word there"
                            + " are kept apart, and numbers there are ignored. --columns mca_set=NAME or ignore=NAME changes that");
        }
        return rows;
    }

    /**
     * Finds the columns of times, and where the collective, size, rank count and algorithm come from. If one is
     * missing, it fails and names the option to give.
     */
    private void resolveColumns() {
        Optional<Collective> collective =
                options.collective().or(() -> options.pattern().flatMap(pattern -> pattern.collective(file)));
        collective = collective.or(() -> Collective.named(start.preamble().getOrDefault("collective", "")));
        IntStream.range(0, start.headings().size())
                .mapToObj(start.headings()::get)
                .filter(heading -> heading.name().matches("collective|algorithm")
                        && Heading.of(heading.text()).role().isEmpty())
                .forEach(heading -> notes.accept(
                        "the column '" + heading.text() + "' is taken as the " + heading.name() + ", by its cells"));
        if (collective.isEmpty() && !columns.has("collective")) {
            collective = FileNames.collective(file);
            collective.ifPresent(named -> notes.accept("taken as " + named + ", by its name"));
        }
        boolean unknown = collective.isEmpty() && !columns.has("collective");
        if (!unknown || columns.hasTimeColumn() || start.known() == 0) {
            columns.findTimes(collective);
        }
        if (unknown) {
            throw Failure.usage(file + " does not say which collective it timed. Give --collective."
                    + columns.unless("collective"));
        }
        String stated = start.preamble().getOrDefault("ranks", "");
        Origin origin = new Origin(stated.matches("\\d{1,8}") ? Integer.parseInt(stated) : 0, 0, "", Map.of())
                .or(options.about(file));
        if (origin.algorithm().isEmpty() && !columns.gives("algorithm")) {
            origin = origin.withAlgorithm(collective
                    .map(known -> options.guessAlgorithm(file, known, notes))
                    .orElse(options.orDefault() ? "default" : ""));
        }
        boolean sizeless =
                collective.filter(known -> known.has(Collective.Trait.NO_DATA)).isPresent();
        if (!columns.gives("bytes") && !sizeless && options.bytes().isEmpty()) {
            throw columns.unclear("has no clear column of sizes in bytes, and no --size is given", "bytes");
        }
        boolean byNodes = columns.has("nodes") && (columns.has("ppn") || origin.ppn() > 0);
        if (!columns.gives("ranks") && !byNodes && origin.ranks() == 0) {
            throw columns.unclear(
                    "has no clear column of rank counts, and no --ranks" + (columns.has("nodes") ? " or --ppn" : "")
                            + " is given",
                    "ranks");
        }
        try {
            options.require(
                    file,
                    true,
                    columns.gives("algorithm") || !origin.algorithm().isEmpty());
        } catch (Failure e) {
            throw Failure.usage(e.getMessage() + "." + columns.unless("algorithm"));
        }
        defaults.put("statistic", start.preamble().getOrDefault("statistic", ""));
        defaults.put(
                "datatype",
                Optional.ofNullable(start.preamble().get("datatype"))
                        .map(type -> Datatype.parse(type).toString())
                        .orElse(""));
        collective.ifPresent(known -> defaults.put("collective", known.toString()));
        defaults.put("algorithm", origin.algorithm());
        defaults.put(
                "bytes",
                sizeless
                        ? "0"
                        : options.bytes().isPresent()
                                ? Long.toString(options.bytes().getAsLong())
                                : "");
        options.type().ifPresent(type -> defaults.put("datatype", type.toString()));
        Map<String, Integer> numbers = new HashMap<>(Map.of("ranks", origin.ranks(), "ppn", origin.ppn()));
        origin.parameters()
                .forEach((parameter, value) -> numbers.put(parameter.field().toString(), value));
        numbers.forEach((name, value) -> defaults.put(name, value > 0 ? value.toString() : ""));
    }

    /** Imports one line of the table, which gives one row for each column of times. */
    private void row(List<String> cells) {
        // Skips lines such as "-----" under a header, and a header that comes again where files were joined.
        if (cells.stream().allMatch(cell -> cell.matches("[-=+:]*+"))
                || IntStream.range(0, 2)
                        .allMatch(i -> start.hasHeader()
                                && TableColumns.at(cells, i)
                                        .equalsIgnoreCase(
                                                start.headings().get(i).text()))) {
            return;
        }
        // detail.out repeats the default's time in a last column that has no heading.
        Cells.requireWidth(cells, start.headings().size() + (columns.isTuningDetail() ? 1 : 0));
        if (start.separator() == Cells.BLANKS
                && columns.isWide()
                && cells.size() < start.headings().size()
                && cells.stream().filter(RowParser::hasDigit).count() > 1) {
            throw new IllegalArgumentException("the row has " + cells.size() + " cells but the header has "
                    + start.headings().size() + ", so it is not clear which is missing. Write - for it");
        }
        String set = Stream.of(columns.cell(cells, "mca_set"), columns.conditions(cells))
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining(" "));
        for (TableColumns.Times times : columns.times()) {
            Map<String, String> overrides = new HashMap<>(times.fixed());
            overrides.put("mca_set", set);
            UnaryOperator<String> cell = name -> {
                String text = overrides.getOrDefault(name, columns.cell(cells, name));
                return text.isEmpty() && !(columns.has(name) && name.matches("ranks|bytes|algorithm"))
                        ? defaults.getOrDefault(name, "")
                        : text;
            };
            Time time = Time.of(TableColumns.at(cells, times.index()), times.scale());
            overrides.put("usec", time.number());
            boolean blank = !RowParser.hasDigit(time.number()) && !columns.has("status");
            if (blank || translate(cell, overrides)) {
                parser.parse(cell, time.scale()).ifPresent(row -> add(row, cells, times));
            }
        }
    }

    private record Time(String number, double scale) {
        /**
         * Reads a cell of times. The number is empty if the cell holds 0 or a word, which is what scripts write for a
         * run that printed no time.
         */
        static Time of(String cell, double scale) {
            Matcher parts = TIME.matcher(cell.length() > 100 ? "" : cell);
            if (!parts.matches()) {
                return new Time(RowParser.hasDigit(cell) && !cell.startsWith("#") ? cell : "", scale);
            }
            return new Time(
                    ZERO.matcher(parts.group(1)).matches() ? "" : parts.group(1),
                    parts.group(2) == null
                            ? scale
                            : Heading.scale(parts.group(2).replaceAll("[\u00b5\u03bc]", "u"))
                                    .orElse(scale));
        }
    }

    /**
     * Puts the row's collective, rank count, size and algorithm into {@code overrides}, spelt as in colltune's CSV.
     * Returns whether the row is wanted.
     */
    private boolean translate(UnaryOperator<String> cell, Map<String, String> overrides) {
        String name = cell.apply("collective");
        Optional<Collective> collective = collectives.computeIfAbsent(name, AlgorithmNames::collective);
        if (collective.isEmpty() && !name.isEmpty()) {
            leftOut.merge("of other operations than tuned's collectives", 1, Integer::sum);
            return false;
        }
        collective.ifPresent(known -> overrides.put("collective", known.toString()));
        if (!columns.gives("ranks")
                && columns.has("nodes")
                && !cell.apply("ppn").isEmpty()) {
            overrides.put(
                    "ranks",
                    Long.toString(Math.min(1 << 30, Numbers.whole(cell.apply("nodes")))
                            * Math.min(1 << 30, Numbers.whole(cell.apply("ppn")))));
        }
        if (cell.apply("ranks").equals("1")) {
            leftOut.merge("of a single rank, which no algorithm serves", 1, Integer::sum);
            return false;
        }
        String suffix = columns.heading("bytes").map(Heading::sizeSuffix).orElse("");
        String size = cell.apply("bytes");
        if (size.matches("(?i)[a-z][a-z .:]*") || cell.apply("ranks").matches("(?i)[a-z][a-z .:]*")) {
            leftOut.merge("with a word, such as a total, in place of a size or rank count", 1, Integer::sum);
            return false;
        }
        // ReproMPI gives a count of elements in place of a size.
        if (columns.heading("bytes")
                        .filter(heading -> heading.text().equals("count"))
                        .isPresent()
                && start.preamble().containsKey(TableStart.ELEMENT)) {
            overrides.put(
                    "bytes",
                    Long.toString(Math.min(1L << 40, Numbers.whole(size))
                            * Math.min(1 << 20, Numbers.whole(start.preamble().get(TableStart.ELEMENT)))));
        }
        // Under a heading such as "Size (KB)", 0,5 becomes 0.5k, but 1,024 becomes 1024k.
        if (suffix.matches("[kmg]") && !size.isEmpty() && Character.isDigit(size.charAt(size.length() - 1))) {
            overrides.put(
                    "bytes",
                    (size.matches("\\d+[.,](\\d{1,2}|\\d{4,})|0[.,]\\d+")
                                    ? size.replace(',', '.')
                                    : Long.toString(Numbers.whole(size)))
                            + suffix);
        }
        if (collective.filter(known -> known.has(Collective.Trait.NO_DATA)).isPresent()) {
            overrides.put("bytes", "0");
        }
        overrides.put("algorithm", algorithms.computeIfAbsent(cell.apply("algorithm"), AlgorithmNames::plain));
        return options.collective().isEmpty() || options.collective().equals(collective);
    }

    /**
     * Keeps a parsed row, with the slowest rank's time if the table gives it. It drops a row of an empty message, and a
     * row that {@code --ranks} or {@code --datatype} excludes.
     */
    private void add(Row row, List<String> cells, TableColumns.Times times) {
        Measurement read = row.measurement();
        Series series = read.series();
        // In detail.out, the size of a reduce_scatter comes from OSU, and is that of the whole vector of floats.
        long bytes = columns.isTuningDetail() && series.collective() == Collective.REDUCE_SCATTER
                ? read.bytes() / Float.BYTES / series.shape().ranks() * Float.BYTES
                : read.bytes();
        if ((bytes == 0 && !series.collective().has(Collective.Trait.NO_DATA))
                || (options.origin().ranks() > 0
                        && options.origin().ranks() != series.shape().ranks())
                || options.type()
                        .filter(type -> type != Datatype.parse(row.datatype()))
                        .isPresent()) {
            return;
        }
        String statistic = columns.statistic(times).orElse(row.statistic());
        double slowest = columns.slowest()
                .map(column -> Time.of(TableColumns.at(cells, column.index()), column.scale()))
                .filter(time -> RowParser.hasDigit(time.number()))
                .map(time -> parser.time(time.number()) * time.scale())
                .orElse(statistic.equals(Row.SLOWEST) ? read.usec() : Double.NaN);
        rows.add(new ImportedTime(
                new Row(
                        new Measurement(series, bytes, read.choice(), read.launch(), read.status(), read.usec()),
                        row.mcaSet(),
                        row.datatype(),
                        statistic),
                slowest,
                0));
    }
}
