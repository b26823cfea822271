package colltune.simulation;

import colltune.algorithms.Collective;
import colltune.importer.SacctReader;
import colltune.model.Grid;
import colltune.scheduler.Allocation;
import colltune.tune.JobPlan;
import colltune.tune.Layouts;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** A simulated month of Slurm's accounting on 64 nodes of 128 cores. */
public final class SimulatedMonth {
    private static final int[] RANKS_A_NODE = {128, 128, 128, 128, 128, 128, 64, 32, 16, 16, 8, 8, 4, 2, 1, 96, 120};

    private SimulatedMonth() {}

    /** What {@code --jobs} would plan for Allreduce. */
    public static Settings plan(Path file, SimulatedCluster cluster, Grid grid, double budget) throws IOException {
        Allocation allocation = cluster.machine().allocation();
        return JobPlan.settings(
                SacctReader.read(file, "", allocation.perHost(), _ -> {}),
                new Layouts(allocation, List.of(), false, false),
                cluster.machine().installation().platform(),
                budget,
                (layouts, ranks, seconds) -> new Settings(
                        List.of(Collective.ALLREDUCE), layouts.shapes(ranks), layouts, grid, Set.of(), false, seconds));
    }

    /** Half of the jobs have one node, and most of the others a power of two. A third are started by mpirun. */
    public static String sacct(int jobs, long seed) {
        Random random = new Random(seed);
        StringBuilder text = new StringBuilder("JobID|Partition|NNodes|NTasks|AllocCPUS|ElapsedRaw|JobName\n");
        for (int id = 1; id <= jobs; id++) {
            int nodes = random.nextBoolean()
                    ? 1
                    : random.nextInt(4) > 0 ? 1 << random.nextInt(1, 7) : (int) Math.pow(2, random.nextDouble(1, 6));
            int ppn = RANKS_A_NODE[random.nextInt(RANKS_A_NODE.length)];
            int cores = nodes == 1 && random.nextBoolean() ? random.nextInt(1, 128) : nodes * 128;
            String rest = "|" + cores + "|" + (int) Math.exp(random.nextGaussian(4.5, 1.5)) + "|";
            text.append(id + "|batch|" + nodes + "|" + rest + "secret-project\n");
            text.append(id + ".batch||1|1" + rest + "batch\n");
            text.append(id + ".extern||" + nodes + "|" + nodes + rest + "extern\n");
            if (random.nextInt(3) > 0) {
                text.append(id + ".0||" + nodes + "|" + Math.min(cores, nodes * ppn) + rest + "secret-program\n");
            } else if (nodes > 1) {
                text.append(id + ".0||" + (nodes - 1) + "|" + (nodes - 1) + rest + "prted\n");
            }
        }
        return text.toString();
    }
}
