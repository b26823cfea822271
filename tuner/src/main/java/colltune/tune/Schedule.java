package colltune.tune;

import colltune.algorithms.Collective;
import colltune.execute.Testbed;
import colltune.model.Failure;
import colltune.model.Phase;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Shares a time budget among the phases of a run. Without a budget every deadline is infinite. */
public final class Schedule {
    /** The least that a pass takes: two launches to measure and three to verify. */
    private static final int LEAST_LAUNCHES = 5;

    /** The least that the tasks of one shape take in a launch, relative to its start-up and in seconds. */
    private static final double WORK = 1.15;

    private static final double SHAPE_SECONDS = 0.3;
    private static final double WRITING_SECONDS = 0.8;

    /** han's steps are tuned only if the budget is this many times the least that the whole run then needs. */
    private static final double STEPS_ROOM = 1.5;

    private final Testbed testbed;
    private final Settings settings;
    private final List<Shape> shapes = new ArrayList<>();
    private final List<Shape> stepShapes = new ArrayList<>();
    private final boolean leavesOutSteps;

    public Schedule(Testbed testbed, Settings settings) {
        this(testbed, settings, 1);
    }

    /** Keeps the rank counts that a share of the budget can both measure and verify, the largest first. */
    public Schedule(Testbed testbed, Settings whole, double share) {
        this.testbed = testbed;
        this.settings = whole.withBudget(share * whole.budget());
        double cheapest = Double.POSITIVE_INFINITY;
        for (int ranks : settings.rankCounts().reversed()) {
            List<Shape> more = new ArrayList<>(shapes);
            settings.shapes().stream().filter(shape -> shape.ranks() == ranks).forEach(more::add);

            double needed = needed(more);
            cheapest = Math.min(cheapest, needed);
            if (needed <= settings.budget()) {
                shapes.clear();
                shapes.addAll(more.stream().sorted().toList());
            }
        }
        if (shapes.isEmpty()) {
            throw Failure.usage("a budget of " + Texts.decimal(whole.budget(), 0)
                    + " s is too short to verify anything, so no rules are written. The fewest ranks need about "
                    + Texts.decimal(Math.ceil(cheapest * 1.2 / share), 0) + " s");
        }
        List<Shape> steps = new InnerSteps(testbed.conditions(settings.grid(), shapes), settings).shapes();
        if (STEPS_ROOM
                        * needed(Stream.concat(shapes.stream(), steps.stream())
                                .distinct()
                                .sorted()
                                .toList())
                <= settings.budget()) {
            steps.stream().filter(shape -> !shapes.contains(shape)).forEach(stepShapes::add);
        }
        leavesOutSteps = stepShapes.isEmpty() && !shapes.containsAll(steps);
    }

    /** One launch goes to the legal calls. */
    private double needed(List<Shape> some) {
        Han han = testbed.han();
        return testbed.executor().now()
                + reserve(some, 1)
                + launchSeconds(some.subList(0, 1))
                + Phase.of(settings.collectives(), some, han).stream()
                        .mapToDouble(phase -> leastForAPass(some.stream()
                                .filter(shape -> phase.has(shape, han))
                                .toList()))
                        .sum();
    }

    /** The shapes that are measured only for han's steps. */
    List<Shape> stepShapes() {
        return stepShapes;
    }

    /** Whether the budget is too short for the shapes of han's steps. */
    boolean leavesOutSteps() {
        return leavesOutSteps;
    }

    List<Shape> shapes() {
        return shapes;
    }

    /** The deadline of a phase that may take this share of the time left for measuring. */
    double deadline(double share) {
        double now = testbed.executor().now();
        return now + share * (settings.budget() - reserve(shapes, 1) - now);
    }

    /** The same for the figures, which come last and may take all that is left. */
    double lastDeadline(double share) {
        double now = testbed.executor().now();
        return now + share * (settings.budget() - WRITING_SECONDS - now);
    }

    double leastForAPass(List<Shape> some) {
        return LEAST_LAUNCHES * launchSeconds(some);
    }

    /** What a verification of these shapes takes at least. */
    double leastToVerify(List<Shape> some) {
        return Thresholds.LEAST_LAUNCHES * launchSeconds(some);
    }

    /** Whether there is time to prove so many sets. */
    boolean affordsProofs(int sets) {
        return testbed.executor().now() + reserve(shapes, sets) < settings.budget();
    }

    private double starts(List<Shape> some) {
        return WORK
                * testbed.jobs().of(some).keySet().stream()
                        .mapToDouble(testbed.executor()::overhead)
                        .sum();
    }

    private double launchSeconds(List<Shape> some) {
        return starts(some) + SHAPE_SECONDS * some.size();
    }

    /** The time that the proof of some sets, a first launch for the figures and the writing take. */
    private double reserve(List<Shape> some, int sets) {
        int canaries = settings.collectives().equals(List.of(Collective.ALLREDUCE)) ? 0 : stages();
        return WRITING_SECONDS
                + Phase.of(settings.collectives(), some, testbed.han()).size() * launchSeconds(some)
                + starts(some) * (stages() + sets * (1 + canaries));
    }

    private int stages() {
        return Collective.stages(settings.collectives()).size();
    }
}
