package colltune.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.importer.CsvReader;
import colltune.importer.Row;
import colltune.model.Candidate;
import colltune.model.Failure;
import colltune.model.Journal;
import colltune.model.Measurement;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.rules.McaSet;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * Keeps a run's journal, which holds every time that the run has measured, in two CSV files. Each observation is
 * appended as it arrives, so {@code --resume} can read the journal back after a crash. {@code fit} and {@code report}
 * read a run's comparisons.csv through this class too, and {@code investigate} writes its rows in the same format.
 *
 * <p>The search's times in the plain calling style go to measurements.csv, in the public format that {@code fit} reads.
 * Every other observation goes to comparisons.csv. A launch has the same number in both files.
 */
public final class JournalFiles implements Closeable {
    static final String COMPARISONS = "comparisons.csv";

    private static final CsvMapper CSV = CsvMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .build();
    private static final CsvSchema COLUMNS = CSV.schemaFor(Line.class);
    private static final ObjectWriter WRITER = CSV.writer(COLUMNS);
    private static final String DEFAULT = "default";
    private static final String LOADED = "loaded";

    /**
     * A row of comparisons.csv. {@code candidate} says what ran: {@code default}, {@code tuned} for a forced algorithm,
     * or {@code loaded DETAIL} for loaded rules. The columns from {@code algorithm} to {@code radix} hold the choice.
     */
    @JsonPropertyOrder({
        "purpose",
        "collective",
        "ranks",
        "ppn",
        "style",
        "bytes",
        "candidate",
        "algorithm",
        "fanout",
        "segsize",
        "max_requests",
        "radix",
        "launch",
        "status",
        "usec"
    })
    record Line(
            String purpose,
            String collective,
            int ranks,
            int ppn,
            String style,
            long bytes,
            String candidate,
            int algorithm,
            int fanout,
            int segsize,
            int maxRequests,
            int radix,
            int launch,
            String status,
            double usec) {
        static Line of(Observation o) {
            Shape shape = o.point().series().shape();
            Choice choice = o.candidate().forced();
            String candidate =
                    switch (o.candidate()) {
                        case Candidate.Default _ -> DEFAULT;
                        case Candidate.Loaded loaded -> (LOADED + " " + loaded.detail()).strip();
                        case Candidate.Tuned _ -> "tuned";
                    };
            return new Line(
                    o.purpose(),
                    o.collective().toString(),
                    shape.ranks(),
                    shape.ppn(),
                    o.point().workload().style().toString(),
                    o.point().bytes(),
                    candidate,
                    choice.algorithm(),
                    choice.fanout(),
                    choice.segsize(),
                    choice.maxRequests(),
                    choice.radix(),
                    o.launch(),
                    o.status().toString(),
                    o.usec());
        }

        Observation observation() {
            Choice choice = new Choice(algorithm, fanout, segsize, maxRequests, radix);
            return new Observation(
                    purpose,
                    Point.of(
                            new Series(Collective.parse(collective), new Shape(ranks, ppn)), Style.parse(style), bytes),
                    candidate.startsWith(LOADED)
                            ? new Candidate.Loaded(
                                    choice, candidate.substring(LOADED.length()).strip())
                            : Candidate.of(choice),
                    launch,
                    Status.valueOf(status.toUpperCase(Locale.ROOT)),
                    usec);
        }
    }

    private final Journal journal = new Journal();
    private final AppendOnlyFile measurements;
    private final AppendOnlyFile comparisons;
    private final Datatype type;

    /** The MCA parameters from {@code --explore}, as each row of measurements.csv gives them: {@code a=1 b=2}. */
    private Optional<String> transport = Optional.empty();

    /**
     * Reads the observations that the folder holds already, and appends each later observation of the journal to its
     * file.
     */
    JournalFiles(Path folder, Datatype type) throws IOException {
        this.type = type;
        measurements = new AppendOnlyFile(folder.resolve(RunFolder.MEASUREMENTS), Row.HEADER);
        var _ = CsvReader.read(folder.resolve(RunFolder.MEASUREMENTS), row -> {
            transport = Optional.of(row.mcaSet());
            journal.add(row.measurement().observation(), type);
        });
        Path file = folder.resolve(COMPARISONS);
        if (Format1Comparisons.isOne(file)) {
            Disk.write(file, text(Format1Comparisons.read(file, journal.nextLaunch())));
        }
        comparisons = new AppendOnlyFile(file, text(List.of()));
        read(folder).forEach(observation -> journal.add(observation, type));
        journal.keepIn(this::append);
    }

    /**
     * Returns the observations in a run folder's comparisons.csv. A file of format 1 gives none, because it holds
     * nothing that a fit could use.
     */
    public static List<Observation> read(Path folder) throws IOException {
        Path file = folder.resolve(COMPARISONS);
        if (!Files.exists(file) || Format1Comparisons.isOne(file)) {
            return List.of();
        }
        try (MappingIterator<Line> lines =
                CSV.readerFor(Line.class).with(COLUMNS.withHeader()).readValues(wholeLines(file))) {
            return lines.readAll().stream().map(Line::observation).toList();
        } catch (JsonProcessingException | IllegalArgumentException e) {
            throw Failure.usage(file + " is damaged: "
                    + String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
        }
    }

    /** Returns a file's text up to its last newline, because a crash can leave half a line at the end. */
    static String wholeLines(Path file) throws IOException {
        String text = Files.readString(file, ISO_8859_1);
        return text.substring(0, text.lastIndexOf('\n') + 1);
    }

    /** Returns the text of a comparisons.csv with these observations, header included. */
    public static String text(List<Observation> observations) throws IOException {
        return CSV.writer(COLUMNS.withHeader())
                .writeValueAsString(observations.stream().map(Line::of).toList());
    }

    public Journal journal() {
        return journal;
    }

    /**
     * Returns the MCA parameters that {@code --explore} added to every measurement. Empty until measuring has begun.
     */
    public Optional<McaSet> transport() {
        return transport.map(text -> new McaSet(Arrays.stream(text.split(" ", -1))
                .filter(each -> each.contains("="))
                .map(each -> each.split("=", 2))
                .collect(toMap(pair -> pair[0], pair -> pair[1], (_, last) -> last, LinkedHashMap::new))));
    }

    /**
     * Sets the transport's MCA parameters that later rows of measurements.csv name. A resumed run finds them there, and
     * keeps the same transport.
     */
    public void measureUnder(McaSet set) {
        transport = Optional.of(
                set.values().entrySet().stream().map(String::valueOf).collect(joining(" ")));
    }

    private void append(Observation o) {
        if (o.purpose().equals(Observation.SEARCH) && o.point().workload().style() == Style.PLAIN) {
            measurements.append(new Row(
                            new Measurement(
                                    o.point().series(),
                                    o.point().bytes(),
                                    o.candidate().forced(),
                                    o.launch(),
                                    o.status(),
                                    o.usec()),
                            transport.orElse(""),
                            type.toString(),
                            Row.SLOWEST)
                    .csv());
            return;
        }
        comparisons.append(line(o));
    }

    /** An observation as a row of comparisons.csv. */
    static String line(Observation observation) {
        try {
            return WRITER.writeValueAsString(Line.of(observation));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    void sync() throws IOException {
        measurements.sync();
        comparisons.sync();
    }

    @Override
    public void close() throws IOException {
        try (measurements) {
            comparisons.close();
        }
    }
}
