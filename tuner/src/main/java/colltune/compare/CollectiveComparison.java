package colltune.compare;

import colltune.algorithms.Collective;
import colltune.decide.SetupComparison;
import colltune.decide.Timing;
import colltune.diagnose.Explainer;
import colltune.diagnose.Explanation;
import colltune.execute.Executor;
import colltune.execute.Placement;
import colltune.execute.Proof;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.launch.Installation;
import colltune.model.Candidate;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Shape;
import colltune.platform.Machine;
import colltune.rules.McaSet;
import colltune.stats.Thresholds;
import colltune.store.Comparison;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Compares two setups by timing collectives, for {@code colltune compare A B} with no command. The result says at which
 * message sizes B is faster or slower, and which algorithm each side runs there. It goes into the command's report, and
 * changes no rules.
 *
 * <p>The setups cannot share a launch, so their launches take turns in the order A B B A, which cancels a steady drift.
 * The turns go on until every message size has a verdict, each side has had 12 turns, or the deadline stops them.
 */
public final class CollectiveComparison {
    /**
     * One side of the comparison: a setup, and the machine whose installation was read under the setup's parameters.
     */
    public record Side(Setup setup, Machine machine) {}

    /** A side whose first launch has worked, with its name in the journal and the testbed that times it. */
    private record Ready(Side side, Candidate candidate, Testbed testbed) {}

    private final Grid grid;
    private final List<Shape> shapes;
    private final double deadline;
    private final Journal journal = new Journal();
    private final Ready a;
    private final Ready b;
    private final SetupComparison comparison;

    /** Starts each side once, which also warms it up. The {@code deadline} is in seconds since the command began. */
    public CollectiveComparison(
            Side first, Side second, List<Collective> collectives, List<Shape> shapes, Grid grid, double deadline) {
        this.grid = grid;
        this.shapes = shapes;
        this.deadline = deadline;
        first.machine().checkMemory(collectives, shapes, grid.max());
        a = start(first, SetupComparison.A);
        b = start(second, SetupComparison.B);
        comparison = new SetupComparison(
                a.testbed().conditions(grid, collectives, shapes),
                journal,
                first.setup().parameters(),
                second.setup().parameters());
    }

    private Ready start(Side side, Candidate candidate) {
        Executor executor = new Executor(side.machine().cluster(), grid.type(), 1);
        executor.use(journal);
        Shape largest = shapes.getLast();
        try {
            var _ = executor.survey(largest, side.setup().parameters(), List.of(), deadline, _ -> {});
        } catch (Failure e) {
            throw e.exitCode() == Failure.MACHINE
                    ? Failure.machine("under " + side.setup().name() + ", " + e.getMessage())
                    : e;
        } finally {
            // The sides share their hosts, so no job may outlast its turn.
            executor.endLaunch();
        }
        Placement placement =
                executor.placement(largest).orElseThrow(() -> Failure.machine("not every rank reported back"));
        Testbed testbed = new Testbed(executor, side.machine().installation().platform(), McaSet.EMPTY, placement);
        if (side.setup().isGuarded()) {
            // A job in which the guard fails to load runs the top-level rules, so the wrong set would be timed.
            try {
                for (Shape job : testbed.jobs().of(shapes).keySet()) {
                    new Proof(testbed.with(side.setup().parameters()), grid).requireLoaded(job);
                }
            } finally {
                executor.endLaunch();
            }
        }
        return new Ready(side, candidate, testbed);
    }

    public Comparison run(Progress progress) throws IOException {
        boolean enough = true;
        for (int round = 0; round < Thresholds.MOST_ATTEMPTS; round++) {
            List<Timing> open = comparison.open();
            if (open.isEmpty()) {
                break;
            }
            // The turns that a verdict still needs. If time is short, they get equal shares of it.
            int ahead = 2 * Math.max(1, Thresholds.LEAST_LAUNCHES - round);
            for (Ready side : round % 2 == 0 ? List.of(a, b) : List.of(b, a)) {
                String activity = "round " + (round + 1) + ": timing "
                        + side.side().setup().name() + " on";
                enough &= new Rounds(side.testbed(), progress, activity)
                        .run(comparison.turn(side.candidate(), open, ahead--), deadline);
            }
        }
        return describe(enough || comparison.open().isEmpty());
    }

    private Comparison describe(boolean complete) throws IOException {
        SetupComparison.Result result = comparison.result();
        List<String> failures = Stream.of(a, b)
                .flatMap(side -> comparison.broken(side.candidate()).stream()
                        .map(point ->
                                "under " + side.side().setup().name() + ", " + point + " hung, crashed or was wrong"))
                .toList();
        if (result.findings().isEmpty()) {
            throw failures.isEmpty()
                    ? Failure.usage("the budget is too short: a verdict needs " + Thresholds.LEAST_LAUNCHES
                            + " launches of each side")
                    : Failure.check(failures.getFirst());
        }
        return new Differences(comparison, (side, point) -> runs(side.equals(SetupComparison.A) ? a : b, point))
                .describe(
                        a.side()
                                .setup()
                                .describe(a.side().machine().installation().toString()),
                        b.side()
                                .setup()
                                .describe(b.side().machine().installation().toString()),
                        complete,
                        failures);
    }

    /** The component and algorithm that a side runs for a call, by colltune's model of Open MPI. */
    private Comparison.Runs runs(Ready side, Point point) throws IOException {
        Installation installation = side.side().machine().installation();
        Explanation explanation = new Explainer(
                        installation,
                        point.series().call(installation.version(), point.bytes(), grid.type()),
                        side.testbed().layout(point.series().shape()).perHost())
                .explain();
        return new Comparison.Runs(explanation.component(), explanation.effectiveAlgorithm());
    }
}
