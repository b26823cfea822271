package colltune.bench;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Texts;
import colltune.simulation.Costs;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import colltune.simulation.SimulatedMonth;
import colltune.site.Nightly;
import colltune.store.Disk;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * The benchmark {@code bench/run jobs}, which shows whether one night with {@code --jobs} can serve most of a large
 * cluster's work. It makes up a month of Slurm accounting, plans from it, and runs a night of one hour on a simulated
 * cluster, with no MPI. The exit code is 1 if less than 90% of the core-hours get a set, or if reading and planning
 * take 5 seconds or more.
 */
@Command(
        name = "jobs",
        mixinStandardHelpOptions = true,
        description = "A one-hour night with --jobs, for a simulated month of 100,000 jobs on 64 nodes of 128 cores.")
final class MonthOfJobs implements Callable<Integer> {
    private static final double LEAST_SHARE = 0.9;
    private static final double MOST_SECONDS_TO_READ = 5;

    @Option(names = "--seed", description = "Of the jobs and the noise. Default: 1.")
    long seed = 1;

    @Override
    public Integer call() throws IOException {
        Path scratch = Files.createTempDirectory("colltune-bench-");
        try {
            Path file = Files.writeString(scratch.resolve("jobs.txt"), SimulatedMonth.sacct(100_000, seed));
            SimulatedCluster cluster = new SimulatedCluster(
                    "5.0.11", 64, 128, new Costs.Network(2, 3e-4, 1 << 14), Jitter.TEN_PERCENT, seed);
            cluster.startSeconds = 15;
            long start = System.nanoTime();
            Settings settings = SimulatedMonth.plan(
                    file, cluster, Grid.usual(List.of(Collective.ALLREDUCE), 8192, Datatype.INT), 3600);
            double planning = Rig.secondsSince(start);
            Nightly.Result night = Nightly.run(
                    new Nightly.Options(scratch.resolve("site"), "", 1, 30, seed),
                    System.err::println,
                    _ -> cluster.machine(),
                    (machine, nightly) -> nightly.tune(machine, settings, Progress.SILENT));
            double share = night.coreHoursCovered().orElseThrow();
            System.out.println("SIMULATED jobs and cluster. Reading the file and planning: "
                    + Texts.decimal(planning, 1)
                    + " s. The night: " + Texts.count(settings.shapes().size(), "layout") + " of rank counts in "
                    + Texts.decimal(cluster.now() / 60, 1) + " simulated minutes and "
                    + Texts.decimal(Rig.secondsSince(start) / 60, 1) + " minutes of computing. "
                    + Texts.percent(share, 1) + " of the core-hours get a set.");
            return share >= LEAST_SHARE && planning < MOST_SECONDS_TO_READ ? 0 : 1;
        } finally {
            Disk.delete(scratch);
        }
    }
}
