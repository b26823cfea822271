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
 * Says which choices the rules of one set may name, and at which sizes. The search and the {@link Proposer} ask it, so
 * that no rule is unsafe for the set's jobs or impossible to write. A tuning run also passes deployed and final rules
 * through it, to remove barred algorithms and rules that cannot take effect. A run's summary asks it why a faster
 * choice got no rule.
 *
 * @param journal says which algorithms are barred, because they have failed on this installation
 * @param inTuned tests a call that han gets. It is true if the set's jobs also have a measured communicator of that
 *     rank count that goes straight to tuned. Both would use the same block of tuned's rules if han passed the call on
 */
public record Policy(Platform platform, Journal journal, SetPlan plan, Predicate<Call> inTuned) {
    /** Whether a choice is safe, and can be deployed just as it was measured. */
    public boolean allows(Call call, Choice choice) {
        Collective collective = call.collective();
        // The last two tests are about what a rule can say. Where Open MPI takes the radix from the rule, the radix
        // must be 2 or more. A limit on requests needs a version of the file format that this Open MPI reads.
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

    /**
     * Whether a choice is allowed and also worth proposing for this set. An opt-in set for all layouts proposes only
     * the choices that need its condition or the guard, since its parent could hold the others just as well. Under han,
     * tuned's built-in table is not proposed where rules can name the table's algorithms instead.
     */
    boolean proposes(Call call, Choice choice) {
        return allows(call, choice)
                && (plan.ppn() > 0
                        || plan.isTop()
                        || !Collections.disjoint(
                                SetPlan.assumed(plan.folder(), Set.of()), platform.needs(call.collective(), choice)))
                && !(choice.equals(HanChoices.TABLE) && !sharesBlock(call) && HanChoices.tableCanBeNamed(call));
    }

    /**
     * Whether a call that han gets would share tuned's block with other communicators, if han passed the call on. tuned
     * has one list of rules for each rank count. For example, a job of 2 hosts with 2 ranks each has 4 ranks, and so do
     * han's leaders in a job on 4 hosts.
     */
    private boolean sharesBlock(Call call) {
        return call.owner() == Owner.HAN
                && (call.ranks() <= plan.hosts()
                        || (call.ranks() <= plan.perHost() && call.inTuned().owner() == Owner.TUNED)
                        || inTuned.test(call));
    }

    /**
     * Returns the sizes at which no rule may select a choice, because the choice is unsafe or out of reach there.
     *
     * <p>han can only pass a call on to tuned, which then runs what its block says. So where {@code table} has a rule
     * for tuned, every other algorithm of tuned is closed to han. Where it has none and other communicators use the
     * block, only what tuned runs today is open.
     */
    Steps<Boolean> closed(Call call, Choice choice, RuleTable table) {
        Steps<Boolean> unsafe = choice.equals(HanChoices.TABLE) ? unsafeInTable(call) : Steps.of(false);
        unsafe = unsafe.with(Catalog.firstSizeTooLarge(call, choice), Steps.END, true);
        if (platform.needs(call.collective(), choice).contains(Assumption.GUARD)) {
            // Close size 0. Open MPI's own calls do not pass the guard, and an allgatherv of nothing broadcasts an
            // empty datatype.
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

    /**
     * Returns the sizes at which tuned's built-in table picks an algorithm that is known to be unsafe, or that has
     * failed on this installation.
     */
    private Steps<Boolean> unsafeInTable(Call call) {
        return BuiltInTable.bySize(call.inTuned())
                .zip(
                        HanChoices.unsafeInTable(call),
                        (picked, unsafe) -> unsafe || journal.bars(call.collective(), picked));
    }

    /**
     * Returns a table without the algorithms that are barred for a fault, and without the rules that would lead to
     * those algorithms.
     */
    public RuleTable withoutBarred(RuleTable table) {
        RuleTable rest = table.map((collective, choice) -> journal.bars(collective, choice) ? Choice.DEFAULT : choice);
        return journal.faults().isEmpty() ? rest : conform(rest);
    }

    /**
     * Returns a table without the rules for han that cannot take effect. A rule that passes a call on to tuned goes at
     * the sizes where its choice is {@link #closed}, for example after tuned's block has changed.
     */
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
     * Returns the sizes at which a rule for tuned is worth proposing even if it only ties with the default. Without a
     * rule, the step among the leaders of han's {@code simple} goes to a slow substitute, coll/basic, at these sizes.
     * The judge keeps such a rule only if it makes a call of {@code simple} faster.
     */
    Steps<Boolean> avoidsSlowSubstitute(Call call) {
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
