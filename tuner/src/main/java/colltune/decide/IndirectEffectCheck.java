package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A series that new rules can harm although they do not name it: it calls the collectives that they steer, or han
 * does so on its behalf, or a process-wide parameter has changed what its default does.
 *
 * @param causes the collectives and rank counts whose rules it obeys
 */
record IndirectEffectCheck(Series series, List<Point> points, Map<Collective, Set<Integer>> causes) {
    /** han cuts a message into pieces of this size before it calls tuned. */
    private static final long HAN_PIECE = 64 << 10;

    /** Its points lie about this factor apart. */
    private static final int SPACING = 4;

    static List<IndirectEffectCheck> of(Conditions conditions, Shape shape, RuleTable added, Random random) {
        List<IndirectEffectCheck> checks = new ArrayList<>();
        Grid grid = conditions.grid();
        for (Collective collective : Collective.values()) {
            Series series = new Series(collective, shape);
            Map<Collective, Set<Integer>> causes = causes(conditions, series, added);
            if (!causes.isEmpty()) {
                long blocks = collective.largestBuffer(shape.ranks(), 1);
                Steps.Step<Choice> span =
                        new Steps.Step<>(0, Math.max(grid.min(), grid.max() / blocks) + 1, Choice.DEFAULT);
                checks.add(new IndirectEffectCheck(
                        series,
                        grid.sample(collective, span, 2, random).stream()
                                .flatMap(size -> Stream.of(Style.PLAIN, Style.USED_HEAP)
                                        .filter(style -> style == Style.PLAIN
                                                || conditions
                                                        .styles(series, size)
                                                        .contains(style))
                                        .map(style -> Point.of(series, style, size)))
                                .toList(),
                        causes));
            }
        }
        return checks;
    }

    private static Map<Collective, Set<Integer>> causes(Conditions conditions, Series series, RuleTable added) {
        Collective collective = series.collective();
        Shape shape = series.shape();
        Map<Collective, Set<Integer>> causes = new EnumMap<>(Collective.class);
        for (Collective steered : added.collectives().keySet()) {
            Set<Integer> counts = new TreeSet<>();
            boolean called = collective.inner().contains(steered);
            if (called) {
                counts.add(shape.ranks());
            }
            if (conditions.han().owns(series) && (called || (steered == collective && collective.hanCallsItself()))) {
                IntStream.rangeClosed(2, conditions.perHost().applyAsInt(shape)).forEach(counts::add);
            }
            counts.removeIf(ranks -> added.block(steered, ranks).equals(RuleTable.FENCE));
            if (!counts.isEmpty()
                    || (steered == collective
                            && added.choices(steered)
                                    .anyMatch(choice -> movesDefault(conditions, collective, choice)))) {
                causes.put(steered, counts);
            }
        }
        return causes;
    }

    private static boolean movesDefault(Conditions conditions, Collective collective, Choice choice) {
        return Catalog.parameters(collective, choice).stream()
                .anyMatch(parameter -> parameter.processWide()
                        && parameter.of(choice) != conditions.platform().stock(collective, parameter));
    }

    /** A table without the rules that can act on one of the points. */
    RuleTable withoutCauses(Conditions conditions, RuleTable table, Point point) {
        RuleTable kept = table;
        long from = (conditions.han().owns(series) ? Math.min(HAN_PIECE, point.bytes()) : point.bytes()) / SPACING;
        // The inner call carries one block or all of them.
        long to = SPACING * series.collective().largestBuffer(series.shape().ranks(), point.bytes()) + 1;
        for (Map.Entry<Collective, Set<Integer>> cause : causes.entrySet()) {
            for (int ranks : cause.getValue()) {
                Call call = conditions.call(
                        new Series(
                                cause.getKey(), new Shape(ranks, series.shape().ppn())),
                        0);
                kept = kept.withBySize(
                        call,
                        cause.getKey().looksUpSize(call.version())
                                ? kept.bySize(call).with(from, to, Choice.DEFAULT)
                                : RuleTable.FENCE);
            }
        }
        return kept.map((collective, choice) ->
                collective == series.collective() && movesDefault(conditions, collective, choice)
                        ? Choice.DEFAULT
                        : choice);
    }

    /** The choices of those rules. */
    Map<Collective, List<Choice>> suspects(Conditions conditions, RuleTable table, Point point) {
        RuleTable acting = table.except(withoutCauses(conditions, table, point));
        Map<Collective, List<Choice>> suspects = new EnumMap<>(Collective.class);
        acting.collectives()
                .keySet()
                .forEach(collective -> suspects.put(
                        collective, acting.choices(collective).distinct().toList()));
        return suspects;
    }
}
