package colltune.campaign;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.execute.Reading;
import colltune.execute.Runner;
import colltune.execute.Testbed;
import colltune.fit.Measurements;
import colltune.fit.Policy;
import colltune.model.Grid;
import colltune.model.Measurement;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.rules.McaSet;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Measures series in rounds of one launch for each shape, until they are settled or the time is up. */
public final class Campaign {
    /** The launches that a shape usually takes. */
    public static final int USUAL_LAUNCHES = 5;

    private static final int OPT_IN_LAUNCHES = 4;
    private static final int ESTIMATE_LAUNCHES = 2;

    private final Testbed testbed;
    private final Grid grid;
    private final Measurements data;
    private final Consumer<Measurement> log;
    private final List<Race.Tier> tiers = new ArrayList<>();

    /** Adds to the data, and passes each measurement to the log as it arrives. */
    public Campaign(Testbed testbed, Grid grid, Set<Assumption> assumed, Measurements data, Consumer<Measurement> log) {
        this.testbed = testbed;
        this.grid = grid;
        this.data = data;
        this.log = log;
        // The top-level set; commutative/; and the rules of which the summary only says what they would add.
        tiers.add(new Race.Tier(new Policy(testbed.platform(), data, assumed), Race.MAX_LAUNCHES));
        for (Assumption extra : Assumption.values()) {
            Set<Assumption> wider = EnumSet.of(extra);
            wider.addAll(assumed);
            if (!wider.equals(assumed)) {
                tiers.add(new Race.Tier(
                        new Policy(testbed.platform(), data, wider),
                        extra == Assumption.COMMUTATIVE ? OPT_IN_LAUNCHES : ESTIMATE_LAUNCHES));
            }
        }
    }

    /**
     * Measures one stage, and returns whether the time was enough.
     *
     * @param inner loads the rules of the collectives that these call
     */
    public boolean run(
            List<Collective> collectives, List<Shape> shapes, McaSet inner, double deadline, Progress progress) {
        Runner runner = testbed.runner();
        List<Shape> open = new ArrayList<>(shapes);
        boolean enough = true;
        for (int round = 0; round < Race.MAX_LAUNCHES && !open.isEmpty(); round++) {
            List<Shape> turn = List.copyOf(open);
            for (int i = 0; i < turn.size(); i++) {
                Shape shape = turn.get(i);
                List<Task.Timing> timings = timings(collectives, shape);
                // Short of time, each launch leaves the large sizes out rather than taking the others' share.
                double ahead = Math.max(0, Race.MIN_LAUNCHES - 1 - round) * weight(open)
                        + weight(turn.subList(i, turn.size()));
                double finish = runner.now() + (deadline - runner.now()) * weight(List.of(shape)) / ahead;
                if (timings.isEmpty()) {
                    open.remove(shape);
                } else {
                    double done = round + 1 - weight(turn.subList(i, turn.size())) / weight(turn);
                    progress.step(
                            "measuring " + shape + ", launch " + (round + 1),
                            done / Math.max(USUAL_LAUNCHES, round + 1.5));
                    int launch = data.nextLaunch();
                    runner.run(
                            shape,
                            testbed.base().with(inner),
                            timings,
                            finish,
                            deadline,
                            reading -> record(shape, launch, reading, progress));
                    enough &= runner.now() + runner.overhead(shape) / 2 < finish && data.nextLaunch() > launch;
                }
            }
        }
        return enough || Double.isInfinite(deadline);
    }

    private double weight(List<Shape> shapes) {
        return shapes.stream()
                .mapToDouble(shape -> 0.01 + testbed.runner().overhead(shape))
                .sum();
    }

    private List<Task.Timing> timings(List<Collective> collectives, Shape shape) {
        return collectives.stream()
                .map(collective -> new Series(collective, shape))
                .flatMap(series -> new Race(series, testbed, grid, tiers).next(data.curves(series)).stream())
                .sorted(Comparator.comparingLong(Task.Timing::bytes))
                .toList();
    }

    private void record(Shape shape, int launch, Reading reading, Progress progress) {
        Task.Timing timing = (Task.Timing) reading.task();
        Choice choice = ((Contender.Forced) reading.contender()).choice();
        Series series = new Series(timing.collective(), shape);
        Measurement measurement = new Measurement(
                series, timing.bytes(), choice, launch, reading.status(), reading.ok() ? reading.value() : Double.NaN);
        if (!reading.ok() && !data.banned(timing.collective(), choice)) {
            progress.note("leaving out " + measurement.fault());
        }
        log.accept(measurement);
        data.add(measurement, grid.type());
    }
}
