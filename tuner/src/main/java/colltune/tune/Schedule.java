package colltune.tune;

import colltune.algorithms.Collective;
import colltune.execute.Proof;
import colltune.execute.Testbed;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.model.Texts;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Shares a time budget among the phases of a run. Without a budget every deadline is infinite. */
public final class Schedule {
    /** Launches of a shape in one stage: three to measure and three to verify. */
    private static final int LEAST_LAUNCHES = 6;
    /** The least that a launch's tasks take, relative to its start-up. */
    private static final double WORK = 1.25;

    private static final double WRITING_SECONDS = 0.8;

    private final Testbed testbed;
    private final Settings settings;
    private final List<Shape> shapes = new ArrayList<>();

    /** Keeps the rank counts that the budget can both measure and verify, the largest first. */
    public Schedule(Testbed testbed, Settings settings) {
        this.testbed = testbed;
        this.settings = settings;
        double cheapest = Double.POSITIVE_INFINITY;
        for (int ranks : settings.rankCounts().reversed()) {
            List<Shape> more = new ArrayList<>(shapes);
            settings.shapes().stream().filter(shape -> shape.ranks() == ranks).forEach(more::add);
            double needed =
                    testbed.runner().now() + reserve(more) + WORK * LEAST_LAUNCHES * stages() * launchSeconds(more);
            cheapest = Math.min(cheapest, needed);
            if (needed <= settings.budget()) {
                shapes.clear();
                shapes.addAll(more.stream().sorted().toList());
            }
        }
        if (shapes.isEmpty()) {
            throw Failure.usage("a budget of " + Texts.decimal(settings.budget(), 0)
                    + " s is too short to verify anything, so no rules are written. The fewest ranks need about "
                    + Texts.decimal(Math.ceil(cheapest * 1.2), 0) + " s");
        }
    }

    List<Shape> shapes() {
        return shapes;
    }

    /** The deadline of a phase that may take this share of the time left for measuring. */
    double deadline(double share) {
        double now = testbed.runner().now();
        return now + share * (settings.budget() - reserve(shapes) - now);
    }

    /** The same for the figures, which come last and may take all that is left. */
    double lastDeadline(double share) {
        double now = testbed.runner().now();
        return now + share * (settings.budget() - WRITING_SECONDS - now);
    }

    /** Whether there is time to verify and prove one more set on these shapes. */
    boolean affords(List<Shape> others) {
        return testbed.runner().now() + 3 * WORK * launchSeconds(others) + reserve(others) < deadline(1);
    }

    /** Verifying under han takes two launches for a pair. */
    private double launchSeconds(List<Shape> some) {
        return some.stream()
                .mapToDouble(shape ->
                        testbed.runner().overhead(shape) * (testbed.han().serves(shape) ? 1.5 : 1))
                .sum();
    }

    /** The time that the proof of one set, a first launch for the figures and the writing take. */
    double reserve(List<Shape> some) {
        int launches =
                settings.collectives().equals(List.of(Collective.ALLREDUCE)) ? Proof.USUAL_LAUNCHES : 1 + 2 * stages();
        return WRITING_SECONDS
                + WORK
                        * stages()
                        * some.stream().mapToDouble(testbed.runner()::overhead).sum()
                + 1.6
                        * launches
                        * some.stream()
                                .collect(Collectors.toMap(Shape::ppn, testbed.runner()::overhead, Math::max))
                                .values()
                                .stream()
                                .mapToDouble(Double::doubleValue)
                                .sum();
    }

    private int stages() {
        return Collective.stages(settings.collectives()).size();
    }
}
