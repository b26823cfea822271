package colltune.importer;

import colltune.model.Failure;
import colltune.model.Measurement;
import colltune.model.Series;
import colltune.model.Status;
import colltune.model.Texts;
import colltune.rules.McaFile;
import java.io.IOException;
import java.io.LineNumberReader;
import java.io.Reader;
import java.nio.file.Files;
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
import java.util.regex.Pattern;

/** Turns benchmark logs and tables of times into rows of our CSV. */
public final class BenchmarkImport {
    private static final long MAX_FILE_BYTES = 256 << 20;
    private static final int MAX_NOTES = 30;

    public static final String SETTINGS_DIFFER = "The runs differ in their settings";

    private static final Pattern NCCL = Pattern.compile("#\\s*(nThread \\d+ nGpus|.*\\balgbw\\s+busbw\\b).*");
    private final Consumer<String> notes;
    private final List<Timed> timed = new ArrayList<>();
    private final Map<String, String> standIns = new HashMap<>();
    /** By launch number. */
    private final List<String> sources = new ArrayList<>();

    public BenchmarkImport(Consumer<String> notes) {
        this.notes = notes;
    }

    /** Whether a file is benchmark output or a table, as far as its start shows, and no MCA parameter file. */
    public static boolean mayHoldTimes(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            return false;
        }
        try (LineNumberReader lines = TextFile.lines(file, MAX_FILE_BYTES)) {
            List<String> head = TextFile.head(lines, Integer.MAX_VALUE);
            String text = String.join("\n", head.subList(0, Math.min(head.size(), CsvReader.MAX_TITLE_LINES)));
            return BenchmarkLog.showsIn(head)
                    || head.stream().anyMatch(NCCL.asMatchPredicate())
                    || (!McaFile.recognises(file, text)
                            && !file.toString().endsWith(".rules")
                            && TableStart.find(text.lines().toList(), List.of()).isPresent());
        }
    }

    /** The rows so far. */
    public int size() {
        return timed.size();
    }

    /** The file that a row is from, or the table in it. Empty if the file's name says that it is a repeat. */
    public String source(Row row) {
        return sources.get(row.measurement().launch());
    }

    public void add(Path file, ImportOptions options) throws IOException {
        Set<String> said = new HashSet<>();
        Consumer<String> once = note -> {
            if (said.size() <= MAX_NOTES && said.add(note)) {
                notes.accept(file + ": " + (said.size() > MAX_NOTES ? "further notes are left out" : note));
            }
        };
        // Times with one launch number are compared as a pair, so no two files share one.
        Map<Integer, Integer> numbers = new HashMap<>();
        for (Timed each : read(file, options, once)) {
            Measurement m = each.row().measurement();
            int launch = numbers.computeIfAbsent(m.launch(), _ -> {
                sources.add(
                        options.namesARepeat(file) ? "" : file + (each.table() > 1 ? " table " + each.table() : ""));
                return sources.size() - 1;
            });
            timed.add(new Timed(changed(each.row(), launch, m.usec(), each.row().statistic()), each.slowest(), 0));
        }
    }

    private List<Timed> read(Path file, ImportOptions options, Consumer<String> notes) throws IOException {
        try (LineNumberReader rest = TextFile.lines(file, MAX_FILE_BYTES)) {
            List<String> head = TextFile.head(rest, CsvReader.MAX_TITLE_LINES);
            if (head.stream().anyMatch(NCCL.asMatchPredicate()) && !BenchmarkLog.showsIn(head)) {
                throw Failure.usage(
                        file
                                + " is output of nccl-tests. NCCL has algorithms of its own, which Open MPI's rules do not steer");
            }
            Optional<TableStart> table =
                    BenchmarkLog.showsIn(head) && options.columns().isEmpty()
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
                .ifPresent(own -> notes.accept(SETTINGS_DIFFER + ", and the column mca_set keeps them apart: "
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
