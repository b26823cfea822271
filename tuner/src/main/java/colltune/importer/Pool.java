package colltune.importer;

import colltune.algorithms.Datatype;
import colltune.model.Journal;
import colltune.model.Measurement;
import colltune.model.Series;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Reads files of colltune's CSV into one {@link Journal}. {@code fit} pools its input files here and fits rules to the
 * journal. A run's measurements.csv is also read here to make the run's HTML report again.
 *
 * <p>It refuses times that cannot be compared: all rows of a series (one collective at one rank count and layout) must
 * agree in their MCA settings, their datatype, and whether they hold the slowest rank's time or the average.
 */
public final class Pool {
    private final Journal journal = new Journal();
    /** For each series, the row that all its other rows must agree with. */
    private final Map<Series, Row> referenceRows = new HashMap<>();

    private final Map<String, Datatype> types = new HashMap<>();
    private final Datatype assumedType;
    private final Consumer<Row> copy;
    private final Set<String> otherSets = new TreeSet<>();
    private final Set<Series> averaged = new TreeSet<>();
    private Optional<String> selected = Optional.empty();
    private boolean trustsAverages = true;
    private UnaryOperator<Measurement> change = UnaryOperator.identity();

    /**
     * Starts an empty pool.
     *
     * @param assumedType the datatype of rows that name none
     * @param copy gets each row as it is taken, with its launch renumbered
     */
    public Pool(Datatype assumedType, Consumer<Row> copy) {
        this.assumedType = assumedType;
        this.copy = copy;
    }

    /** Makes later calls of {@link #add} take only the rows that have this text in the column mca_set. */
    public void select(String set) {
        selected = Optional.of(set);
    }

    /**
     * Makes later calls of {@link #add} drop misleading {@link Averages} of every algorithm but the default, so that no
     * rule can rest on them.
     */
    public void distrustAverages() {
        trustsAverages = false;
    }

    /** The series that have misleading averages, whether those rows were taken or dropped. */
    public Set<Series> averaged() {
        return averaged;
    }

    /** The values of mca_set in the rows that {@link #select} excluded. */
    public Set<String> otherSets() {
        return otherSets;
    }

    public static Journal read(Path file, Datatype assumedType) throws IOException {
        return read(file, assumedType, UnaryOperator.identity());
    }

    /**
     * Reads one file into a journal, and applies {@code change} to each time. Rows that name no datatype count as int.
     */
    public static Journal read(Path file, UnaryOperator<Measurement> change) throws IOException {
        return read(file, Datatype.INT, change);
    }

    private static Journal read(Path file, Datatype assumedType, UnaryOperator<Measurement> change) throws IOException {
        Pool pool = new Pool(assumedType, _ -> {});
        pool.change = change;
        var _ = pool.add(file);
        return pool.journal();
    }

    /** Adds the rows of a file. Its launches are renumbered, so that no two files share a launch number. */
    public CsvReader.LeftOut add(Path file) throws IOException {
        int first = journal.nextLaunch();
        Map<Integer, Integer> launches = new HashMap<>();
        Set<Series> earlier = Set.copyOf(referenceRows.keySet());
        return CsvReader.read(file, read -> {
            if (selected.filter(set -> !set.equals(read.mcaSet())).isPresent()) {
                otherSets.add(read.mcaSet());
                return;
            }
            Measurement m = change.apply(read.measurement());
            Datatype type =
                    read.datatype().isEmpty() ? assumedType : types.computeIfAbsent(read.datatype(), Datatype::parse);
            Row row = new Row(
                    new Measurement(
                            m.series(),
                            m.bytes(),
                            m.choice(),
                            launches.computeIfAbsent(m.launch(), _ -> first + launches.size()),
                            m.status(),
                            m.usec()),
                    read.mcaSet(),
                    type.toString(),
                    read.statistic());
            Row reference = referenceRows.computeIfAbsent(m.series(), _ -> row);
            if (reference.statistic().isEmpty() && !row.statistic().isEmpty()) {
                referenceRows.put(m.series(), row);
            } else if (!row.statistic().isEmpty()) {
                requireSame(
                        m,
                        "statistic",
                        reference.statistic(),
                        row.statistic(),
                        "Import the files together, so that all use the average");
            }
            requireSame(m, "mca_set", reference.mcaSet(), row.mcaSet(), "Fit each set by itself, with --mca-set");
            if (earlier.contains(m.series()) && row.mcaSet().contains("=" + Row.HIDDEN)) {
                throw new IllegalArgumentException(
                        m.series() + " is in an earlier file too, and import did not store every value of '"
                                + row.mcaSet() + "', so the runs may differ. Give all their logs to one import");
            }
            requireSame(
                    m,
                    "datatype",
                    reference.datatype(),
                    row.datatype(),
                    "Fit each datatype by itself: 'colltune import --datatype' selects one");
            if (Averages.misleads(row)) {
                averaged.add(m.series());
                if (!trustsAverages && !m.choice().isDefault()) {
                    return;
                }
            }
            journal.add(row.measurement().observation(), type);
            copy.accept(row);
        });
    }

    private static void requireSame(Measurement measurement, String column, String earlier, String now, String advice) {
        if (!earlier.equals(now)) {
            throw new IllegalArgumentException(measurement.series() + " has " + column + " '" + now + "' here and '"
                    + earlier + "' in earlier rows, and such times cannot be compared. " + advice);
        }
    }

    public Journal journal() {
        return journal;
    }
}
