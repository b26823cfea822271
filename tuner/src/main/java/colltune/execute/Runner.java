package colltune.execute;

import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.probe.Contender;
import colltune.probe.Host;
import colltune.probe.Plan;
import colltune.probe.Report;
import colltune.probe.Task;
import colltune.probe.Wire;
import colltune.rules.McaSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gets tasks done in spite of faults: what hangs or crashes is reported, and the rest goes on in another launch. */
public final class Runner {
    public static final double NO_DEADLINE = Double.POSITIVE_INFINITY;

    /** mpirun puts all arguments in one environment variable, and Linux limits that to 128 KiB. */
    private static final int MAX_PLAN_CHARS = 100_000;
    /** So many faults in a row with no result between them are the machine's, not the candidates'. */
    private static final int MAX_FRUITLESS_FAULTS = 4;

    private static final int LOG_LINES = 14;

    private final Cluster cluster;
    private final Datatype type;
    private final Random seeds;
    private final Map<Shape, Placement> placements = new HashMap<>();
    private final NavigableMap<Integer, Double> overheads = new TreeMap<>();
    private int launches;
    private long peakResidentKib;

    public Runner(Cluster cluster, Datatype type, long seed) {
        this.cluster = cluster;
        this.type = type;
        this.seeds = new Random(seed);
    }

    public Datatype type() {
        return type;
    }

    public double now() {
        return cluster.now();
    }

    public int launches() {
        return launches;
    }

    public long peakResidentKib() {
        return peakResidentKib;
    }

    /** Where the last launch of this shape ran. */
    public Optional<Placement> placement(Shape shape) {
        return Optional.ofNullable(placements.get(shape));
    }

    /** The seconds that a launch takes apart from its tasks, judged by the launches so far. */
    public double overhead(Shape shape) {
        Map.Entry<Integer, Double> known = overheads.ceilingEntry(shape.ranks());
        known = known == null ? overheads.lastEntry() : known;
        return known == null ? 0 : known.getValue() * (0.4 + 0.6 * shape.ranks() / known.getKey());
    }

    public List<Reading> run(Shape shape, McaSet mca, List<? extends Task> tasks, double deadline) {
        List<Reading> readings = new ArrayList<>();
        run(shape, mca, tasks, deadline, deadline, readings::add);
        return readings;
    }

    /** One launch in which rank 0 logs its transports. Returns the log. */
    public List<String> survey(
            Shape shape, McaSet mca, List<? extends Task> tasks, double deadline, Consumer<Reading> sink) {
        Attempt attempt = new Attempt(shape, mca, List.copyOf(tasks), sink);
        Cluster.Outcome outcome = attempt.run(NO_DEADLINE, deadline, false, true);
        if (outcome.ending() == Cluster.Ending.OUT_OF_TIME) {
            throw Failure.usage("the budget is too short to verify anything: it ran out during the first launch");
        }
        if (outcome.ending() != Cluster.Ending.FINISHED) {
            throw attempt.failure(outcome);
        }
        return outcome.log();
    }

    /** Runs the tasks in order, aiming to be done by {@code finish} and giving up at {@code deadline}. */
    public void run(
            Shape shape,
            McaSet mca,
            List<? extends Task> tasks,
            double finish,
            double deadline,
            Consumer<Reading> sink) {
        List<Task> left = new ArrayList<>(tasks);
        boolean careful = false;
        int fruitless = 0;
        while (!left.isEmpty() && now() + overhead(shape) < finish) {
            Attempt attempt = new Attempt(shape, mca, List.copyOf(left.subList(0, fitting(left))), sink);
            Cluster.Outcome outcome = attempt.run(finish, deadline, careful, false);
            if (outcome.ending() == Cluster.Ending.OUT_OF_TIME) {
                return;
            }
            if (outcome.ending() == Cluster.Ending.FINISHED) {
                left.subList(0, attempt.tasks.size()).clear();
                continue;
            }
            fruitless = attempt.results == 0 ? fruitless + 1 : 0;
            Report.Begin at = attempt.begun;
            if (fruitless >= MAX_FRUITLESS_FAULTS || (at == null && fruitless >= 2)) {
                throw attempt.failure(outcome);
            }
            if (at != null) {
                left.subList(0, at.task()).clear();
                careful = at.contender() < 0;
                if (!careful) {
                    Task task = left.getFirst();
                    Status status = outcome.ending() == Cluster.Ending.HUNG ? Status.HUNG : Status.CRASHED;
                    sink.accept(new Reading(task, at.contender(), contender(task, at.contender()), status, List.of()));
                    left = without(left, at.contender());
                }
            }
        }
    }

    private static int fitting(List<Task> tasks) {
        int count = 0;
        for (int chars = 0; count < tasks.size() && chars < MAX_PLAN_CHARS; count++) {
            chars += Wire.encode(tasks.get(count)).length() + 1;
        }
        return count;
    }

    /** Drops the first task's failed contender from all timings of its collective; a failed baseline takes only its task. */
    private static List<Task> without(List<Task> tasks, int index) {
        if (!(tasks.getFirst() instanceof Task.Timing failed) || index == 0) {
            return new ArrayList<>(tasks.subList(1, tasks.size()));
        }
        Contender culprit = failed.contenders().get(index);
        List<Task> left = new ArrayList<>();
        for (Task task : tasks) {
            left.add(
                    task instanceof Task.Timing timing && timing.collective() == failed.collective()
                            ? new Task.Timing(
                                    timing.collective(),
                                    timing.bytes(),
                                    timing.contenders().stream()
                                            .filter(other -> !other.equals(culprit))
                                            .toList(),
                                    timing.usedHeap())
                            : task);
        }
        return left;
    }

    private static Contender contender(Task task, int index) {
        return task instanceof Task.Timing timing ? timing.contenders().get(index) : Contender.CONFIGURED;
    }

    /** One launch, and what it has reported. */
    private final class Attempt {
        private final Shape shape;
        private final McaSet mca;
        private final List<Task> tasks;
        private final Consumer<Reading> sink;
        private final List<Report.Rank> ranks = new ArrayList<>();
        private final Set<String> aborts = new LinkedHashSet<>();
        private Report.@Nullable Begin begun;
        private int results;
        private double workBegan = Double.NaN;
        private double workEnded = Double.NaN;

        Attempt(Shape shape, McaSet mca, List<Task> tasks, Consumer<Reading> sink) {
            this.shape = shape;
            this.mca = mca;
            this.tasks = tasks;
            this.sink = sink;
        }

        Cluster.Outcome run(double finish, double deadline, boolean careful, boolean verbose) {
            List<String> files = Stream.of(Mca.RULES_FILE, Mca.HAN_RULES_FILE)
                    .map(mca::get)
                    .filter(file -> !file.isEmpty())
                    .toList();
            double start = now();
            Plan plan = new Plan(
                    shape.ranks(),
                    type,
                    seeds.nextInt(),
                    Math.min(1e9, finish - start - overhead(shape)),
                    careful,
                    files,
                    tasks);
            launches++;
            Cluster.Outcome outcome =
                    cluster.run(new Cluster.Launch(shape, mca, plan, verbose, deadline), this::accept);
            checkRanks(files);
            if (outcome.ending() == Cluster.Ending.FINISHED) {
                double work = Double.isNaN(workBegan) ? 0 : workEnded - workBegan;
                overheads.merge(shape.ranks(), now() - start - work, (old, last) -> (old + last) / 2);
            }
            return outcome;
        }

        private void accept(Report report) {
            switch (report) {
                case Report.Rank rank -> ranks.add(rank);
                case Report.Begin begin -> {
                    begun = begin;
                    workBegan = Double.isNaN(workBegan) ? now() : workBegan;
                }
                case Report.Result result -> {
                    results++;
                    Task task = tasks.get(result.task());
                    sink.accept(new Reading(
                            task,
                            result.contender(),
                            contender(task, result.contender()),
                            result.status(),
                            result.values()));
                }
                case Report.End end -> {
                    workEnded = now();
                    peakResidentKib = Math.max(peakResidentKib, end.residentKib());
                }
                case Report.Abort abort -> aborts.add(abort.message());
            }
        }

        private void checkRanks(List<String> files) {
            if (ranks.stream().anyMatch(rank -> rank.worldSize() != shape.ranks())) {
                throw Failure.machine("asked for " + shape.ranks() + " ranks, but MPI_COMM_WORLD has "
                        + ranks.getFirst().worldSize()
                        + ". The launcher does not fit this Open MPI; srun needs a working --mpi=pmix");
            }
            long checksum = Host.checksum(files);
            List<String> blind = ranks.stream()
                    .filter(rank -> rank.checksum() != checksum)
                    .map(Report.Rank::host)
                    .distinct()
                    .sorted()
                    .toList();
            if (!blind.isEmpty()) {
                throw Failure.machine(
                        String.join(", ", blind) + " cannot see the same " + String.join(" and ", files)
                                + " as this host. Ranks that read different rules hang, so use a folder on a shared file system");
            }
            if (ranks.size() == shape.ranks()) {
                Placement placement = new Placement(ranks);
                placements.put(shape, placement);
                if (shape.ppn() > 0
                        && (placement.mostOnOneHost() > shape.ppn()
                                || placement.hosts().size() != Math.ceilDiv(shape.ranks(), shape.ppn()))) {
                    throw Failure.machine("asked for " + shape + ", but the launcher used "
                            + placement.hosts().size() + " hosts with up to " + placement.mostOnOneHost()
                            + " ranks on one");
                }
            }
        }

        Failure failure(Cluster.Outcome outcome) {
            List<String> lines = aborts.isEmpty()
                    ? outcome.log().stream()
                            .filter(line -> !line.isBlank() && !line.startsWith("-----") && !Transport.isChatter(line))
                            .distinct()
                            .limit(LOG_LINES)
                            .toList()
                    : List.copyOf(aborts);
            return Failure.machine("a launch of " + shape
                    + (outcome.ending() == Cluster.Ending.HUNG ? " made no progress (see --timeout)" : " failed")
                    + (lines.isEmpty()
                            ? ""
                            : ":\n" + String.join("\n", lines).indent(2).stripTrailing()));
        }
    }
}
