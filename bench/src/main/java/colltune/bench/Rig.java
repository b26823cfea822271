package colltune.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import colltune.launch.Installation;
import colltune.launch.Programs;
import colltune.model.Texts;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.stats.Sample;
import colltune.store.Disk;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The shared equipment of the benchmarks that use a real Open MPI: the installation, and a scratch folder that
 * {@link #close} deletes. It runs {@code colltune tune} as a separate process, and compiles the benchmarks' C programs.
 * One of these, times.c, times collectives without colltune's ranks, so that colltune does not grade itself. The
 * simulated benchmarks use only the static helpers.
 */
final class Rig implements Closeable {
    /**
     * Makes the C timer run Open MPI's own choice although the launch has loaded rules. In such a launch,
     * {@link Choice#DEFAULT} runs what the rules select.
     */
    static final Choice STOCK = Choice.of(-1);

    /** A collective at one size on one rank count. */
    record Point(Collective collective, int ranks, long bytes) {
        Call call(Version version) {
            return new Call(version, collective, ranks, bytes, Datatype.INT, true);
        }

        @Override
        public String toString() {
            return collective + " " + ranks + " ranks " + bytes + " B";
        }
    }

    /** The options that choose the Open MPI and its transport. */
    static final class Options {
        @Option(names = "--mpi", paramLabel = "PREFIX", description = "Default: the one on PATH.")
        String prefix = "";

        @Parameters(
                paramLabel = "ARG",
                description = "After --: options for every launch. Default: --mca btl self,vader.")
        List<String> launch = new ArrayList<>();
    }

    final Installation installation;
    final Path scratch = Files.createTempDirectory("colltune-bench-");
    final List<String> launch = new ArrayList<>(List.of("--oversubscribe"));
    private final String prefix;
    private final Path timer;
    private int runs;

    Rig(Options options) throws IOException {
        prefix = options.prefix;
        installation = Installation.find(prefix, System.getenv());
        launch.addAll(options.launch.isEmpty() ? List.of("--mca", "btl", "self,vader") : options.launch);
        timer = compile("times", "-lopen-pal");
    }

    /** Builds one of the benchmarks' C programs. */
    Path compile(String name, String... libraries) throws IOException {
        try (InputStream source = requireNonNull(Rig.class.getResourceAsStream(name + ".c"))) {
            Files.copy(source, scratch.resolve(name + ".c"));
        }
        List<String> command = new ArrayList<>(List.of(
                "env",
                "OMPI_CC=gcc",
                installation.bin().resolve("mpicc").toString(),
                "-O2",
                "-Wall",
                "-Werror",
                name + ".c",
                "-o",
                name));
        command.addAll(List.of(libraries));
        var _ = run(command, scratch);
        return scratch.resolve(name);
    }

    /** The start of a command that launches so many ranks. The caller adds the rest. */
    List<String> mpirun(int ranks) {
        List<String> command = new ArrayList<>(
                List.of(installation.bin().resolve("mpirun").toString(), "-np", Integer.toString(ranks)));
        command.addAll(launch);
        return command;
    }

    static String run(List<String> command, Path folder) throws IOException {
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(command.getFirst() + " failed:\n" + output);
        }
        return output;
    }

    static double secondsSince(long start) {
        return (System.nanoTime() - start) / 1e9;
    }

    /** A finished {@code tune}: its folder, wall time and launches, and the JSON that {@code --dry-run} gave for it. */
    record Run(Path folder, double seconds, int launches, JsonNode forecast) {}

    Run tune(List<Integer> ranks, long largest, String... more) throws IOException {
        Path out = scratch.resolve("run" + ++runs);
        List<String> command = new ArrayList<>(Programs.self());
        command.addAll(List.of(
                "tune",
                "--ranks",
                Texts.list(ranks).replace(" ", ""),
                "--sizes",
                "4:" + largest,
                "--out",
                out.toString(),
                "--mpi=" + prefix));
        command.addAll(launch);
        command.addAll(List.of(more));
        JsonNode forecast = json(command, "--dry-run");
        long start = System.nanoTime();
        int launches = json(command).path("cost").path("launches").asInt();
        return new Run(out, secondsSince(start), launches, forecast);
    }

    private JsonNode json(List<String> command, String... more) throws IOException {
        String output = run(
                Stream.of(command, List.of("--json"), List.of(more))
                        .flatMap(List::stream)
                        .toList(),
                scratch);
        return new ObjectMapper().readTree(output.substring(output.indexOf("\n{")));
    }

    RuleTable table(Path rules) throws IOException {
        return RulesFile.read(rules, installation.version()).table();
    }

    /**
     * Launches the C timer {@code launches} times for each rank count, and returns each choice's microseconds in each
     * launch. Of a choice's parameters, only the segment size is passed on.
     */
    Map<Point, Map<Choice, List<Double>>> time(Map<Point, Set<Choice>> wanted, McaSet mca, int launches)
            throws IOException {
        Map<Point, Map<Choice, List<Double>>> times = new LinkedHashMap<>();
        for (int launchNumber = 0; launchNumber < launches; launchNumber++) {
            for (int ranks :
                    wanted.keySet().stream().map(Point::ranks).distinct().toList()) {
                List<String> command = mpirun(ranks);
                command.addAll(mca.arguments());
                command.addAll(List.of(timer.toString(), Integer.toString(launchNumber)));
                wanted.forEach((point, choices) -> {
                    if (point.ranks() == ranks) {
                        command.add(point.collective() + ":" + point.bytes() + ":"
                                + choices.stream()
                                        .map(choice -> choice.algorithm() + "/" + choice.segsize())
                                        .collect(joining(",")));
                    }
                });
                // A line reads "time COLLECTIVE BYTES ALGORITHM SEGSIZE MICROSECONDS".
                for (String[] f : run(command, scratch)
                        .lines()
                        .filter(line -> line.startsWith("time "))
                        .map(line -> line.split(" ", -1))
                        .toList()) {
                    times.computeIfAbsent(
                                    new Point(Collective.parse(f[1]), ranks, Long.parseLong(f[2])),
                                    _ -> new HashMap<>())
                            .computeIfAbsent(
                                    Choice.of(Integer.parseInt(f[3])).with(Parameter.SEGSIZE, Integer.parseInt(f[4])),
                                    _ -> new ArrayList<>())
                            .add(Double.valueOf(f[5]));
                }
            }
        }
        return times;
    }

    /** The median over the chosen launches of one candidate's time over another's. */
    static double ratio(Map<Choice, List<Double>> cell, Choice choice, Choice reference, IntPredicate launches) {
        List<Double> first = requireNonNull(cell.get(choice));
        List<Double> second = requireNonNull(cell.get(reference));
        return Sample.median(IntStream.range(0, first.size())
                .filter(launches)
                .mapToDouble(i -> first.get(i) / second.get(i))
                .toArray());
    }

    /** Returns one random size in each octave, so that rules are scored at sizes that no tuner picked. */
    static List<Long> freshSizes(long largest, Random random) {
        return LongStream.iterate(8, size -> size < largest, size -> size * 2)
                .map(size -> Datatype.INT.round(size * Math.pow(2, random.nextDouble())))
                .boxed()
                .toList();
    }

    static double geometricMean(DoubleStream values) {
        return Math.exp(values.map(Math::log).average().orElseThrow());
    }

    @Override
    public void close() throws IOException {
        Disk.delete(scratch);
    }
}
