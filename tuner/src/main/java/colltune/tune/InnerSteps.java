package colltune.tune;

import colltune.algorithms.Owner;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Steps;
import colltune.model.Conditions;
import colltune.model.Demand;
import colltune.model.Grid;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The communicators that han makes: the ranks of a host, and one leader from each. They obey tuned's rules for their
 * own size, as plain communicators do. So in a run that han has a part in, such a size is measured in both forms.
 */
record InnerSteps(Conditions conditions, Settings settings) {
    private Stream<Shape> underHan() {
        return conditions.shapes().stream().filter(shape -> conditions.han().serves(shape));
    }

    int hosts() {
        return underHan().findAny().isPresent()
                ? settings.layouts().allocation().hosts()
                : 0;
    }

    int perHost() {
        return underHan().mapToInt(conditions.perHost()).max().orElse(0);
    }

    /** A user's own mapping leaves no way to ask for those forms. */
    private boolean canPlace() {
        return underHan().anyMatch(shape -> shape.ppn() > 0);
    }

    /** The sizes of the steps that can call one of the run's collectives. */
    SortedSet<Integer> counts() {
        SortedSet<Integer> counts = new TreeSet<>();
        for (Collective collective : canPlace() ? settings.collectives() : List.<Collective>of()) {
            for (Series series : conditions.series(collective, true)) {
                counts.add(conditions.hosts(series.shape()));
                if (collective.hanCallsItself()) {
                    counts.add(conditions.perHost().applyAsInt(series.shape()));
                }
            }
        }
        return counts;
    }

    /** The run's sizes. What profiles ask of a call under han, they ask of its steps too. */
    Grid grid() {
        Grid grid = settings.grid();
        Demand demand = grid.demand();
        for (Collective collective : canPlace() ? settings.collectives() : List.<Collective>of()) {
            for (Series series : conditions.series(collective, true)) {
                demand = demand.alsoAt(series, conditions.hosts(series.shape()));
                if (collective.hanCallsItself()) {
                    demand = demand.alsoAt(series, conditions.perHost().applyAsInt(series.shape()));
                }
            }
        }
        return new Grid(grid.min(), grid.max(), grid.type(), demand);
    }

    /** The user's layouts of a rank count, and the forms that those lack. */
    List<Shape> layouts(int ranks) {
        List<Shape> layouts = new ArrayList<>(settings.layouts().of(ranks));
        if (canPlace() && ranks <= hosts() && layouts.stream().noneMatch(shape -> shape.ppn() == 1)) {
            layouts.add(new Shape(ranks, 1));
        }
        if (canPlace() && ranks <= perHost() && layouts.stream().noneMatch(shape -> shape.ppn() >= ranks)) {
            layouts.add(new Shape(ranks, perHost()));
        }
        return layouts.stream().sorted().toList();
    }

    /** The layouts of the steps' sizes that tuned gets. */
    List<Shape> shapes() {
        return counts().stream()
                .flatMap(ranks -> layouts(ranks).stream())
                .filter(shape -> !conditions.han().serves(shape))
                .toList();
    }

    /** The smallest jobs whose steps have these sizes, where no measured job's do. */
    List<Shape> witnesses(Collection<Integer> counts) {
        Set<Shape> witnesses = new TreeSet<>();
        for (int ranks : canPlace() ? counts : List.<Integer>of()) {
            if (ranks <= perHost() && underHan().noneMatch(shape -> shape.ppn() == ranks)) {
                witnesses.add(new Shape(2 * ranks, ranks));
            }
            if (ranks <= hosts()
                    && underHan()
                            .noneMatch(shape -> conditions.hosts(shape) == ranks
                                    && conditions.han().even().test(shape))) {
                witnesses.add(new Shape(2 * ranks, 2));
            }
        }
        return List.copyOf(witnesses);
    }

    /** The rules for steps, at the sizes where no rule of a table leads to such a step. */
    RuleTable unused(RuleTable forSteps, RuleTable table) {
        Map<Collective, Steps<Steps<Choice>>> unused = new EnumMap<>(Collective.class);
        forSteps.collectives().forEach((collective, blocks) -> {
            Steps<Boolean> simple = table.blocks(collective, Owner.HAN).steps().stream()
                    .map(block -> block.value().map(HanChoices.SIMPLE::equals))
                    .reduce(Steps.of(false), (one, other) -> one.zip(other, Boolean::logicalOr));
            unused.put(
                    collective,
                    blocks.map(block -> block.zip(simple, (choice, used) -> used ? Choice.DEFAULT : choice)));
        });
        return new RuleTable(unused);
    }

    /** The blocks that han's rules must take as they are, given the rules for tuned so far. */
    SharedBlocks shared(RuleTable table) {
        Platform platform = conditions.platform();
        return new SharedBlocks(
                platform.site()
                        .table(platform.version(), settings.collectives())
                        .overlay(table.layer(Owner.TUNED)),
                hosts(),
                perHost(),
                call -> settings.layouts().of(call.ranks()).stream()
                        .anyMatch(shape -> !conditions.han().owns(new Series(call.collective(), shape))));
    }
}
