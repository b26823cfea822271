package colltune.execute;

import colltune.algorithms.Mca;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.probe.Contender;
import colltune.probe.Host;
import colltune.probe.Report;
import colltune.probe.Task;
import colltune.rules.McaSet;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One launch, and what its ranks have reported. */
final class Attempt {
    private static final int LOG_LINES = 14;

    private final Shape shape;
    private final McaSet mca;
    private final List<Task> tasks;
    private final Consumer<Reading> sink;
    private final List<Report.Rank> ranks = new ArrayList<>();
    private final Set<String> aborts = new LinkedHashSet<>();
    private Report.@Nullable Begin begun;
    private double workBegan;
    private double workSeconds;
    private long residentKib;

    Attempt(Shape shape, McaSet mca, List<Task> tasks, Consumer<Reading> sink) {
        this.shape = shape;
        this.mca = mca;
        this.tasks = tasks;
        this.sink = sink;
    }

    Shape shape() {
        return shape;
    }

    McaSet mca() {
        return mca;
    }

    List<Task> tasks() {
        return tasks;
    }

    /** The rules files that every rank must see alike. */
    List<String> files() {
        return Stream.of(Mca.RULES_FILE, Mca.HAN_RULES_FILE)
                .map(mca::get)
                .filter(file -> !file.isEmpty())
                .toList();
    }

    /** The last step that was announced. */
    Optional<Report.Begin> begun() {
        return Optional.ofNullable(begun);
    }

    double workSeconds() {
        return workSeconds;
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
                workBegan = begun == null ? now : workBegan;
                begun = begin;
            }
            case Report.Result result -> {
                Task task = tasks.get(result.task());
                sink.accept(new Reading(
                        task,
                        result.contender(),
                        contender(task, result.contender()),
                        result.status(),
                        result.values()));
            }
            case Report.End end -> {
                workSeconds = begun == null ? 0 : now - workBegan;
                residentKib = end.residentKib();
            }
            case Report.Abort abort -> aborts.add(abort.message());
        }
    }

    /** Where the ranks ran, if all have said. Throws if that is not the job that was asked for. */
    Optional<Placement> placement() {
        if (ranks.stream().anyMatch(rank -> rank.worldSize() != shape.ranks())) {
            throw Failure.machine("asked for " + shape.ranks() + " ranks, but MPI_COMM_WORLD has "
                    + ranks.getFirst().worldSize()
                    + ". The launcher does not fit this Open MPI; srun needs a working --mpi=pmix");
        }
        long checksum = Host.checksum(files());
        List<String> blind = ranks.stream()
                .filter(rank -> rank.checksum() != checksum)
                .map(Report.Rank::host)
                .distinct()
                .sorted()
                .toList();
        if (!blind.isEmpty()) {
            throw Failure.machine(String.join(", ", blind) + " cannot see the same " + String.join(" and ", files())
                    + " as this host. Ranks that read different rules hang, so use a folder on a shared file system");
        }
        if (ranks.size() != shape.ranks()) {
            return Optional.empty();
        }
        Placement placement = new Placement(ranks);
        if (shape.ppn() > 0
                && (placement.mostOnOneHost() > shape.ppn()
                        || placement.hosts().size() != Math.ceilDiv(shape.ranks(), shape.ppn()))) {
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
