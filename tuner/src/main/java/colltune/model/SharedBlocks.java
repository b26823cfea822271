package colltune.model;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Steps;
import colltune.rules.RuleTable;
import colltune.rules.StepGuards;
import colltune.stats.Thresholds;
import java.util.function.Predicate;

/**
 * tuned's file has one block for a rank count. Where communicators of that count also occur on one host, as han's
 * leaders or on uneven hosts, the block is theirs, and han can only pass a call on to what it says.
 *
 * @param tuned the rules of those blocks, the site's included
 * @param hosts the most leaders that a job can have
 * @param perHost the most ranks that it can have on a host
 * @param uneven whether a larger count has a layout in which han hands the collective back
 */
public record SharedBlocks(RuleTable tuned, int hosts, int perHost, Predicate<Call> uneven) {
    public static final SharedBlocks NONE = new SharedBlocks(RuleTable.EMPTY, 0, 0, _ -> false);

    /** For a set that serves only jobs with so many ranks on a host. */
    public SharedBlocks forLayout(int ppn) {
        return new SharedBlocks(tuned, hosts, Math.min(ppn, perHost), _ -> false);
    }

    public boolean isShared(Call call) {
        return call.underHan() && (call.ranks() <= Math.max(hosts, perHost) || uneven.test(call));
    }

    /**
     * What a rule for tuned is worth at each size beyond its own gain. Where the built-in table is unsafe, han's leaders
     * get a slow substitute unless there is a rule, so there a rule only has to do no harm.
     */
    public Steps<Double> credit(Call call) {
        return call.underHan() || call.ranks() > hosts
                ? Steps.of(0.0)
                : StepGuards.substituted(call)
                        .zip(
                                tuned.bySize(call),
                                (guarded, ruled) ->
                                        guarded && ruled.isDefault() ? Thresholds.HARM + Thresholds.LEAST_GAIN : 0);
    }

    /** The sizes at which a rule can select a choice for calls like this one. */
    public Steps<Boolean> open(Call call, Choice choice) {
        boolean table = choice.equals(HanChoices.TABLE);
        if (table && !isShared(call) && HanChoices.tableCanBeNamed(call)) {
            return Steps.of(false);
        }
        Steps<Boolean> safe = table ? HanChoices.unsafeInTable(call).map(unsafe -> !unsafe) : Steps.of(true);
        return HanChoices.runsInTuned(choice) && isShared(call)
                ? safe.zip(
                        tuned.bySize(call.underHan(false)),
                        (open, held) -> open && choice.equals(held.isDefault() ? HanChoices.TABLE : held))
                : safe;
    }

    /** Choices over sizes, without those that no rule can select. */
    public Steps<Choice> within(Call call, Steps<Choice> choices) {
        Steps<Choice> kept = choices;
        for (Choice choice :
                choices.steps().stream().map(Steps.Step::value).distinct().toList()) {
            kept = kept.zip(open(call, choice), (each, open) -> open || !each.equals(choice) ? each : Choice.DEFAULT);
        }
        return kept;
    }
}
