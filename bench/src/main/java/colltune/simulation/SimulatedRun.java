package colltune.simulation;

import colltune.algorithms.Collective;
import colltune.execute.Cluster;
import colltune.execute.Runner;
import colltune.execute.Testbed;
import colltune.fit.Measurements;
import colltune.model.Grid;
import colltune.model.Measurement;
import colltune.model.Platform;
import colltune.model.Progress;
import colltune.model.Shape;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.scheduler.Allocation;
import colltune.store.Staging;
import colltune.tune.Layouts;
import colltune.tune.Sets;
import colltune.tune.Settings;
import colltune.tune.Tuning;
import colltune.verify.Ledger;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** A whole tuning of Allreduce, verification included, on a simulated cluster. */
public record SimulatedRun(Sets sets, List<String> notes, double seconds, int launches) {

    /** Keeps what is measured in memory. */
    public static SimulatedRun of(Cluster cluster, List<Integer> ranks, Grid grid, double budget, long seed) {
        return of(cluster, ranks, grid, budget, seed, new Measurements(), _ -> {}, Ledger.inMemory());
    }

    public static SimulatedRun of(
            Cluster cluster,
            List<Integer> ranks,
            Grid grid,
            double budget,
            long seed,
            Measurements earlier,
            Consumer<Measurement> log,
            Ledger ledger) {
        Layouts layouts =
                new Layouts(new Allocation(Map.of("simulated", Collections.max(ranks)), true), List.of(), false, false);
        Settings settings = new Settings(
                List.of(Collective.ALLREDUCE), layouts.shapes(ranks), layouts, grid, Set.of(), false, budget);
        Platform platform = Platform.assumed(SimulatedCluster.VERSION);
        Runner runner = new Runner(cluster, grid.type(), seed);
        Shape largest = settings.shapes().getLast();
        var _ = runner.survey(largest, platform.neutral(), List.of(), Runner.NO_DEADLINE, _ -> {});
        try (Staging staging = new Staging(Files.createTempDirectory(Path.of("/dev/shm"), "colltune-simulated-"))) {
            Tuning tuning = new Tuning(
                    new Testbed(
                            runner,
                            platform,
                            platform.neutral(),
                            runner.placement(largest).orElseThrow()),
                    settings,
                    staging,
                    ledger,
                    seed,
                    Progress.SILENT);
            Sets sets = tuning.run(earlier, log, McaSet.EMPTY);
            return new SimulatedRun(sets, tuning.notes(), cluster.now(), runner.launches());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public RuleTable table() {
        return sets.top().table();
    }
}
