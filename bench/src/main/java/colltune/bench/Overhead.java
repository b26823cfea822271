package colltune.bench;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Sizes;
import colltune.bench.Rig.Point;
import colltune.execute.Executor;
import colltune.launch.LaunchOptions;
import colltune.launch.LaunchOptions.RankBinding;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.report.Table;
import colltune.rules.McaSet;
import colltune.stats.Sample;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * The benchmark {@code bench/run overhead}, which shows whether colltune's ranks, being JVMs, measure the same times as
 * a C program. It times the default Allreduce on two ranks of a real Open MPI: from C, through colltune's native
 * binding, and through Open MPI's Java bindings if they are installed. The launches take turns, so that a change in the
 * machine's speed hits all alike. It prints the ratios and a rank's peak memory, and sets no limit on them.
 */
@Command(
        name = "overhead",
        mixinStandardHelpOptions = true,
        description = "Our Allreduce times beside C's, in alternating launches of two ranks, and a rank's memory.")
final class Overhead implements Callable<Integer> {
    private static final List<Long> SIZES = List.of(4L, 4L << 10, 16L << 10, 64L << 10, 256L << 10, 1L << 20, 4L << 20);

    @Option(names = "--launches", description = "Default: 25.")
    int launches = 25;

    @Option(names = "--mpi", paramLabel = "PREFIX", description = "Default: the one on PATH.")
    String prefix = "";

    @Override
    public Integer call() throws IOException {
        Rig.Options shared = new Rig.Options();
        shared.prefix = prefix;
        try (Rig rig = new Rig(shared)) {
            Map<String, Executor> executors = new LinkedHashMap<>();
            for (RankBinding binding : List.of(RankBinding.NATIVE, RankBinding.JAVA)) {
                LaunchOptions options = new LaunchOptions(
                        prefix,
                        Optional.of(binding),
                        LaunchOptions.Launcher.MPIRUN,
                        McaSet.EMPTY.with("btl", "self,vader"),
                        List.of(),
                        "",
                        "",
                        "",
                        "",
                        true,
                        false,
                        List.of(),
                        Duration.ofMinutes(1),
                        System.getenv());
                if (binding == RankBinding.NATIVE
                        || rig.installation.mpiJar(options.cache()).isPresent()) {
                    executors.put(
                            binding.toString(),
                            new Executor(
                                    Machine.open(options, System.nanoTime()).cluster(), Datatype.INT, 1));
                }
            }
            print(measure(rig, executors), executors);
        }
        return 0;
    }

    /** Returns the microseconds of a call in each launch, by "C" or the binding's name, and then by size. */
    private Map<String, Map<Long, List<Double>>> measure(Rig rig, Map<String, Executor> executors) throws IOException {
        Map<String, Map<Long, List<Double>>> times = new LinkedHashMap<>();
        Function<String, BiConsumer<Long, Double>> log =
                name -> (size, usec) -> times.computeIfAbsent(name, _ -> new TreeMap<>())
                        .computeIfAbsent(size, _ -> new ArrayList<>())
                        .add(usec);
        Map<Point, Set<Choice>> wanted = new LinkedHashMap<>();
        SIZES.forEach(size -> wanted.put(new Point(Collective.ALLREDUCE, 2, size), Set.of(Choice.DEFAULT)));
        Series series = new Series(Collective.ALLREDUCE, new Shape(2, 0));
        for (int launch = 0; launch < launches; launch++) {
            rig.time(wanted, McaSet.EMPTY, 1)
                    .forEach((point, cell) -> log.apply("C")
                            .accept(
                                    point.bytes(),
                                    requireNonNull(cell.get(Choice.DEFAULT)).getFirst()));
            executors.forEach((name, executor) -> executor.launch(
                            "overhead",
                            series.shape(),
                            McaSet.EMPTY,
                            SIZES.stream()
                                    .map(size -> new Task.Timing(
                                            series.collective(), 2, size, Style.PLAIN, List.of(Contender.CONFIGURED)))
                                    .toList(),
                            Executor.NO_DEADLINE)
                    .forEach(reading ->
                            log.apply(name).accept(((Task.Timing) reading.task()).bytes(), reading.value())));
        }
        return times;
    }

    private void print(Map<String, Map<Long, List<Double>>> times, Map<String, Executor> executors) {
        BiFunction<String, Long, List<Double>> of =
                (name, size) -> requireNonNull(requireNonNull(times.get(name)).get(size));
        Table table = new Table()
                .add(Stream.concat(
                                Stream.of("size", "C"),
                                executors.keySet().stream().map(name -> name + " against C"))
                        .toArray());
        for (long size : SIZES) {
            List<Double> c = of.apply("C", size);
            List<String> row = new ArrayList<>(List.of(
                    Sizes.format(size),
                    Texts.time(Sample.median(
                            c.stream().mapToDouble(Double::doubleValue).toArray()))));
            for (String name : executors.keySet()) {
                List<Double> ours = of.apply(name, size);
                row.add(Texts.factor(Sample.median(IntStream.range(0, launches)
                                .mapToDouble(i -> ours.get(i) / c.get(i))
                                .toArray()))
                        + (size > 4
                                ? ""
                                : ", "
                                        + Texts.decimal(
                                                Sample.median(IntStream.range(0, launches)
                                                        .mapToDouble(i -> ours.get(i) - c.get(i))
                                                        .toArray()),
                                                2)
                                        + " us more"));
            }
            table.add(row.toArray());
        }
        System.out.print("Allreduce on 2 ranks, medians over " + launches + " neighbouring launches\n" + table);
        executors.forEach((name, executor) ->
                System.out.println("  peak memory of a " + name + " rank, less its two buffers: "
                        + Texts.decimal((executor.peakResidentKib() * 1024.0 - 2 * SIZES.getLast()) / 1e6, 0) + " MB"));
    }
}
