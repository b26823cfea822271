package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Fallback;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Steps;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A series that new rules can harm although they do not name it: it calls the collectives that they steer, or han
 * does so on its behalf, or a process-wide parameter has changed what its default does.
 *
 * @param causes the calls that it makes for which there are new rules
 */
record IndirectEffectCheck(Series series, List<Point> points, Set<Call> causes) {
    /** han cuts a message into pieces of this size before it calls tuned. */
    private static final long HAN_PIECE = 64 << 10;

    /** Its points lie at most about this factor apart. */
    private static final int SPACING = 4;

    static List<IndirectEffectCheck> of(
            Conditions conditions, Shape shape, RuleTable whole, RuleTable added, Random random) {
        List<IndirectEffectCheck> checks = new ArrayList<>();
        Grid grid = conditions.grid();
        for (Collective collective : Collective.values()) {
            Series series = new Series(collective, shape);
            Set<Call> causes = causes(conditions, series, whole, added);
            boolean moved = added.choices(collective).anyMatch(choice -> movesDefault(conditions, series, choice));
            if (!causes.isEmpty() || moved) {
                long blocks = collective.largestBuffer(shape.ranks(), 1);
                Steps.Step<Choice> span =
                        new Steps.Step<>(0, Math.max(grid.min(), grid.max() / blocks) + 1, Choice.DEFAULT);
                checks.add(new IndirectEffectCheck(
                        series,
                        grid.sample(collective, span, moved ? 0.5 : 2, random).stream()
                                .filter(size -> moved || canCall(conditions, conditions.call(series, size), whole))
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

    /** The calls that a series can make under a whole table, and for which there are added rules. */
    static Set<Call> causes(Conditions conditions, Series series, RuleTable whole, RuleTable added) {
        Set<Call> causes = calls(conditions, series, whole);
        causes.removeIf(call -> added.block(call).equals(RuleTable.FENCE));
        return causes;
    }

    /** Where the algorithm that runs calls no other collective, both sides run the same code, and only noise could object. */
    private static boolean canCall(Conditions conditions, Call call, RuleTable whole) {
        Choice rule = whole.lookup(call);
        return call.underHan()
                || Stream.concat(
                                conditions.platform().usual(call).stream(),
                                Stream.of(rule)
                                        .filter(each -> !each.isDefault())
                                        .map(each -> Fallback.effective(call, each)))
                        .anyMatch(runs -> !HanChoices.isNumbered(runs)
                                || call.collective().callsInner(runs.algorithm()));
    }

    /** The calls that a series can make: of other collectives on its own communicator, and as han's steps. */
    private static Set<Call> calls(Conditions conditions, Series series, RuleTable whole) {
        Set<Call> calls = new LinkedHashSet<>();
        for (Collective inner : series.collective().inner()) {
            Series called = new Series(inner, series.shape());
            calls.add(conditions.call(called, 0));
            calls.addAll(calls(conditions, called, whole));
        }
        Call own = conditions.call(series, 0);
        if (own.underHan()) {
            int perHost = conditions.perHost().applyAsInt(series.shape());
            Call step = own.underHan(false);
            for (int ranks : List.of(perHost, own.ranks() % perHost)) {
                series.collective()
                        .inner()
                        .forEach(inner -> calls.add(conditions
                                .call(new Series(inner, series.shape()), 0)
                                .underHan(false)
                                .withRanks(ranks)));
                if (series.collective().hanCallsItself()) {
                    calls.add(step.withRanks(ranks));
                }
            }
            Collection<Choice> routes =
                    new ArrayList<>(List.of(conditions.platform().usual(own).orElse(HanChoices.SIMPLE)));
            conditions.platform().site().bySize(own).steps().forEach(rule -> routes.add(rule.value()));
            if (routes.stream().anyMatch(HanChoices::runsInTuned)) {
                calls.add(step);
            }
            whole.block(own).steps().forEach(rule -> routes.add(rule.value()));
            if (series.collective().hanCallsItself() || routes.contains(HanChoices.SIMPLE)) {
                calls.add(step.withRanks(conditions.hosts(series.shape())));
            }
        }
        return calls;
    }

    private static boolean movesDefault(Conditions conditions, Series series, Choice choice) {
        return Catalog.parameters(series.collective(), choice).stream()
                .anyMatch(parameter -> parameter.processWide()
                        && (!parameter.ofHan() || conditions.han().owns(series))
                        && parameter.of(choice) != conditions.platform().stock(series.collective(), parameter));
    }

    /** With just the points that these rules can act on. */
    IndirectEffectCheck within(Conditions conditions, RuleTable rules) {
        return new IndirectEffectCheck(
                series,
                points.stream()
                        .filter(point ->
                                !withoutCauses(conditions, rules, point).equals(rules))
                        .toList(),
                causes);
    }

    /** A table without the rules that can act on one of the points. */
    RuleTable withoutCauses(Conditions conditions, RuleTable table, Point point) {
        RuleTable kept = table;
        long from = (conditions.han().serves(series.shape()) ? Math.min(HAN_PIECE, point.bytes()) : point.bytes())
                / SPACING;
        // The inner call carries one block or all of them.
        long to = SPACING * series.collective().largestBuffer(series.shape().ranks(), point.bytes()) + 1;
        for (Call call : causes) {
            kept = kept.withBySize(
                    call,
                    call.collective().looksUpSize(call.version())
                            ? kept.bySize(call).with(from, to, Choice.DEFAULT)
                            : RuleTable.FENCE);
        }
        return kept.map(
                (collective, choice) -> collective == series.collective() && movesDefault(conditions, series, choice)
                        ? Choice.DEFAULT
                        : choice);
    }

    /** The choices of those rules. */
    Map<Collective, List<Choice>> suspects(Conditions conditions, RuleTable table, Point point) {
        RuleTable acting = table.except(withoutCauses(conditions, table, point));
        Map<Collective, List<Choice>> suspects = new EnumMap<>(Collective.class);
        acting.steered()
                .forEach(collective -> suspects.put(
                        collective, acting.choices(collective).distinct().toList()));
        return suspects;
    }
}
