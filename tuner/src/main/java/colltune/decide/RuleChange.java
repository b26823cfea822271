package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.rules.RuleTable;
import java.util.List;

/**
 * A rule as the judge sees it: a range of message sizes in one block at which a set has another choice than before. A
 * block is the rules of one collective for one rank count. The verification judges, shortens and drops proposed rules
 * in this form. A check of existing rules, as in a night or {@code check --live}, treats each rule as a change from the
 * default, and a night withdraws rules in this form.
 *
 * <p>Each set but the top-level one builds on a parent set, and inherits the parent's changes. For example,
 * {@code commutative/ppn-8} builds on {@code commutative}.
 *
 * @param block any call for which Open MPI consults the block. It is stored as the block's key, {@link Call#block}
 * @param range the message sizes, and the new choice
 * @param own false if the set only inherits the change from its parent, where the change has won already
 */
public record RuleChange(Call block, Steps.Step<Choice> range, boolean own) {

    public RuleChange {
        block = block.block();
    }

    /**
     * Returns the changes that {@code ours} makes in a block. A choice is the set's own change if it differs from both
     * {@code base} and {@code today}. It is inherited if it equals {@code base} and differs from {@code today}.
     *
     * @param ours the set with all its new rules
     * @param base the set with its parent's changes, but without its own
     * @param today the rules that the set's jobs get now
     * @param inheritedToo whether to include the inherited changes
     */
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

    /**
     * Returns {@code table} with the choices of {@code to} at this rule's sizes from {@code from} to below
     * {@code until}. If Open MPI ignores the size for this collective, the whole block is reverted.
     */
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

    /** Returns {@code table} with this rule's choice at the rule's sizes from {@code from} to below {@code until}. */
    public RuleTable paint(RuleTable table, long from, long until) {
        return revert(table, RuleTable.EMPTY.withBySize(block, Steps.of(choice())), from, until);
    }
}
