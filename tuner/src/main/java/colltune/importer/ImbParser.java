package colltune.importer;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Picks the tables of blocking collectives out of the output of the Intel MPI Benchmarks (IMB), when {@code import},
 * {@code compare} or {@code investigate} reads a log. {@link BenchmarkLog} feeds it one line at a time. Each table
 * becomes a {@link Section}, and any other benchmark is listed for the user as skipped.
 */
final class ImbParser {
    private static final Pattern TITLE = Pattern.compile("#\\s*Benchmarking (\\S+).*");
    private static final Pattern PROCESSES = Pattern.compile("#\\s*#processes = (\\d{1,8})\\b.*");
    private static final Pattern DATATYPE = Pattern.compile("#\\s*MPI_Datatype( for reductions)?\\s*:\\s*(MPI_\\w+)");
    private static final Pattern BANNER = Pattern.compile("MPI Benchmark(?:s| Suite) (V?\\d.*)");
    /**
     * The versions of IMB before 2019 Update 1. Their Reduce_scatter prints the size of the whole vector, while later
     * versions print the size of one rank's block.
     */
    private static final Pattern WHOLE_VECTOR_VERSIONS =
            Pattern.compile("V?[2-4]\\.|201[78]|2019(?! Update [1-9]|\\.[1-9])");

    private static final Pattern NUMBER = Pattern.compile("\\d{1,12}(\\.\\d{1,12})?");

    private final Section.Found found;

    /** The collective of the current benchmark, or null while lines are to be ignored. */
    private @Nullable Collective collective;

    private Datatype plainType = Datatype.CHAR;
    private Datatype reductionType = Datatype.FLOAT;
    private boolean printsWholeVector;
    private int ranks;
    private List<String> columns = List.of();

    /** The rows of the current table. Its {@link Section} holds this very list, and so gets each later row. */
    private List<Section.Line> lines = new ArrayList<>();

    ImbParser(Section.Found found) {
        this.found = found;
    }

    /** Ends the current table, because another benchmark or command has begun. */
    void stop() {
        collective = null;
    }

    /** Starts a new benchmark if the line is a title, and returns whether it is. */
    boolean title(String line) {
        Matcher title = TITLE.matcher(line);
        if (!title.matches()) {
            return false;
        }
        String name = title.group(1);
        collective = Collective.named(name).orElse(null);
        if (collective == null) {
            found.skip(
                    "IMB " + name,
                    name.startsWith("Multi-")
                            ? "several groups ran at once and disturb each other"
                            : name.matches("I[a-z].*") ? "non-blocking" : "no collective of coll/tuned");
        }
        ranks = 0;
        columns = List.of();
        return true;
    }

    void accept(String line) {
        Matcher datatype = DATATYPE.matcher(line);
        Matcher processes = PROCESSES.matcher(line);
        Matcher banner = BANNER.matcher(line);
        if (banner.find()) {
            printsWholeVector = WHOLE_VECTOR_VERSIONS.matcher(banner.group(1)).lookingAt();
        }
        if (datatype.matches() && datatype.group(1) == null) {
            plainType = Datatype.parse(datatype.group(2));
        } else if (datatype.matches()) {
            reductionType = Datatype.parse(datatype.group(2));
        } else if (processes.matches()) {
            ranks = Integer.parseInt(processes.group(1));
        } else if (collective != null && line.contains("#repetitions") && line.contains("t_max[usec]")) {
            columns = List.of(line.split("\\s+", -1));
            lines = new ArrayList<>();
            found.open(
                    collective,
                    collective.has(Collective.Trait.REDUCES) ? reductionType : plainType,
                    ranks,
                    printsWholeVector && collective == Collective.REDUCE_SCATTER,
                    false,
                    lines);
        } else if (collective != null && !columns.isEmpty()) {
            row(line, List.of(line.split("\\s+", -1)));
        }
    }

    /**
     * Adds a line to the table if it is a row. Job logs are full of other lines, so a row must have a larger size than
     * the row before. A size that IMB gave up on, such as for lack of memory, is recorded as failed.
     */
    private void row(String line, List<String> cells) {
        boolean sized = columns.getFirst().equals("#bytes");
        if (!cells.getFirst().matches("\\d{1,12}")) {
            return;
        }
        long bytes = sized ? Long.parseLong(cells.getFirst()) : 0;
        if (!lines.isEmpty() && bytes <= lines.getLast().bytes()) {
            return;
        }
        if (Stream.of("time-out", "out-of-mem", "int-overflow").anyMatch(line::contains)) {
            lines.add(Section.Line.failed(bytes, Status.FAILED));
        } else if (cells.size() == columns.size()
                && cells.stream().allMatch(cell -> NUMBER.matcher(cell).matches())) {
            ToDoubleFunction<String> cell =
                    name -> columns.contains(name) ? Double.parseDouble(cells.get(columns.indexOf(name))) : Double.NaN;
            lines.add(new Section.Line(
                    bytes,
                    cell.applyAsDouble("t_avg[usec]"),
                    cell.applyAsDouble("t_max[usec]"),
                    cell.applyAsDouble("defects") > 0 ? Status.WRONG : Status.OK));
        }
    }
}
