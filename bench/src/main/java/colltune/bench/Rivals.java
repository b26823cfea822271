package colltune.bench;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.bench.Rig.Point;
import colltune.model.Grid;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import colltune.rules.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The other tuners that {@code bench/run quality} compares colltune with. Each tunes Allreduce on a real Open MPI, and
 * returns its rules and the time that it took. They have nothing to do with rival components, such as ucc.
 */
final class Rivals {
    private static final int RUNS = 3;

    private Rivals() {}

    /**
     * Tunes in the simplest way. Each algorithm gets three launches for each rank count. At each power of two, the
     * algorithm with the lowest mean gets a rule, with no test for noise or safety.
     */
    static Quality.Entry baseline(Rig rig, List<Integer> ranks, long largest) throws IOException {
        long start = System.nanoTime();
        Map<Point, Map<Choice, Double>> means = new LinkedHashMap<>();
        for (int algorithm = 0;
                algorithm
                        <= Catalog.in(rig.installation.version(), Collective.ALLREDUCE)
                                .size();
                algorithm++) {
            Choice choice = Choice.of(algorithm);
            Map<Point, Set<Choice>> wanted = new LinkedHashMap<>();
            ranks.forEach(count -> new Grid(4, largest, Datatype.INT)
                    .sizes(Collective.ALLREDUCE)
                    .forEach(size -> wanted.put(new Point(Collective.ALLREDUCE, count, size), Set.of(choice))));
            rig.time(wanted, rig.installation.platform().neutral(), RUNS)
                    .forEach((point, cell) -> means.computeIfAbsent(point, _ -> new TreeMap<>())
                            .put(
                                    choice,
                                    requireNonNull(cell.get(choice)).stream()
                                            .mapToDouble(Double::doubleValue)
                                            .average()
                                            .orElseThrow()));
        }
        RuleTable table = RuleTable.EMPTY;
        for (Map.Entry<Point, Map<Choice, Double>> cell : means.entrySet()) {
            Point point = cell.getKey();
            Choice lowest = Collections.min(cell.getValue().entrySet(), Map.Entry.comparingByValue())
                    .getKey();
            table = table.with(
                    point.collective(),
                    point.ranks(),
                    Steps.END,
                    table.block(point.collective(), point.ranks()).with(point.bytes(), Steps.END, lowest));
        }
        return new Quality.Entry("baseline", table, Rig.secondsSince(start));
    }

    /** Runs a copy of ompi-collectives-tuning with three runs a test. Its batch script runs in a plain shell. */
    static Quality.Entry incumbent(Rig rig, List<Integer> ranks, long largest, Path checkout, Path osu)
            throws IOException {
        Path copy = rig.scratch.resolve("incumbent");
        var _ = Rig.run(List.of("cp", "-r", checkout.toAbsolutePath().toString(), copy.toString()), rig.scratch);
        Path wrapper = copy.resolve("osu_allreduce");
        Files.writeString(
                wrapper,
                "#!/bin/sh\nexec "
                        + Shell.quote(
                                osu.toAbsolutePath().resolve("osu_allreduce").toString()) + " -T mpi_int -m 4:"
                        + largest + "\n");
        Files.setPosixFilePermissions(wrapper, PosixFilePermissions.fromString("rwx------"));
        Files.writeString(
                copy.resolve("collective_jobs/allreduce.job"),
                "number_of_algorithms : "
                        + Catalog.in(rig.installation.version(), Collective.ALLREDUCE)
                                .size() + "\nexclude_algorithms :\ntwo_proc_alg :\n");
        Files.write(
                copy.resolve("config"),
                List.of(
                        "collectives : allreduce",
                        "omb_collective_directory : " + copy,
                        "imb_binary : none",
                        "number_of_ranks : " + Texts.list(ranks).replace(",", ""),
                        "max_num_node : 1",
                        "number_of_cores_per_node : " + Collections.max(ranks),
                        "number_of_runs_per_test : " + RUNS,
                        "mpirun_options : " + Shell.join(rig.launch)));
        long start = System.nanoTime();
        var _ = Rig.run(
                List.of(
                        "env",
                        "PATH=" + rig.installation.bin() + ":" + System.getenv("PATH"),
                        "bash",
                        "-c",
                        "python3 coltune_script.py config slurm && bash output/allreduce/allreduce_coltune.sh && python3 coltune_analyze.py config"),
                copy);
        return new Quality.Entry("incumbent", rig.table(copy.resolve("output/decision.file")), Rig.secondsSince(start));
    }
}
