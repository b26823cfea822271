package colltune.importer;

import colltune.model.Failure;
import colltune.model.Measurement;
import colltune.model.Series;
import colltune.model.Status;
import colltune.model.Texts;
import java.io.IOException;
import java.io.LineNumberReader;
import java.io.Reader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;

/** Turns benchmark logs and tables of times into rows of our CSV. */
public final class BenchmarkImport {
    private static final long MAX_FILE_BYTES = 256 << 20;
    private static final int MAX_NOTES = 30;

    private final ImportOptions options;
    private final Consumer<String> notes;
    private final List<Timed> timed = new ArrayList<>();
    private final Map<String, String> standIns = new HashMap<>();
    private int launches;

    public BenchmarkImport(ImportOptions options, Consumer<String> notes) {
        this.options = options;
        this.notes = notes;
    }

    public void add(Path file) throws IOException {
        Set<String> said = new HashSet<>();
        Consumer<String> once = note -> {
            if (said.size() <= MAX_NOTES && said.add(note)) {
                notes.accept(file + ": " + (said.size() > MAX_NOTES ? "further notes are left out" : note));
            }
        };
        // Times with one launch number are compared as a pair, so no two files share one.
        Map<Integer, Integer> numbers = new HashMap<>();
        for (Timed each : read(file, once)) {
            Measurement m = each.row().measurement();
            int launch = numbers.computeIfAbsent(m.launch(), _ -> launches++);
            timed.add(new Timed(changed(each.row(), launch, m.usec(), each.row().statistic()), each.slowest()));
        }
    }

    private List<Timed> read(Path file, Consumer<String> notes) throws IOException {
        try (LineNumberReader rest = TextFile.lines(file, MAX_FILE_BYTES)) {
            List<String> head = TextFile.head(rest, CsvReader.MAX_TITLE_LINES);
            Optional<TableStart> table = BenchmarkLog.showsIn(head)
                    ? Optional.empty()
                    : TableStart.find(head, options.columns().values());
            if (table.isPresent()
                    && (table.get().known() >= 2 || !options.columns().isEmpty())) {
                return new TableImport(file, table.get(), options, notes)
                        .read(TextFile.from(table.get().firstRow(), head, rest));
            }
            // A log may begin with anything, so a doubtful table counts only if no benchmark follows.
            List<String> all = new ArrayList<>();
            if (table.isPresent()) {
                all.addAll(head);
                all.addAll(TextFile.head(rest, Integer.MAX_VALUE));
            }
            Section.Found found = BenchmarkLog.parse(file, TextFile.from(0, table.isPresent() ? all : head, rest));
            if (!found.sections.isEmpty() || !found.skipped.isEmpty()) {
                return new LogImport(file, options, notes, this::standIn).read(found);
            }
            TableStart start = table.orElseThrow(() -> Failure.usage(file
                    + " holds no OSU or IMB results, and no table with rows of numbers in its first "
                    + CsvReader.MAX_TITLE_LINES + " lines"));
            return new TableImport(file, start, options, notes)
                    .read(TextFile.from(start.firstRow(), all, Reader.nullReader()));
        }
    }

    /** A value that may be a password is not stored, but runs that differ in it must still differ. */
    private String standIn(String value) {
        return standIns.computeIfAbsent(value, _ -> Row.HIDDEN + (standIns.size() + 1));
    }

    /** A series gets the slowest rank's times only if all its runs have them. */
    public List<Row> rows() {
        Map<Series, Set<Boolean>> hasSlowest = new TreeMap<>();
        Map<Series, Set<String>> sets = new TreeMap<>();
        for (Timed each : timed) {
            Measurement m = each.row().measurement();
            sets.computeIfAbsent(m.series(), _ -> new TreeSet<>())
                    .add(each.row().mcaSet());
            if (m.status() == Status.OK) {
                hasSlowest.computeIfAbsent(m.series(), _ -> new HashSet<>()).add(each.slowest() > 0);
            }
        }
        hasSlowest.entrySet().stream()
                .filter(series -> series.getValue().size() > 1)
                .limit(MAX_NOTES)
                .forEach(series -> notes.accept(
                        series.getKey() + ": some files lack the slowest rank's time, so all use the average"));
        sets.values().stream()
                .filter(own -> own.size() > 1)
                .findFirst()
                .ifPresent(own ->
                        notes.accept("The runs differ in their settings, and the column mca_set keeps them apart: "
                                + Texts.list(own.stream()
                                        .limit(5)
                                        .map(set -> "'" + set + "'")
                                        .toList())
                                + (own.size() > 5 ? " and " + (own.size() - 5) + " more" : "")));
        return timed.stream()
                .map(each -> {
                    Measurement m = each.row().measurement();
                    return hasSlowest.getOrDefault(m.series(), Set.of()).equals(Set.of(true))
                            ? changed(each.row(), m.launch(), each.slowest(), Row.SLOWEST)
                            : each.row();
                })
                .toList();
    }

    private static Row changed(Row row, int launch, double usec, String statistic) {
        Measurement m = row.measurement();
        return new Row(
                new Measurement(m.series(), m.bytes(), m.choice(), launch, m.status(), usec),
                row.mcaSet(),
                row.datatype(),
                statistic);
    }
}
