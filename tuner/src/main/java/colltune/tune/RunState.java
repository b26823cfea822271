package colltune.tune;

import static java.util.stream.Collectors.toCollection;

import colltune.algorithms.Choice;
import colltune.decide.Experiment;
import colltune.execute.Rounds;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Phase;
import colltune.model.Progress;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.SortedSet;
import java.util.TreeSet;

/** What the steps of a run share: the cluster, the journal, and the shapes that are measured so far. */
final class RunState {
    private final Testbed testbed;
    private final Settings settings;
    private final Schedule schedule;
    private final StagingArea staging;
    private final Journal journal;
    private final long seed;
    private final NavigableSet<Shape> shapes;
    private final InnerSteps steps;
    private final Grid grid;
    private final SortedSet<Integer> passedAtRealSize = new TreeSet<>();
    private int realSizeUpTo;
    private boolean enough = true;

    RunState(Testbed testbed, Settings settings, Schedule schedule, StagingArea staging, Journal journal, long seed) {
        this.testbed = testbed;
        this.settings = settings;
        this.schedule = schedule;
        this.staging = staging;
        this.journal = journal;
        this.seed = seed;
        shapes = new TreeSet<>(schedule.shapes());
        steps = new InnerSteps(testbed.conditions(settings.grid(), schedule.shapes()), settings);
        shapes.addAll(schedule.stepShapes());
        grid = steps.grid();
    }

    Testbed testbed() {
        return testbed;
    }

    Settings settings() {
        return settings;
    }

    StagingArea staging() {
        return staging;
    }

    Journal journal() {
        return journal;
    }

    long seed() {
        return seed;
    }

    double now() {
        return testbed.executor().now();
    }

    /** Whether no step ran short of time. */
    boolean hadEnoughTime() {
        return enough;
    }

    Conditions conditions() {
        return testbed.conditions(grid, List.copyOf(shapes)).withRealSizeUpTo(realSizeUpTo);
    }

    InnerSteps steps() {
        return steps;
    }

    /** The shapes of a rank count that a phase has a series in. */
    List<Shape> layouts(Phase phase, int ranks) {
        return steps.layouts(ranks).stream()
                .filter(shape -> phase.has(shape, steps.conditions().han()))
                .toList();
    }

    List<Shape> layouts(Phase phase, Collection<Integer> counts) {
        return counts.stream()
                .flatMap(ranks -> layouts(phase, ranks).stream())
                .sorted()
                .toList();
    }

    /** A block serves all layouts of its rank count, so a count that has lost a layout with a host gets no rules. */
    NavigableSet<Integer> wholeCounts(Phase phase) {
        return shapes.stream()
                .filter(shape -> phase.has(shape, steps.conditions().han()))
                .map(Shape::ranks)
                .filter(ranks -> layouts(phase, ranks).stream().allMatch(testbed.executor()::fits))
                .collect(toCollection(TreeSet::new));
    }

    void measureAlso(List<Shape> more) {
        shapes.addAll(more);
    }

    boolean affordsAnotherPass(List<Shape> some, double deadline) {
        return now() + schedule.leastForAPass(some) < deadline;
    }

    double leastToVerify(List<Shape> some) {
        return schedule.leastToVerify(some);
    }

    /** The parameters that load a set. Its transport is in the base of every launch already. */
    McaSet loading(Deployment set) {
        return staging.stage(set.with(McaSet.EMPTY));
    }

    /** The rules that a set would add, without those that harm a collective which they do not name. */
    RuleTable harmless(Deployment set, RuleTable added, List<Shape> served, double deadline, Progress progress) {
        if (added.isEmpty()) {
            return added;
        }
        RuleTable whole = set.table().yieldingTo(added, set.target());
        IndirectEffects effects = new IndirectEffects(
                conditions(),
                testbed.base(),
                loading(set.with(whole)),
                whole,
                added,
                served.stream().filter(testbed.executor()::fits).distinct().toList(),
                seed);
        run(effects, deadline, progress, "verifying the callers on");
        effects.faults(journal).forEach(this::bar);
        return effects.kept(journal);
    }

    void ranShort() {
        enough = false;
    }

    void run(Experiment experiment, double deadline, Progress progress, String activity) {
        enough &= tryToRun(experiment, deadline, progress, activity);
    }

    /** For an experiment that can go on later. Returns whether it has ended. */
    boolean tryToRun(Experiment experiment, double deadline, Progress progress, String activity) {
        boolean whole = new Rounds(testbed, journal).run(experiment, deadline, progress, activity);
        journal.requireRightDefault();
        return whole;
    }

    void passedAtRealSize(int ranks) {
        passedAtRealSize.add(ranks);
    }

    SortedSet<Integer> passedAtRealSize() {
        return passedAtRealSize;
    }

    void failedAtRealSize(int ranks) {
        realSizeUpTo = Math.max(realSizeUpTo, ranks);
    }

    /** A fault enters the journal, so that a later fit of the measurements bars the algorithm too. */
    void bar(Observation fault) {
        if (!journal.bars(fault.collective(), fault.candidate().forced())) {
            journal.add(fault, settings.grid().type());
        }
    }

    RuleTable withoutBarred(RuleTable table) {
        return table.map((collective, choice) -> journal.bars(collective, choice) ? Choice.DEFAULT : choice);
    }
}
