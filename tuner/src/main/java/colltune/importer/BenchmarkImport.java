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

/**
 * Turns benchmark logs and tables of times into {@link Row}s of colltune's CSV. {@code import} prints the rows for a
 * later {@code fit}, {@code compare} compares the rows of two files, and {@code investigate} looks for spikes in them.
 *
 * <p>This class decides which kind each file is, and hands it to {@link LogImport} or {@link TableImport}. Call
 * {@link #add} for each file, and then {@link #rows}.
 */
public final class BenchmarkImport {
    private static final long MAX_FILE_BYTES = 256 << 20;
    private static final int MAX_NOTES = 30;

    /** The start of a note that {@code compare} leaves out, since its result names the differences. */
    public static final String SETTINGS_DIFFER = "The runs differ in their settings";

    /** A header line of nccl-tests. Such output looks like a table of times, and is refused. */
    private static final Pattern NCCL = Pattern.compile("#\\s*(nThread \\d+ nGpus|.*\\balgbw\\s+busbw\\b).*");

    private final Consumer<String> notes;
    private final List<ImportedTime> timed = new ArrayList<>();
    private final Map<String, String> placeholders = new HashMap<>();
    /** What {@link #source} returns for each launch, indexed by launch number. */
    private final List<String> sources = new ArrayList<>();

    public BenchmarkImport(Consumer<String> notes) {
        this.notes = notes;
    }

    /**
     * Whether a file holds benchmark output or starts like a table of times. {@code compare} decides by this whether
     * its two sides are files to read or setups to time. MCA parameter files and rules files do not count as tables.
     */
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

    /** The number of rows that were read so far. */
    public int size() {
        return timed.size();
    }

    /**
     * Names the file that a row is from, as in "osu.out", or "osu.out table 2" for a repeated table of a log. The
     * commands keep two sources apart if their times differ clearly. The text is empty if the file's name marks the
     * file as a repeat, so all such files count as one source.
     */
    public String source(Row row) {
        return sources.get(row.measurement().launch());
    }

    public void add(Path file, ImportOptions options) throws IOException {
        Set<String> said = new HashSet<>();
        Consumer<String> noteOnce = note -> {
            if (said.size() <= MAX_NOTES && said.add(note)) {
                notes.accept(file + ": " + (said.size() > MAX_NOTES ? "further notes are left out" : note));
            }
        };
        // Times with the same launch number are compared as a pair, so each file gets launch numbers that no other file
        // has.
        Map<Integer, Integer> launchNumbers = new HashMap<>();
        for (ImportedTime each : read(file, options, noteOnce)) {
            Measurement m = each.row().measurement();
            int launch = launchNumbers.computeIfAbsent(m.launch(), _ -> {
                sources.add(
                        options.namesARepeat(file) ? "" : file + (each.table() > 1 ? " table " + each.table() : ""));
                return sources.size() - 1;
            });
            timed.add(new ImportedTime(
                    changed(each.row(), launch, m.usec(), each.row().statistic()), each.slowest(), 0));
        }
    }

    private List<ImportedTime> read(Path file, ImportOptions options, Consumer<String> notes) throws IOException {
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
            // Other output at the start of a log can look like a table. So a table with fewer than two known headings
            // counts only if the whole file holds no benchmark output.
            List<String> all = new ArrayList<>();
            if (table.isPresent()) {
                all.addAll(head);
                all.addAll(TextFile.head(rest, Integer.MAX_VALUE));
            }
            Section.Found found = BenchmarkLog.parse(file, TextFile.from(0, table.isPresent() ? all : head, rest));
            if (!found.sections.isEmpty() || !found.skipped.isEmpty()) {
                return new LogImport(file, options, notes, this::placeholder).read(found);
            }
            TableStart start = table.orElseThrow(() -> Failure.usage(file
                    + " holds no OSU or IMB results, and no table with rows of numbers in its first "
                    + CsvReader.MAX_TITLE_LINES + " lines"));
            return new TableImport(file, start, options, notes)
                    .read(TextFile.from(start.firstRow(), all, Reader.nullReader()));
        }
    }

    /**
     * Gives a placeholder, such as "...1", for a setting's value that may be a password. The value must not be stored,
     * but equal values get equal placeholders, so runs with different values stay apart.
     */
    private String placeholder(String value) {
        return placeholders.computeIfAbsent(value, _ -> Row.HIDDEN + (placeholders.size() + 1));
    }

    /**
     * The rows of all files. A series (one collective at one rank count and layout) gets the slowest rank's times if
     * all its successful rows have them. Otherwise its rows keep the times that they were read with, usually averages.
     */
    public List<Row> rows() {
        Map<Series, Set<Boolean>> hasSlowest = new TreeMap<>();
        Map<Series, Set<String>> sets = new TreeMap<>();
        for (ImportedTime each : timed) {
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
                .filter(seriesSets -> seriesSets.size() > 1)
                .findFirst()
                .ifPresent(seriesSets -> notes.accept(SETTINGS_DIFFER + ", and the column mca_set keeps them apart: "
                        + Texts.list(seriesSets.stream()
                                .limit(5)
                                .map(set -> "'" + set + "'")
                                .toList())
                        + (seriesSets.size() > 5 ? " and " + (seriesSets.size() - 5) + " more" : "")));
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
