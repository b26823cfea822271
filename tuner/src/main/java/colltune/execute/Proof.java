package colltune.execute;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Sizes;
import colltune.algorithms.Steps;
import colltune.model.Failure;
import colltune.model.Grid;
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
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Shows that Open MPI loads a set and obeys it, on both sides of each boundary. A reduction must leave the same
 * fingerprint as the forced algorithm. Any other collective must fail exactly where a twin of the file says canary.
 * Smaller rank counts run on the first ranks of the largest launch.
 */
public final class Proof {
    /** The launches that it usually takes for one layout. */
    public static final int USUAL_LAUNCHES = 2;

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

    private record Spot(Collective collective, int ranks, long bytes, Choice choice) {
        Task witness(Datatype type, Contender contender) {
            return new Task.Witness(collective, ranks, bytes, type, true, contender);
        }

        @Override
        public String toString() {
            return collective + " of " + Sizes.format(bytes) + " on " + ranks + " ranks";
        }
    }

    private final Testbed testbed;
    private final Grid grid;
    private final StagingArea staging;

    public Proof(Testbed testbed, Grid grid, StagingArea staging) {
        this.testbed = testbed;
        this.grid = grid;
        this.staging = staging;
    }

    /**
     * Throws if the set is not in effect or gives a wrong result.
     *
     * @param loading the parameters that load the real files
     * @param ordered the reductions to check with a non-commutative operation
     */
    public Result prove(Deployment deployment, McaSet loading, List<Shape> shapes, Collection<Collective> ordered) {
        List<Shape> fitting = shapes.stream().filter(testbed.runner()::fits).toList();
        try {
            return proveOn(deployment, loading, fitting, ordered);
        } catch (Failure e) {
            // A host that is lost on the way leaves checks unanswered, which says nothing about the rules.
            if (fitting.stream().allMatch(testbed.runner()::fits)) {
                throw e;
            }
            return prove(deployment, loading, fitting, ordered);
        }
    }

    private Result proveOn(Deployment deployment, McaSet loading, List<Shape> shapes, Collection<Collective> ordered) {
        int obeyed = 0;
        int inOrder = 0;
        for (List<Shape> layout : shapes.stream()
                .sorted()
                .collect(Collectors.groupingBy(Shape::ppn, TreeMap::new, Collectors.toList()))
                .values()) {
            Shape largest = layout.getLast();
            List<Spot> points =
                    points(deployment, layout, deployment.table().collectives().keySet());
            List<Task> tasks = new ArrayList<>();
            points.stream()
                    .filter(point -> point.collective().has(Collective.Trait.REDUCES))
                    .forEach(point -> tasks.add(point.witness(grid.type(), Contender.CONFIGURED)));
            List<Spot> checked = points(
                    deployment,
                    layout,
                    ordered.stream()
                            .filter(each -> each.has(Collective.Trait.REDUCES))
                            .toList());
            checked.forEach(point -> tasks.add(new Task.OrderCheck(point.collective(), point.ranks(), point.bytes())));
            Map<Task, Double> real = run(largest, loading, tasks);
            for (List<Collective> stage :
                    Collective.stages(deployment.table().collectives().keySet())) {
                List<Spot> staged = points.stream()
                        .filter(point -> stage.contains(point.collective()))
                        .toList();
                Set<Spot> shown = compareWitnesses(deployment, largest, stage, staged, real);
                // A fingerprint that the default shares shows nothing, and only reductions have one.
                Set<Collective> unproven = new TreeSet<>(stage);
                unproven.removeIf(collective -> shown.stream()
                        .anyMatch(point -> point.collective() == collective
                                && !point.choice().isDefault()));
                shown.removeIf(point -> unproven.contains(point.collective()));
                obeyed += shown.size() + checkCanaries(deployment, largest, unproven, staged);
            }
            inOrder += checked.size();
        }
        return new Result(obeyed, inOrder);
    }

    /** The ends of every range of the measured rank counts, and of the next count, which has a block of its own. */
    private List<Spot> points(Deployment deployment, List<Shape> layout, Collection<Collective> collectives) {
        Shape largest = layout.getLast();
        Grid wider = new Grid(grid.type().bytes(), grid.max() + grid.type().bytes(), grid.type());
        Set<Spot> points = new LinkedHashSet<>();
        for (int ranks : layout.stream()
                .flatMapToInt(shape -> IntStream.of(shape.ranks(), shape.ranks() + 1))
                .filter(each -> each <= largest.ranks())
                .distinct()
                .toArray()) {
            for (Collective collective : collectives) {
                boolean han = testbed.han().owns(new Series(collective, new Shape(ranks, largest.ppn())));
                for (Steps.Step<Choice> rule : deployment
                        .table()
                        .bySize(testbed.call(new Series(collective, new Shape(ranks, 0)), 0))
                        .steps()) {
                    Choice expected = han && !deployment.hanRanks().contains(ranks) ? Choice.DEFAULT : rule.value();
                    // What han runs itself obeys the rules of smaller communicators, except for allreduce.
                    if (wider.first(rule) <= wider.last(rule)
                            && !(han && expected.isDefault() && collective.hanCallsItself())) {
                        points.add(new Spot(collective, ranks, wider.first(rule), expected));
                        points.add(new Spot(
                                collective,
                                ranks,
                                rule.to() == Steps.END ? wider.first(rule) : wider.last(rule),
                                expected));
                    }
                }
            }
        }
        return List.copyOf(points);
    }

    /** Returns the points whose fingerprint is the expected one and, at a rule, is not also the default's. */
    private Set<Spot> compareWitnesses(
            Deployment deployment, Shape shape, List<Collective> stage, List<Spot> points, Map<Task, Double> real) {
        List<Spot> reductions = points.stream()
                .filter(point -> point.collective().has(Collective.Trait.REDUCES))
                .toList();
        List<Task> tasks = reductions.stream()
                .flatMap(point -> Stream.of(
                        point.witness(grid.type(), new Contender.Forced(point.choice())),
                        point.witness(grid.type(), Contender.CONFIGURED)))
                .distinct()
                .toList();
        Set<Collective> inner = stage.stream()
                .flatMap(collective -> collective.inner().stream())
                .filter(each -> !stage.contains(each))
                .collect(Collectors.toSet());
        Map<Task, Double> reference =
                run(shape, staging.stage(deployment.with(deployment.table().only(inner))), tasks);
        Set<Spot> shown = new HashSet<>();
        for (Spot point : reductions) {
            Task configured = point.witness(grid.type(), Contender.CONFIGURED);
            if (!real.containsKey(configured)
                    || !Objects.equals(
                            real.get(configured),
                            reference.get(point.witness(grid.type(), new Contender.Forced(point.choice()))))) {
                throw disobeyed(point);
            }
            if (point.choice().isDefault() || !Objects.equals(real.get(configured), reference.get(configured))) {
                shown.add(point);
            }
        }
        return shown;
    }

    /** Returns how many points were checked. */
    private int checkCanaries(Deployment deployment, Shape shape, Set<Collective> collectives, List<Spot> points) {
        if (deployment.target().readsJson()) {
            return 0; // A JSON file discards a rule with an unknown algorithm.
        }
        RuleTable twin =
                deployment.table().only(collectives).map((_, choice) -> choice.isDefault() ? choice : Choice.CANARY);
        Map<Task, Spot> tasks = new LinkedHashMap<>();
        points.stream()
                .filter(point -> collectives.contains(point.collective()))
                .forEach(point -> tasks.put(
                        new Task.Canary(point.collective(), point.ranks(), point.bytes(), Contender.CONFIGURED),
                        point));
        Map<Task, Double> reached = run(shape, staging.stage(deployment.with(twin)), List.copyOf(tasks.keySet()));
        tasks.forEach((task, point) -> {
            if (!Objects.equals(reached.get(task), point.choice().isDefault() ? 0.0 : 1.0)) {
                throw disobeyed(point);
            }
        });
        return tasks.size();
    }

    private Map<Task, Double> run(Shape shape, McaSet loading, List<Task> tasks) {
        Map<Task, Double> values = new HashMap<>();
        for (Reading reading : testbed.runner().run(shape, testbed.base().with(loading), tasks, Runner.NO_DEADLINE)) {
            if (reading.task() instanceof Task.OrderCheck check && reading.status() == Status.WRONG) {
                throw Failure.check("with the rules loaded, a non-commutative "
                        + new Spot(check.collective(), check.ranks(), check.bytes(), Choice.DEFAULT)
                        + " gives a wrong result");
            }
            if (!reading.ok()) {
                throw Failure.check("with the rules loaded, a check on " + shape + " ended as " + reading.status()
                        + ": " + Wire.encode(reading.task()));
            }
            values.put(reading.task(), reading.values().isEmpty() ? 0 : reading.value());
        }
        if (!values.keySet().containsAll(tasks)) {
            throw Failure.machine("the hosts that are left cannot run " + shape);
        }
        return values;
    }

    private static Failure disobeyed(Spot point) {
        return Failure.check("the rules are not in effect: " + point + " should run "
                + Catalog.describe(point.collective(), point.choice())
                + ", and does not. 'colltune doctor' shows who owns the call");
    }
}
