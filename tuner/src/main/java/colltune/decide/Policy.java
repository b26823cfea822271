package colltune.decide;

import colltune.algorithms.Assumption;
import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.model.Journal;
import colltune.model.Platform;
import colltune.rules.RuleTable;
import colltune.rules.SafeSteps;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Which choices a set may hold.
 *
 * @param inTuned whether tuned gets some measured communicator of the set's jobs in the block to which han passes a call on
 */
public record Policy(Platform platform, Journal journal, SetPlan plan, Predicate<Call> inTuned) {
    /** Whether a choice is safe, and can be deployed just as it was measured. */
    public boolean allows(Call call, Choice choice) {
        Collective collective = call.collective();
        return platform.candidates(call).stream().anyMatch(known -> known.id() == choice.algorithm())
                && Catalog.suits(collective, choice, call.ranks())
                && plan.assumed().containsAll(platform.needs(collective, choice))
                && !journal.bars(collective, choice)
                && platform.fault(collective, choice).isEmpty()
                && !(Catalog.takesRadixFromRule(platform.version(), collective, choice) && choice.fanout() < 2)
                && (choice.maxRequests() == 0
                        || !Catalog.parameters(collective, choice).contains(Parameter.MAX_REQUESTS)
                        || platform.version().readsClassicVersion2());
    }

    /** The same, unless the parent set serves the same layouts and could hold the choice just as well. */
    boolean proposes(Call call, Choice choice) {
        return allows(call, choice)
                && (plan.ppn() > 0
                        || plan.isTop()
                        || !Collections.disjoint(
                                SetPlan.assumed(plan.folder(), Set.of()), platform.needs(call.collective(), choice)))
                && !(choice.equals(HanChoices.TABLE) && !sharesBlock(call) && HanChoices.tableCanBeNamed(call));
    }

    /** tuned has one list of rules for each rank count. On 4 hosts, han's leaders have 4 ranks, and so has a job of 2 hosts with 2 ranks each. */
    private boolean sharesBlock(Call call) {
        return call.owner() == Owner.HAN
                && (call.ranks() <= plan.hosts()
                        || (call.ranks() <= plan.perHost() && call.inTuned().owner() == Owner.TUNED)
                        || inTuned.test(call));
    }

    /** The sizes at which a rule cannot select a choice. Where other communicators use tuned's block, han can only pass a call on to what that says. */
    Steps<Boolean> closed(Call call, Choice choice, RuleTable table) {
        Steps<Boolean> unsafe = choice.equals(HanChoices.TABLE) ? unsafeInTable(call) : Steps.of(false);
        unsafe = unsafe.with(Catalog.tooLarge(call, choice), Steps.END, true);
        if (platform.needs(call.collective(), choice).contains(Assumption.GUARD)) {
            // Open MPI's own calls do not pass the guard, and an allgatherv of nothing broadcasts an empty datatype.
            unsafe = unsafe.with(0, 1, true);
        }
        if (call.owner() != Owner.HAN || !HanChoices.runsInTuned(choice)) {
            return unsafe;
        }
        boolean shared = sharesBlock(call);
        Call passedOn = call.inTuned();
        return Losses.either(
                unsafe,
                table.bySize(passedOn)
                        .zip(
                                platform.site().bySize(passedOn),
                                (ours, site) -> !ours.isDefault()
                                        ? !choice.equals(ours)
                                        : shared && !choice.equals(site.isDefault() ? HanChoices.TABLE : site)));
    }

    /** The built-in table may pick an algorithm that is unsafe anywhere, or one that has failed on this installation. */
    private Steps<Boolean> unsafeInTable(Call call) {
        return BuiltInTable.bySize(call.inTuned())
                .orElseThrow()
                .zip(
                        HanChoices.unsafeInTable(call),
                        (picked, unsafe) -> unsafe || journal.bars(call.collective(), picked));
    }

    /** A table without the algorithms that have failed, and without the rules that would lead to them. */
    public RuleTable withoutBarred(RuleTable table) {
        RuleTable rest = table.map((collective, choice) -> journal.bars(collective, choice) ? Choice.DEFAULT : choice);
        return journal.faults().isEmpty() ? rest : conform(rest);
    }

    /** A table without the rules for han that a change of tuned's block has closed. */
    RuleTable conform(RuleTable table) {
        RuleTable kept = table;
        for (Map.Entry<Collective, Steps<Steps<Choice>>> blocks : table.ofHan().entrySet()) {
            for (Steps.Step<Steps<Choice>> block : blocks.getValue().steps()) {
                List<Choice> passedOn = block.value().steps().stream()
                        .map(Steps.Step::value)
                        .filter(HanChoices::runsInTuned)
                        .distinct()
                        .toList();
                for (long ranks = block.from(); !passedOn.isEmpty() && ranks < block.to(); ranks++) {
                    Call call = new Call(
                            platform.version(), blocks.getKey(), (int) ranks, 0, Datatype.INT, true, Owner.HAN);
                    Steps<Choice> open = block.value();
                    for (Choice choice : passedOn) {
                        open = open.zip(
                                closed(call, choice, table),
                                (each, closed) -> closed && each.equals(choice) ? Choice.DEFAULT : each);
                    }
                    kept = open.equals(block.value()) ? kept : kept.withBySize(call, open);
                }
            }
        }
        return kept;
    }

    /**
     * The sizes at which a rule is worth proposing even if it only ties. Without a rule, the leaders of han's {@code simple} get a slow
     * substitute there. The judge keeps such a rule only if it makes a call of {@code simple} faster.
     */
    Steps<Boolean> sparesASubstitute(Call call) {
        boolean leaders = call.owner().isReachedFromHan()
                && call.ranks() <= plan.hosts()
                && plan.perHost() > 1
                && platform.hanOutranksTuned()
                && platform.han().choosable().contains(call.collective());
        return leaders && plan.isTop()
                ? SafeSteps.substituted(call)
                        .zip(platform.site().bySize(call), (substituted, site) -> substituted && site.isDefault())
                : Steps.of(false);
    }
}
