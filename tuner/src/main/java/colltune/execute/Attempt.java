package colltune.execute;

import colltune.model.Failure;
import colltune.model.Shape;
import colltune.probe.Contender;
import colltune.probe.Host;
import colltune.probe.Plan;
import colltune.probe.Report;
import colltune.probe.Task;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** One plan for a live job, and what its ranks have reported. */
final class Attempt {
    private static final int LOG_LINES = 14;

    private final Shape shape;
    private final Cluster.Launch launch;
    private final Seating seating;
    private final Consumer<Reading> sink;
    private final List<Report.Rank> ranks = new ArrayList<>();
    private final Set<String> aborts = new LinkedHashSet<>();
    /** The last step that was announced in each task. */
    private final NavigableMap<Integer, Report.Begin> begun = new TreeMap<>();

    private double workBegan = Double.NaN;
    private long residentKib;

    Attempt(Cluster.Launch launch, List<Work> work, Consumer<Reading> sink) {
        this.shape = launch.shape();
        this.launch = launch;
        this.seating = Seating.of(shape, work);
        this.sink = sink;
    }

    Cluster.Launch launch() {
        return launch;
    }

    Seating seating() {
        return seating;
    }

    /** The last step that was announced in the last turn. */
    Optional<Report.Begin> begun() {
        return Optional.ofNullable(begun.lastEntry()).map(Map.Entry::getValue);
    }

    /** Whether several teams were at work in the last turn, so that a fault may be any one's. */
    boolean endedInCompany() {
        return seating.turn(seating.partOf(begun.lastKey()).turn()).size() > 1;
    }

    /** The work that is not known to be done, in order. */
    List<Work> unfinished() {
        int turn = begun.isEmpty() ? 0 : seating.partOf(begun.lastKey()).turn();
        List<Work> left = new ArrayList<>();
        for (Plan.Part part : seating.parts()) {
            int end = part.firstTask() + part.tasks().size();
            Integer reached = begun.lowerKey(end);
            if (part.turn() >= turn) {
                left.addAll(seating.work().subList(Math.max(part.firstTask(), reached == null ? 0 : reached), end));
            }
        }
        return left;
    }

    /** When the ranks began to work, or said that they had nothing to do. */
    double workBegan() {
        return workBegan;
    }

    long residentKib() {
        return residentKib;
    }

    static Contender contender(Task task, int step) {
        return task instanceof Task.Timing timing ? timing.contenders().get(step) : Contender.CONFIGURED;
    }

    void accept(Report report, double now) {
        switch (report) {
            case Report.Rank rank -> ranks.add(rank);
            case Report.Begin begin -> {
                workBegan = begun.isEmpty() ? now : workBegan;
                begun.put(begin.task(), begin);
            }
            case Report.Result result -> {
                Work work = seating.work().get(result.task());
                sink.accept(new Reading(
                        work,
                        result.contender(),
                        contender(work.task(), result.contender()),
                        result.status(),
                        result.values()));
            }
            case Report.End end -> {
                workBegan = begun.isEmpty() ? now : workBegan;
                residentKib = end.residentKib();
            }
            case Report.Abort abort -> aborts.add(abort.message());
        }
    }

    /** Where the ranks ran, if all have said, as they do before a job's first answer. Throws if that is not the job that was asked for. */
    Optional<Placement> placement() {
        if (ranks.stream().anyMatch(rank -> rank.worldSize() != shape.ranks())) {
            throw Failure.machine("asked for " + shape.ranks() + " ranks, but MPI_COMM_WORLD has "
                    + ranks.getFirst().worldSize()
                    + ". The launcher does not fit this Open MPI; srun needs a working --mpi=pmix");
        }
        long checksum = Host.checksum(launch.files());
        List<String> blind = ranks.stream()
                .filter(rank -> rank.checksum() != checksum)
                .map(Report.Rank::host)
                .distinct()
                .sorted()
                .toList();
        if (!blind.isEmpty()) {
            throw Failure.machine(
                    String.join(", ", blind) + " cannot see the same " + String.join(" and ", launch.files())
                            + " as this host. Ranks that read different rules hang, so use a folder on a shared file system");
        }
        if (ranks.size() != shape.ranks()) {
            return Optional.empty();
        }
        Placement placement = new Placement(ranks);
        if (shape.ppn() > 0
                && (placement.mostOnOneHost() > shape.ppn() || placement.hosts().size() != shape.hosts())) {
            throw Failure.machine("asked for " + shape + ", but the launcher used "
                    + placement.hosts().size() + " hosts with up to " + placement.mostOnOneHost() + " ranks on one");
        }
        return Optional.of(placement);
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
