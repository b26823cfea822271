package colltune.rules;

import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Keeps the steps of han's {@code simple} algorithms safe. They reach parts of tuned's built-in table that han's
 * pipeline never does, and some algorithms there break legal calls. han's rules cannot tell layouts apart, so every
 * number of leaders and of ranks on a host must be safe, measured or not.
 *
 * @param tuned names what runs anyway for elements of four bytes or more, where only narrower ones reach the ring
 * @param han sends the other unsafe steps to coll/basic, which plain communicators do not notice
 */
public record SafeSteps(RuleTable tuned, HanRules han) {
    /** han's other collectives make the same steps by default. */
    private static final List<Collective> WATCHED = List.of(Collective.ALLREDUCE, Collective.BCAST);

    /** The steps are kept safe up to this many ranks where a rule has no last rank count. */
    private static final long ANY_RANKS = 1 << 16;

    /** The sizes at which a step like this call goes to coll/basic, unless tuned has a rule for it. */
    public static Steps<Boolean> substituted(Call call) {
        return WATCHED.contains(call.collective())
                ? HanChoices.unsafeInTable(call).with(0, onlyNarrowReachRing(call), false)
                : Steps.of(false);
    }

    /** The size below which the table names a ring that falls back for ordinary elements. */
    private static long onlyNarrowReachRing(Call call) {
        Steps<Boolean> unsafe = HanChoices.unsafeInTable(call);
        return call.collective() == Collective.ALLREDUCE && unsafe.at(0)
                ? Math.min(unsafe.switches().getFirst(), (long) call.ranks() * Integer.BYTES)
                : 0;
    }

    /**
     * For a set's rules.
     *
     * @param simple for each collective, where a rule names {@code simple}: over rank counts, over sizes
     * @param ruled all that tuned's file holds without these
     */
    static SafeSteps of(Map<Collective, Steps<Steps<Boolean>>> simple, RuleTable ruled, Version version) {
        RuleTable tuned = RuleTable.EMPTY;
        Map<HanRules.Section, Steps<Steps<HanRules.Entry>>> sections = new HashMap<>();
        for (Collective collective : WATCHED) {
            Steps.Builder<Steps<Boolean>> unsafe = new Steps.Builder<>(Steps.of(false));
            // A step has the size of its call, and fewer ranks.
            Steps<Boolean> named = Steps.of(false);
            long mostRanks = 0;
            for (Steps.Step<Steps<Boolean>> block :
                    simple.getOrDefault(collective, Steps.of(named)).steps()) {
                if (!block.value().equals(Steps.of(false))) {
                    named = named.zip(block.value(), Boolean::logicalOr);
                    mostRanks = Math.min(block.to() - 1, ANY_RANKS);
                }
            }
            // The table changes only at rank counts that are powers of two.
            for (int ranks = 2; ranks < mostRanks; ranks *= 2) {
                Call call = new Call(version, collective, ranks, 0, Datatype.INT, true);
                tuned = tuned.with(
                        collective,
                        ranks,
                        2L * ranks,
                        RuleTable.FENCE.with(
                                0,
                                onlyNarrowReachRing(call),
                                BuiltInTable.effective(call).orElseThrow()));
                unsafe.set(ranks, 2L * ranks, substituted(call).zip(named, Boolean::logicalAnd));
            }
            Function<Owner, Steps<Steps<HanRules.Entry>>> entries = owner -> unsafe.build()
                    .zip(
                            ruled.blocks(collective, owner),
                            (sizes, rules) -> sizes.zip(
                                    rules,
                                    (unsafeHere, rule) -> unsafeHere && !HanChoices.isNumbered(rule)
                                            ? HanRules.Entry.of("basic")
                                            : HanRules.Entry.NONE));
            sections.put(
                    new HanRules.Section(collective, HanRules.Level.INTER_NODE),
                    entries.apply(Owner.TUNED_ACROSS_HOSTS));
            if (collective.hanCallsItself()) {
                sections.put(
                        new HanRules.Section(collective, HanRules.Level.INTRA_NODE),
                        entries.apply(Owner.TUNED_ON_ONE_HOST));
            }
        }
        return new SafeSteps(tuned, new HanRules(sections));
    }
}
