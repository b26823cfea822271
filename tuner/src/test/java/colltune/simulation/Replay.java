package colltune.simulation;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.execute.Executor;
import colltune.importer.CsvReader;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Measurement;
import colltune.model.Progress;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.store.Summary;
import colltune.tune.Layouts;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * All of {@code tune} on a simulated cluster that has the times of a real one. The simulated launcher maps ranks as the
 * table's did, by core or by node, so each rank count has one layout.
 */
public final class Replay {
    /** The file that says where the times of a run folder came from. */
    public static final String LABEL = "SIMULATED.txt";

    final SimulatedCluster cluster;
    private final long seed;
    private final String label;
    private final List<Measurement> table = new ArrayList<>();
    private final List<Collective> collectives;
    private final List<Shape> shapes;

    /** Reads a table in colltune's CSV format that was measured with this Open MPI. Times under an MCA set are left out. */
    public Replay(Path file, Version version, long seed) throws IOException {
        if (version.atLeast(5, 0)) {
            throw Failure.usage(
                    "a table does not say what han's steps took, so only times of Open MPI 4 can be replayed");
        }
        this.seed = seed;
        var _ = CsvReader.read(file, row -> {
            if (row.measurement().status() == Status.OK && row.mcaSet().isEmpty()) {
                table.add(row.measurement());
            }
        });
        TableCosts costs = new TableCosts(table, version);
        collectives = costs.collectives();
        if (collectives.isEmpty()) {
            throw Failure.usage(file + " has no time of the default");
        }
        shapes = table.stream()
                .map(row -> row.series().shape())
                .distinct()
                .sorted()
                .toList();
        cluster = new SimulatedCluster(
                version.toString(),
                shapes.stream().mapToInt(shape -> shape.stated().hosts()).max().orElseThrow(),
                shapes.stream()
                        .mapToInt(shape -> shape.stated().perHost())
                        .max()
                        .orElseThrow(),
                costs,
                Jitter.TEN_PERCENT,
                seed);
        cluster.mapsByNode = !hasTheTablesLayouts();
        if (!hasTheTablesLayouts()) {
            throw Failure.usage(
                    file + " needs one layout for each rank count, as --map-by core or --map-by node gives it");
        }
        cluster.installed = (collective, algorithm) -> table.stream()
                .anyMatch(row ->
                        row.series().collective() == collective && row.choice().algorithm() == algorithm.id());
        cluster.processor = "Simulated from " + file.getFileName();
        label = "SIMULATED: no MPI program ran. The times are those of " + file.getFileName()
                + ", with 10% noise from seed " + seed + ". Do not deploy these rules.\n";
    }

    private boolean hasTheTablesLayouts() {
        return shapes.stream()
                .allMatch(shape -> cluster.layout(new Shape(shape.ranks(), 0), IntStream.range(0, shape.ranks()))
                        .equals(shape.stated()));
    }

    /** The sentence that must go with the results. */
    public String label() {
        return label;
    }

    /** Tunes the table's collectives at these rank counts, and writes a run folder. */
    public Summary into(Path out, List<Integer> ranks, Progress progress) throws IOException {
        Summary summary = SimulatedRun.tune(cluster, settings(ranks), out, seed, progress);
        Files.writeString(out.resolve(LABEL), label);
        return summary;
    }

    /** The sizes are the table's, as far as {@code tune} would go by default. */
    Settings settings(List<Integer> ranks) {
        int fewest = shapes.getFirst().ranks();
        int most = shapes.getLast().ranks();
        for (int count : ranks) {
            if (count < fewest || count > most) {
                throw Failure.usage("the table has " + fewest + " to " + most + " ranks, and so no times for " + count);
            }
        }
        Layouts layouts = new Layouts(cluster.machine().allocation(), List.of(), true, false);
        List<Shape> wanted = layouts.shapes(ranks);
        Grid usual = SimulatedRun.defaultGrid(wanted.getLast().ranks());
        LongSummaryStatistics sizes = table.stream()
                .filter(row -> row.bytes() > 0)
                .mapToLong(Measurement::bytes)
                .summaryStatistics();
        long largest = Datatype.INT.round((double) Math.clamp(sizes.getMax(), usual.min(), usual.max()));
        long smallest = Datatype.INT.round((double) Math.clamp(sizes.getMin(), usual.min(), largest));
        Map<Collective, Long> limits = new EnumMap<>(Collective.class);
        collectives.forEach(each -> limits.put(each, Math.clamp(usual.of(each).max(), smallest, largest)));
        return new Settings(
                collectives,
                wanted,
                layouts,
                new Grid(smallest, largest, Datatype.INT).limited(limits),
                Set.of(),
                false,
                Executor.NO_DEADLINE);
    }
}
