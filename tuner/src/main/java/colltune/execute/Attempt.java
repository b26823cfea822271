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

/** One plan for a live job, and what its ranks have reported. */
final class Attempt {
    private static final int LOG_LINES = 14;

    /**
     * Where the work was when the job ended.
     *
     * @param step below 0 in the timed rounds, where no single contender is named
     * @param inCompany whether other teams were at work too, so that the fault may be any one's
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

    /** Where the ranks ran, if all have said, as they do before a job's first answer. Throws if that is not the job that was asked for. */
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
