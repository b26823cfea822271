package colltune.bench;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.launch.Programs;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.simulation.Costs;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import colltune.store.Disk;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/**
 * The benchmark {@code bench/run scale}, which shows whether {@code colltune fit} copes with very large inputs. It
 * writes CSV files of one and ten million simulated Allreduce times, and runs {@code fit} on each as a separate process
 * with a heap of 512 MB. It prints both wall times, and fails only if {@code fit} does. No MPI runs.
 */
@Command(
        name = "scale",
        mixinStandardHelpOptions = true,
        description = "The time of 'colltune fit' on one and ten million simulated measurements, in a 512 MB heap.")
final class Scale implements Callable<Integer> {
    private static final int RANK_COUNTS = 50;

    @Override
    public Integer call() throws IOException {
        Path scratch = Files.createTempDirectory("colltune-bench-");
        try {
            double million = fit(scratch, 1_000_000);
            double more = fit(scratch, 10_000_000);
            System.out.println("Fitting SIMULATED measurements from CSV, report included: " + Texts.decimal(million, 1)
                    + " s for a million, " + Texts.decimal(more, 1) + " s for ten million ("
                    + Texts.factor(more / million) + ")");
        } finally {
            Disk.delete(scratch);
        }
        return 0;
    }

    private static double fit(Path scratch, int rows) throws IOException {
        Path csv = scratch.resolve(rows + ".csv");
        SimulatedCluster cluster = new SimulatedCluster(new Costs.Network(2, 3e-4, 1 << 16), Jitter.TEN_PERCENT, 1);
        List<Long> sizes = new Grid(4, 16 << 20, Datatype.INT).sizes(Collective.ALLREDUCE);
        Random random = new Random(1);
        try (Writer out = Files.newBufferedWriter(csv)) {
            out.write("collective,ranks,bytes,algorithm,usec,launch\n");
            for (int row = 0; row < rows; row++) {
                int algorithm = row % 7;
                int launch = row / 7 / sizes.size();
                Series series = new Series(Collective.ALLREDUCE, new Shape(4096 - 80 * (launch % RANK_COUNTS), 0));
                long bytes = sizes.get(row / 7 % sizes.size());
                out.write("allreduce," + series.shape().ranks() + "," + bytes + "," + algorithm + ","
                        + (float) (cluster.truth(series, bytes, Choice.of(algorithm))
                                * Math.exp(0.1 * random.nextGaussian()))
                        + "," + launch + "\n");
            }
        }
        List<String> command = new ArrayList<>(Programs.self());
        command.add(1, "-Xmx512m");
        // As bin/colltune starts a fit.
        command.add(command.indexOf("-jar"), "-XX:TieredStopAtLevel=4");
        command.addAll(List.of(
                "fit",
                csv.toString(),
                "--target",
                "4.1.4",
                "--out",
                scratch.resolve("fit" + rows).toString()));
        long start = System.nanoTime();
        var _ = Rig.run(command, scratch);
        return Rig.secondsSince(start);
    }
}
