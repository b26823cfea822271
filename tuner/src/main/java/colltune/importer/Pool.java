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

/** Gathers CSV files for one fit, and refuses times that cannot be compared. */
public final class Pool {
    private final Journal journal = new Journal();
    private final Map<Series, Row> kinds = new HashMap<>();
    private final Map<String, Datatype> types = new HashMap<>();
    private final Datatype assumedType;
    private final Consumer<Row> copy;
    private final Set<String> otherSets = new TreeSet<>();
    private final Set<Series> averaged = new TreeSet<>();
    private Optional<String> selected = Optional.empty();
    private boolean trustsAverages = true;
    private UnaryOperator<Measurement> change = UnaryOperator.identity();

    /**
     * @param assumedType of rows that name none
     * @param copy gets each row as it is taken, with its launch renumbered
     */
    public Pool(Datatype assumedType, Consumer<Row> copy) {
        this.assumedType = assumedType;
        this.copy = copy;
    }

    /** From now on, takes only the rows of this MCA set. */
    public void select(String set) {
        selected = Optional.of(set);
    }

    /** From now on, takes {@link Averages} that mislead only for the default, so that no rule can rest on them. */
    public void distrustAverages() {
        trustsAverages = false;
    }

    /** The series with averages that mislead, whether or not those were taken. */
    public Set<Series> averaged() {
        return averaged;
    }

    /** The MCA sets of the rows that were passed over. */
    public Set<String> otherSets() {
        return otherSets;
    }

    public static Journal read(Path file, Datatype assumedType) throws IOException {
        return read(file, assumedType, UnaryOperator.identity());
    }

    /** The same, with each time changed as it is read. Rows that name no datatype are of int. */
    public static Journal read(Path file, UnaryOperator<Measurement> change) throws IOException {
        return read(file, Datatype.INT, change);
    }

    private static Journal read(Path file, Datatype assumedType, UnaryOperator<Measurement> change) throws IOException {
        Pool pool = new Pool(assumedType, _ -> {});
        pool.change = change;
        var _ = pool.add(file);
        return pool.journal();
    }

    /** Each file's launches are its own. */
    public CsvReader.LeftOut add(Path file) throws IOException {
        int first = journal.nextLaunch();
        Map<Integer, Integer> launches = new HashMap<>();
        Set<Series> earlier = Set.copyOf(kinds.keySet());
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
            Row kind = kinds.computeIfAbsent(m.series(), _ -> row);
            if (kind.statistic().isEmpty() && !row.statistic().isEmpty()) {
                kinds.put(m.series(), row);
            } else if (!row.statistic().isEmpty()) {
                same(
                        m,
                        "statistic",
                        kind.statistic(),
                        row.statistic(),
                        "Import the files together, so that all use the average");
            }
            same(m, "mca_set", kind.mcaSet(), row.mcaSet(), "Fit each set by itself, with --mca-set");
            if (earlier.contains(m.series()) && row.mcaSet().contains("=" + Row.HIDDEN)) {
                throw new IllegalArgumentException(
                        m.series() + " is in an earlier file too, and import did not store every value of '"
                                + row.mcaSet() + "', so the runs may differ. Give all their logs to one import");
            }
            same(
                    m,
                    "datatype",
                    kind.datatype(),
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

    private static void same(Measurement measurement, String column, String earlier, String now, String advice) {
        if (!earlier.equals(now)) {
            throw new IllegalArgumentException(measurement.series() + " has " + column + " '" + now + "' here and '"
                    + earlier + "' in earlier rows, and such times cannot be compared. " + advice);
        }
    }

    public Journal journal() {
        return journal;
    }
}
