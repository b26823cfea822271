package colltune.tune;

import static java.util.stream.Collectors.toCollection;

import colltune.algorithms.Choice;
import colltune.decide.Experiment;
import colltune.execute.Executor;
import colltune.execute.Testbed;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Progress;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.rules.RuleTable;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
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
        return testbed.runner().now();
    }

    /** Whether no step ran short of time. */
    boolean hadEnoughTime() {
        return enough;
    }

    Conditions conditions() {
        return testbed.conditions(settings.grid(), List.copyOf(shapes)).withRealSizeUpTo(realSizeUpTo);
    }

    List<Shape> layouts(int ranks) {
        return settings.layouts().of(ranks);
    }

    /** A block serves all layouts of its rank count, so a count that has lost a layout with a host gets no rules. */
    NavigableSet<Integer> wholeCounts() {
        return shapes.stream()
                .map(Shape::ranks)
                .filter(ranks -> layouts(ranks).stream().allMatch(testbed.runner()::fits))
                .collect(toCollection(TreeSet::new));
    }

    void measureAlso(Set<Integer> counts) {
        counts.forEach(ranks -> shapes.addAll(layouts(ranks)));
    }

    boolean affordsAnotherPass(Set<Integer> counts, double deadline) {
        return enough
                && now()
                                + schedule.leastForAPass(counts.stream()
                                        .flatMap(ranks -> layouts(ranks).stream())
                                        .toList())
                        < deadline;
    }

    double leastToVerify(List<Shape> some) {
        return schedule.leastToVerify(some);
    }

    void ranShort() {
        enough = false;
    }

    void run(Experiment experiment, double deadline, Progress progress, String activity) {
        enough &= new Executor(testbed, journal).run(experiment, deadline, progress, activity);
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
