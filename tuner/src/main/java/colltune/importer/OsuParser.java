package colltune.importer;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Status;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Picks the tables of blocking collectives out of the output of the OSU micro-benchmarks, versions 5 to 7, when
 * {@code import}, {@code compare} or {@code investigate} reads a log. {@link BenchmarkLog} feeds it one line at a time.
 * Each table becomes a {@link Section}, and any other benchmark is listed for the user as skipped. The static methods
 * also recognise OSU's title lines above a user's table.
 */
final class OsuParser {
    /** A title, such as "# OSU MPI Allreduce Latency Test v7.4". The groups are "MPI" and "Allreduce Latency". */
    private static final Pattern TITLE = Pattern.compile("#\\s*OSU (\\S+) (.{1,120}?) Test\\b.*");

    private static final Pattern DATATYPE = Pattern.compile("#\\s*Datatype: (MPI_\\w+).*");

    /** One heading of a table. Some headings hold blanks, so the header cannot just be split at blanks. */
    private static final Pattern COLUMN =
            Pattern.compile("(?:Avg|Min|Max) Latency ?\\(us\\)|P\\d+ Tail Lat ?\\(us\\)|Transmit Size|[^\\s#]+");

    private static final Pattern TIME = Pattern.compile("\\d{1,12}\\.\\d{1,12}");

    /** With a derived datatype, Size is the extent of the buffer, and this column holds the bytes that are sent. */
    private static final String TRANSMITTED = "Transmit Size";

    private final Section.Found found;

    /** The collective of the current benchmark, or null while lines are to be ignored. */
    private @Nullable Collective collective;

    private Datatype type = Datatype.CHAR;
    private List<String> columns = List.of();

    /** The rows of the current table. Its {@link Section} holds this very list, and so gets each later row. */
    private List<Section.Line> lines = new ArrayList<>();

    OsuParser(Section.Found found) {
        this.found = found;
    }

    /** Ends the current table, because another benchmark or command has begun. */
    void stop() {
        collective = null;
    }

    /** The collective of an MPI benchmark, if the line is its title. */
    static Optional<Collective> titled(String line) {
        Matcher title = TITLE.matcher(line);
        return title.matches() && title.group(1).equals("MPI")
                ? Collective.named(name(title).replace("-to-", "to"))
                : Optional.empty();
    }

    static Optional<String> datatype(String line) {
        return Optional.of(DATATYPE.matcher(line)).filter(Matcher::matches).map(named -> named.group(1));
    }

    private static String name(Matcher title) {
        return title.group(2).replaceAll(" (Latency|Personalized Exchange)", "");
    }

    /** Starts a new benchmark if the line is a title, and returns whether it is. */
    boolean title(String line) {
        Matcher title = TITLE.matcher(line);
        if (!title.matches()) {
            return false;
        }
        String name = name(title);
        String reason = name.contains("Non-blocking")
                ? "non-blocking"
                : name.contains("Persistent")
                        ? "persistent"
                        : title.group(1).equals("MPI")
                                ? "no collective of coll/tuned"
                                : title.group(1).startsWith("NCCL") ? "NCCL, not MPI" : "not MPI on host memory";
        collective = titled(line).orElse(null);
        if (collective == null) {
            found.skip("OSU " + name, reason);
        } else {
            // Before 7.1 the title has no datatype line.
            type = collective.has(Collective.Trait.REDUCES) ? Datatype.FLOAT : Datatype.CHAR;
        }
        columns = List.of();
        return true;
    }

    void accept(String line) {
        if (collective == null) {
            return;
        }
        Optional<String> datatype = datatype(line);
        if (datatype.isPresent()) {
            type = Datatype.parse(datatype.get());
        } else if (line.startsWith("#") && line.contains("Avg Latency")) {
            columns = COLUMN.matcher(line)
                    .results()
                    .map(column -> column.group().replace(" (", "("))
                    .toList();
            lines = new ArrayList<>();
            // For reduce_scatter, OSU prints the size of the whole vector and not of one rank's block.
            found.open(
                    collective,
                    type,
                    0,
                    collective.has(Collective.Trait.REDUCES) && collective.has(Collective.Trait.SENDS_ALL),
                    columns.contains(TRANSMITTED),
                    lines);
        } else if (!columns.isEmpty()) {
            row(List.of(line.split("\\s+", -1)));
        }
    }

    /**
     * Adds a line to the table if it is a row. Job logs are full of other lines, so a row must have every column and a
     * larger size than the row before.
     */
    private void row(List<String> cells) {
        Function<String, String> cell = name -> columns.contains(name) ? cells.get(columns.indexOf(name)) : "";
        // The output of several runs may have been joined into one table, with a column of times for each run.
        boolean sideBySide = Collections.frequency(columns, "Avg Latency(us)") > 1;
        if (cells.size() != columns.size()
                || sideBySide
                || !TIME.matcher(cell.apply("Avg Latency(us)")).matches()
                || !cell.apply("Size").matches("\\d{0,12}")
                || !cell.apply(TRANSMITTED).matches("\\d{0,12}")) {
            List<Integer> times = IntStream.range(0, cells.size())
                    .filter(i -> TIME.matcher(cells.get(i)).matches())
                    .mapToObj(i -> i + 1)
                    .toList();
            if ((sideBySide || cells.size() > columns.size())
                    && times.size() > 1
                    && cells.stream().allMatch(each -> each.matches("[\\d.]+"))) {
                found.skip(
                        times.size() + " columns of times side by side",
                        "take one run with --columns bytes=1,usec=" + times.getFirst() + " or usec=" + times.getLast()
                                + ", or repeats with usec="
                                + times.stream().map(String::valueOf).collect(Collectors.joining("+")));
            } else if (cells.size() > 1
                    && cells.getFirst().matches("\\d+")
                    && TIME.matcher(cells.get(1)).lookingAt()) {
                found.skip("the row for " + cells.getFirst() + " bytes", "damaged");
            }
            return;
        }
        long size = Long.parseLong("0" + cell.apply("Size"));
        long bytes = columns.contains(TRANSMITTED) ? Long.parseLong("0" + cell.apply(TRANSMITTED)) : size;
        if (lines.isEmpty() || bytes > lines.getLast().bytes()) {
            boolean wrong = cell.apply("Validation").equalsIgnoreCase("Fail")
                    || !cell.apply("Errors").matches("0*");
            String slowest = cell.apply("Max Latency(us)");
            lines.add(new Section.Line(
                    bytes,
                    Double.parseDouble(cell.apply("Avg Latency(us)")),
                    TIME.matcher(slowest).matches() ? Double.parseDouble(slowest) : Double.NaN,
                    wrong ? Status.WRONG : Status.OK));
        }
    }
}
