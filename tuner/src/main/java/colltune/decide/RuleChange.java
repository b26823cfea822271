package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.rules.RuleTable;
import java.util.List;

/**
 * A range of sizes in one block at which a set has another choice than before.
 *
 * @param block a call that looks this block up
 * @param own false if the set only takes the change over from its parent, where it has won already
 */
public record RuleChange(Call block, Steps.Step<Choice> range, boolean own) {

    public RuleChange {
        block = block.block();
    }

    /** The changes in a block. {@code base} is the set before its own changes, and {@code today} what its jobs get now. */
    static List<RuleChange> in(Call block, RuleTable ours, RuleTable base, RuleTable today, boolean inheritedToo) {
        record Kind(Choice choice, boolean changed, boolean own) {}
        return ours
                .bySize(block)
                .zip(
                        base.bySize(block).zip(today.bySize(block), List::of),
                        (choice, before) ->
                                new Kind(choice, !choice.equals(before.getLast()), !before.contains(choice)))
                .steps()
                .stream()
                .filter(step ->
                        step.value().own() || (inheritedToo && step.value().changed()))
                .map(step -> new RuleChange(
                        block,
                        new Steps.Step<>(step.from(), step.to(), step.value().choice()),
                        step.value().own()))
                .toList();
    }

    public Collective collective() {
        return block.collective();
    }

    public Choice choice() {
        return range.value();
    }

    /** A table that has another table's choices in some of these sizes. Where size cannot select a rule, that is all of them. */
    public RuleTable revert(RuleTable table, RuleTable to, long from, long until) {
        Steps<Boolean> reverted = block.collective().looksUpSize(block.version())
                ? Steps.of(false).with(Math.max(from, range.from()), Math.min(until, range.to()), true)
                : Steps.of(true);
        return table.withBySize(
                block,
                table.bySize(block)
                        .zip(to.bySize(block), List::of)
                        .zip(reverted, (both, back) -> back ? both.getLast() : both.getFirst()));
    }

    /** A table with this choice in some of these sizes. */
    public RuleTable paint(RuleTable table, long from, long until) {
        return revert(table, RuleTable.EMPTY.withBySize(block, Steps.of(choice())), from, until);
    }
}
