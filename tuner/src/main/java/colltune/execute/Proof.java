package colltune.execute;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Sizes;
import colltune.algorithms.Steps;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Han;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.model.Status;
import colltune.model.Texts;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.probe.Wire;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Shows that Open MPI loads a set and obeys it, on both sides of each boundary. han must name the algorithm that it runs. In tuned, a reduction must leave the same
 * fingerprint as the forced algorithm. Any other collective must fail exactly where a twin of the file says canary.
 * All shapes that one job can hold share its launches, and all sets share those that give the references.
 */
public final class Proof {

    /** What was shown: at how many points the rules were obeyed, and at how many a non-commutative operation was right. */
    public record Result(int obeyed, int ordered) {
        public List<String> describe() {
            return Stream.of(
                            obeyed == 0
                                    ? ""
                                    : "Open MPI loads the file and obeys it, at " + obeyed
                                            + " points on both sides of its boundaries",
                            ordered == 0
                                    ? ""
                                    : "a non-commutative operation is right at " + Texts.count(ordered, "point"))
                    .filter(text -> !text.isEmpty())
                    .toList();
        }
    }

    /**
     * A set to prove.
     *
     * @param loading the parameters that load the real files
     * @param ordered the reductions to check with a non-commutative operation
     */
    public record Subject(Deployment set, McaSet loading, List<Shape> shapes, Collection<Collective> ordered) {}

    private record Spot(Collective collective, Shape shape, long bytes, Choice choice, boolean underHan) {
        Work trace() {
            return work(new Task.HanTrace(collective, shape.ranks(), bytes, Contender.CONFIGURED));
        }

        Work witness(Datatype type, Contender contender) {
            return work(new Task.Witness(collective, shape.ranks(), bytes, type, true, contender));
        }

        Work work(Task task) {
            return new Work(shape, task, true);
        }

        @Override
        public String toString() {
            return collective + " of " + Sizes.format(bytes) + " on " + shape.ranks() + " ranks";
        }
    }

    private final Testbed testbed;
    private final Grid grid;
    private final StagingArea staging;

    /** Fingerprints of forced choices and of the default, by the rules of the inner collectives that were loaded. */
    private final Map<Deployment, Map<Work, Double>> references = new HashMap<>();

    public Proof(Testbed testbed, Grid grid, StagingArea staging) {
        this.testbed = testbed;
        this.grid = grid;
        this.staging = staging;
    }

    /** Throws if a set is not in effect or gives a wrong result. Returns what was shown of the first. */
    public Result prove(List<Subject> subjects) {
        List<Subject> fitting = subjects.stream()
                .map(each -> new Subject(
                        each.set(),
                        each.loading(),
                        each.shapes().stream().filter(testbed.runner()::fits).toList(),
                        each.ordered()))
                .toList();
        try {
            takeReferences(fitting);
            return fitting.stream().map(this::prove).toList().getFirst();
        } catch (Failure e) {
            // A host that is lost on the way leaves checks unanswered, which says nothing about the rules.
            if (fitting.stream().flatMap(each -> each.shapes().stream()).allMatch(testbed.runner()::fits)) {
                throw e;
            }
            return prove(fitting);
        }
    }

    private void takeReferences(List<Subject> subjects) {
        Map<Deployment, Set<Work>> wanted = new LinkedHashMap<>();
        for (Subject subject : subjects) {
            for (List<Collective> stage : stages(subject)) {
                for (Spot point : reductions(inTuned(points(subject, stage)))) {
                    wanted.computeIfAbsent(inner(subject, stage), _ -> new LinkedHashSet<>())
                            .addAll(List.of(reference(point, point.choice()), reference(point, Choice.DEFAULT)));
                }
            }
        }
        wanted.forEach((inner, work) -> references.put(inner, run(staging.stage(inner), work)));
    }

    private Work reference(Spot point, Choice choice) {
        return point.witness(grid.type(), new Contender.Forced(choice.isDefault() ? today(point) : choice));
    }

    private Choice today(Spot point) {
        return testbed.platform()
                .today(new Series(point.collective(), point.shape())
                        .call(testbed.platform().version(), point.bytes(), grid.type())
                        .underHan(point.underHan()));
    }

    private static List<List<Collective>> stages(Subject subject) {
        return Collective.stages(subject.set().table().steered());
    }

    private static List<Spot> reductions(List<Spot> points) {
        return points.stream()
                .filter(point -> point.collective().has(Collective.Trait.REDUCES))
                .toList();
    }

    /** Those at which tuned runs the call. What han runs itself is made of steps that obey other rules. */
    private static List<Spot> inTuned(List<Spot> points) {
        return points.stream()
                .filter(point -> !point.underHan() || HanChoices.runsInTuned(point.choice()))
                .toList();
    }

    /** Those at which han says what it runs, and it is known what that should be. */
    private List<Spot> traced(List<Spot> points) {
        return points.stream()
                .filter(point ->
                        point.underHan() && testbed.platform().han().choosable().contains(point.collective()))
                .toList();
    }

    /** A set with just the rules of the collectives that those of a stage call. */
    private static Deployment inner(Subject subject, List<Collective> stage) {
        return subject.set()
                .with(subject.set()
                        .table()
                        .only(stage.stream()
                                .flatMap(collective -> collective.inner().stream())
                                .filter(each -> !stage.contains(each))
                                .toList()))
                .forForcing(stage, false, List.of());
    }

    private Result prove(Subject subject) {
        List<Spot> checked = reductions(points(subject, subject.ordered()));
        List<Spot> all = points(subject, subject.set().table().steered());
        List<Spot> traced = traced(all);
        Map<Work, Double> real = run(
                traced.isEmpty() ? subject.loading() : subject.loading().with(Mca.HAN_VERBOSE, "1"),
                Stream.of(
                                reductions(inTuned(all)).stream()
                                        .map(point -> point.witness(grid.type(), Contender.CONFIGURED)),
                                traced.stream().map(Spot::trace),
                                checked.stream()
                                        .map(point -> point.work(new Task.OrderCheck(
                                                point.collective(),
                                                point.shape().ranks(),
                                                point.bytes()))))
                        .flatMap(each -> each)
                        .toList());
        for (Spot point : traced) {
            Choice choice = point.choice().isDefault() ? today(point) : point.choice();
            double expected =
                    HanChoices.component(choice).equals("han") ? HanChoices.number(point.collective(), choice) : -1;
            if (!Objects.equals(real.get(point.trace()), expected)) {
                throw disobeyed(point);
            }
        }
        int obeyed = traced.size() - inTuned(traced).size();
        for (List<Collective> stage : stages(subject)) {
            List<Spot> points = inTuned(points(subject, stage));
            Set<Spot> shown = compareWitnesses(
                    reductions(points), real, references.getOrDefault(inner(subject, stage), Map.of()));
            // A fingerprint that the default shares shows nothing, and only reductions have one.
            Set<Collective> unproven = new TreeSet<>(stage);
            unproven.removeIf(collective -> shown.stream()
                    .anyMatch(point ->
                            point.collective() == collective && !point.choice().isDefault()));
            shown.removeIf(point -> unproven.contains(point.collective()));
            obeyed += shown.size() + checkCanaries(subject.set(), unproven, points);
        }
        return new Result(obeyed, checked.size());
    }

    /** A subject's shapes, and those with one more rank that need no launch of their own. The next count has another block. */
    private List<Shape> shapes(List<Shape> given) {
        Set<Shape> jobs = testbed.jobs().of(given).keySet();
        return given.stream()
                .flatMap(shape -> Stream.of(shape, new Shape(shape.ranks() + 1, shape.ppn())))
                .distinct()
                .filter(shape -> testbed.jobs()
                        .of(Stream.concat(jobs.stream(), Stream.of(shape)).toList())
                        .keySet()
                        .equals(jobs))
                .toList();
    }

    /** The ends of every range. */
    private List<Spot> points(Subject subject, Collection<Collective> collectives) {
        Deployment set = subject.set();
        Grid wider = new Grid(grid.type().bytes(), grid.max() + grid.type().bytes(), grid.type());
        Han owner = testbed.han();
        RuleTable inFile = set.table().forTuned(set.target());
        Set<Spot> points = new LinkedHashSet<>();
        for (Shape shape : shapes(subject.shapes())) {
            for (Collective collective : collectives) {
                Series series = new Series(collective, shape);
                Call call = owner.call(series, 0, grid.type());
                for (Steps.Step<Choice> rule : set.table().bySize(call).steps()) {
                    if (wider.first(rule) <= wider.last(rule)) {
                        // A block that was written for han steers the same count in tuned too.
                        for (long bytes : List.of(
                                wider.first(rule), rule.to() == Steps.END ? wider.first(rule) : wider.last(rule))) {
                            points.add(new Spot(
                                    collective,
                                    shape,
                                    bytes,
                                    call.underHan() ? rule.value() : inFile.lookup(call.withBytes(bytes)),
                                    call.underHan()));
                        }
                    }
                }
            }
        }
        return List.copyOf(points);
    }

    /** Returns the points whose fingerprint is the expected one and, at a rule, is not also the default's. */
    private Set<Spot> compareWitnesses(List<Spot> points, Map<Work, Double> real, Map<Work, Double> reference) {
        Set<Spot> shown = new HashSet<>();
        for (Spot point : points) {
            Work configured = point.witness(grid.type(), Contender.CONFIGURED);
            if (!real.containsKey(configured)
                    || !Objects.equals(real.get(configured), reference.get(reference(point, point.choice())))) {
                throw disobeyed(point);
            }
            if (point.choice().isDefault()
                    || !Objects.equals(real.get(configured), reference.get(reference(point, Choice.DEFAULT)))) {
                shown.add(point);
            }
        }
        return shown;
    }

    /** Returns how many points were checked. */
    private int checkCanaries(Deployment set, Set<Collective> collectives, List<Spot> points) {
        if (set.target().readsJson()) {
            return 0; // A JSON file discards a rule with an unknown algorithm.
        }
        RuleTable twin = set.table()
                .only(collectives)
                .map((_, choice) -> HanChoices.isNumbered(choice) ? Choice.CANARY : choice);
        Map<Work, Spot> work = new LinkedHashMap<>();
        points.stream()
                .filter(point -> collectives.contains(point.collective()))
                .forEach(point -> work.put(
                        point.work(new Task.Canary(
                                point.collective(), point.shape().ranks(), point.bytes(), Contender.CONFIGURED)),
                        point));
        Map<Work, Double> reached = run(staging.stage(set.with(twin)), work.keySet());
        work.forEach((canary, point) -> {
            if (!Objects.equals(reached.get(canary), HanChoices.isNumbered(point.choice()) ? 1.0 : 0.0)) {
                throw disobeyed(point);
            }
        });
        return work.size();
    }

    private Map<Work, Double> run(McaSet loading, Collection<Work> all) {
        Map<Work, Double> values = new HashMap<>();
        testbed.jobs().of(all.stream().map(Work::shape).toList()).forEach((job, shapes) -> {
            List<Work> work =
                    all.stream().filter(each -> shapes.contains(each.shape())).toList();
            List<Reading> readings = new ArrayList<>();
            testbed.runner()
                    .run(
                            job,
                            testbed.base().with(loading),
                            work,
                            Runner.NO_DEADLINE,
                            Runner.NO_DEADLINE,
                            readings::add);
            readings.removeIf(reading -> reading.status() == Status.INTERRUPTED);
            readings.forEach(
                    reading -> values.put(new Work(reading.work().shape(), reading.task(), true), value(reading)));
            if (!values.keySet().containsAll(work)) {
                throw Failure.machine("the hosts that are left cannot run " + job);
            }
        });
        return values;
    }

    private static double value(Reading reading) {
        Shape shape = reading.work().shape();
        if (reading.task() instanceof Task.OrderCheck check && reading.status() == Status.WRONG) {
            throw Failure.check("with the rules loaded, a non-commutative "
                    + new Spot(check.collective(), shape, check.bytes(), Choice.DEFAULT, false)
                    + " gives a wrong result");
        }
        if (!reading.ok()) {
            throw Failure.check("with the rules loaded, a check on " + shape + " ended as " + reading.status() + ": "
                    + Wire.encode(reading.task()));
        }
        return reading.values().isEmpty() ? 0 : reading.value();
    }

    private static Failure disobeyed(Spot point) {
        return Failure.check("the rules are not in effect: " + point + " should run "
                + Catalog.describe(point.collective(), point.choice())
                + ", and does not. 'colltune doctor' shows who owns the call");
    }
}
