package colltune.bench;

import colltune.application.Recording;
import colltune.application.UserCommand;
import colltune.decide.WallTimes;
import colltune.model.Texts;
import colltune.stats.Estimate;
import colltune.stats.Sample;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The benchmark {@code bench/run recorder}, which measures on a real Open MPI what {@code colltune profile} costs a
 * job. The recorder is the library that {@code profile} preloads. Small calls from the C program recorded.c, and a
 * whole job if one is given, run in pairs with and without the library. The exit code is 1 if the library adds more
 * than 100 ns to a call, or more than 2% to the job's wall time.
 */
@Command(
        name = "recorder",
        mixinStandardHelpOptions = true,
        description =
                "What 'colltune profile' adds to a call, and to the wall time of a job. Exits with 1 above 0.1 us or 2%%.")
final class Recorder implements Callable<Integer> {
    private static final double MOST_NANOSECONDS = 100;
    private static final double MOST_SLOWDOWN = 1.02;

    /** A call that recorded.c can time. */
    private record Probe(String name, int ranks, List<String> arguments) {}

    private static final List<Probe> PROBES = List.of(
            new Probe("Allreduce of 8 B", 1, List.of()),
            new Probe("Allreduce of 8 B", 2, List.of()),
            new Probe("MPI_Test of a receive", 2, List.of("receive")),
            new Probe("MPI_Test of a collective", 2, List.of("collective")));

    @Option(names = "--pairs", description = "Of runs with and without it. Default: 10.")
    int pairs = 10;

    @Parameters(
            paramLabel = "COMMAND",
            description = "After --: a job to time too, such as mpirun -np 2 pw.x -in silicon.in.")
    List<String> job = new ArrayList<>();

    /** What one run gives, from its output and its wall time. */
    private interface Figure {
        double of(String output, double seconds);
    }

    @Override
    public Integer call() throws IOException {
        boolean within = true;
        try (Rig rig = new Rig(new Rig.Options())) {
            Path program = rig.compile("recorded");
            for (Probe probe : PROBES) {
                List<String> command = rig.mpirun(probe.ranks());
                command.add(program.toString());
                command.addAll(probe.arguments());
                WallTimes times = measure(
                        rig,
                        command,
                        (output, _) -> Double.parseDouble(output.replaceFirst("(?s).*nanoseconds (\\S+).*", "$1")));
                double added = Sample.median(IntStream.range(0, pairs)
                        .mapToDouble(i -> times.b().get(i) - times.a().get(i))
                        .toArray());
                System.out.println(probe.name() + " on " + Texts.count(probe.ranks(), "rank") + ": "
                        + Texts.decimal(median(times.a()), 0) + " ns, and " + Texts.decimal(added, 0)
                        + " ns more when recorded");
                within &= added <= MOST_NANOSECONDS;
            }
            if (!job.isEmpty()) {
                WallTimes times = measure(rig, job, (_, seconds) -> seconds);
                Estimate estimate = times.estimate();
                System.out.println("The job: " + Texts.decimal(median(times.a()), 2) + " s, and "
                        + more(estimate.speedup()) + " more when recorded (90% interval " + more(estimate.speedupHigh())
                        + " to " + more(estimate.speedupLow()) + ")");
                within &= 1 / estimate.speedup() <= MOST_SLOWDOWN;
            }
        }
        return within ? 0 : 1;
    }

    /** Formats a speed-up as the time that is added: 0.98 gives "2.0%". */
    private static String more(double speedup) {
        return Texts.percent(1 / speedup - 1, 1);
    }

    private static double median(List<Double> values) {
        return Sample.median(values.stream().mapToDouble(Double::doubleValue).toArray());
    }

    /**
     * Runs a command in pairs: A without the recorder, and B with it. The order A B B A cancels a steady drift in the
     * machine's speed.
     */
    private WallTimes measure(Rig rig, List<String> words, Figure figure) throws IOException {
        WallTimes times = new WallTimes(new ArrayList<>(), new ArrayList<>());
        UserCommand plain = UserCommand.of(words, System.getenv());
        Path output = rig.scratch.resolve("output");
        try (Recording recording =
                new Recording(List.of(rig.scratch), rig.installation.version().hasLargeCounts())) {
            for (int run = 0; run < 2 * pairs; run++) {
                boolean recorded = run % 4 == 1 || run % 4 == 2;
                UserCommand.Ending ending = (recorded ? recording.preloaded(plain) : plain)
                        .runInto(output, Double.POSITIVE_INFINITY, _ -> {});
                if (ending.code().orElseThrow() != 0) {
                    throw new IOException(words.getFirst() + " failed:\n" + Files.readString(output));
                }
                (recorded ? times.b() : times.a()).add(figure.of(Files.readString(output), ending.seconds()));
            }
        }
        return times;
    }
}
