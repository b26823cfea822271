package colltune.execute;

import colltune.model.Failure;
import colltune.model.Shape;
import colltune.probe.Host;
import colltune.probe.Plan;
import colltune.probe.Report;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * One try of the {@link Executor} to get a list of work done in a live job. It lays the work out as a plan, turns the
 * ranks' reports into {@link Reading}s, and notes how far the ranks got. After a crash or hang, the executor learns
 * here which step was running and what is left for the next try.
 *
 * <p>A plan runs in turns. In each turn, one or more teams work through their tasks; a team is a part of the job's
 * ranks. A task has steps, such as one for each contender (way of running the call) of a timing.
 */
final class Attempt {
    /** The most lines of the launcher's output that an error message quotes. */
    private static final int LOG_LINES = 14;

    /**
     * Where the work was when the job ended.
     *
     * @param step the step's number in its task; below 0 while a timing's contenders take turns, so that none is named
     * @param inCompany whether other teams were at work too, so that the fault may be any team's
     * @param atOnce whether this was the first step of the plan
     */
    record Stop(Work work, int step, boolean inCompany, boolean atOnce) {}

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
        this.launch = launch;
        this.seating = Seating.of(launch.shape(), work);
        this.sink = sink;
    }

    Cluster.Launch launch() {
        return launch;
    }

    List<Plan.Part> parts() {
        return seating.parts();
    }

    /** The last step that was announced in the last turn, if the ranks began at all. */
    Optional<Stop> stop() {
        return Optional.ofNullable(begun.lastEntry())
                .map(Map.Entry::getValue)
                .map(at -> new Stop(
                        seating.work().get(at.task()),
                        at.contender(),
                        parts().stream()
                                        .filter(part -> part.turn() == lastTurn())
                                        .count()
                                > 1,
                        at.task() == 0 && at.contender() <= 0));
    }

    private int lastTurn() {
        return begun.isEmpty() ? 0 : seating.turnOf(begun.lastKey());
    }

    /** The work that is not known to be done, in order. */
    List<Work> unfinished() {
        List<Work> left = new ArrayList<>();
        for (Plan.Part part : seating.parts()) {
            int end = part.firstTask() + part.tasks().size();
            Integer reached = begun.lowerKey(end);
            if (part.turn() >= lastTurn()) {
                left.addAll(seating.work().subList(Math.max(part.firstTask(), reached == null ? 0 : reached), end));
            }
        }
        return left;
    }

    /** When the ranks began to work, or said that they had nothing to do. */
    double workBegan() {
        return workBegan;
    }

    /** The highest peak of resident memory among the ranks. */
    long residentKib() {
        return residentKib;
    }

    void accept(Report report, double now) {
        switch (report) {
            case Report.Rank rank -> ranks.add(rank);
            case Report.Begin begin -> {
                workBegan = begun.isEmpty() ? now : workBegan;
                begun.put(begin.task(), begin);
            }
            case Report.Result result ->
                sink.accept(new Reading(
                        seating.work().get(result.task()), result.contender(), result.status(), result.values()));
            case Report.End end -> {
                workBegan = begun.isEmpty() ? now : workBegan;
                residentKib = end.residentKib();
            }
            case Report.Abort abort -> aborts.add(abort.message());
        }
    }

    /**
     * Returns where the ranks ran. Ranks report that only before a job's first answer, so it is empty for later plans.
     * Throws if the job has another rank count or layout than was asked for, or if a host sees other rules files.
     */
    Optional<Placement> placement() {
        Shape shape = launch.shape();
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
        if (shape.ppn() > 0 && !placement.fills(shape)) {
            throw Failure.machine("asked for " + shape + ", but the launcher put " + placement.counts()
                    + " ranks on the hosts. If the site maps its jobs otherwise, name that mapping with --map-by");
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
        return Failure.machine("a launch of " + launch.shape()
                + (outcome.ending() == Cluster.Ending.HUNG ? " made no progress (see --timeout)" : " failed")
                + (lines.isEmpty()
                        ? ""
                        : ":\n" + String.join("\n", lines).indent(2).stripTrailing()));
    }
}
