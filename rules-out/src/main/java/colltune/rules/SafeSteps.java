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
 * Extra rules that keep han's {@code simple} algorithms safe. han runs a collective in steps, within each host and
 * among the hosts' leaders. The steps of {@code simple} reach parts of tuned's built-in table that han's pipelined
 * algorithms never do, and some algorithms there break legal calls. han's rules cannot tell layouts apart, so the steps
 * must be safe for every number of leaders and of ranks on a host, measured or not.
 *
 * <p>The rules are added whenever a set's files are made, and while {@code simple} is forced in a launch. They are
 * chosen for safety, not for speed. The search and the summary also ask at which sizes a step goes to coll/basic.
 *
 * @param tuned rules for the small Allreduce calls for which the built-in table names a ring. With elements of four
 *     bytes or more, tuned falls back to another algorithm there. The rules name that algorithm, so that narrower
 *     elements do not reach the ring either
 * @param han rules that send the other unsafe steps to coll/basic. Being han's rules, they do not affect calls that go
 *     straight to tuned
 */
public record SafeSteps(RuleTable tuned, HanRules han) {
    /**
     * The collectives that need safe steps. For han's other collectives, the default algorithm makes the same steps as
     * {@code simple}.
     */
    private static final List<Collective> WATCHED = List.of(Collective.ALLREDUCE, Collective.BCAST);

    /** The steps are kept safe up to this many ranks where a rule has no last rank count. */
    private static final long MAX_RANKS = 1 << 16;

    /**
     * Takes the call as one of han's steps, and returns the sizes at which the step goes to coll/basic unless tuned has
     * a rule for it.
     */
    public static Steps<Boolean> substituted(Call call) {
        return WATCHED.contains(call.collective())
                ? HanChoices.unsafeInTable(call).with(0, ringFallbackLimit(call), false)
                : Steps.of(false);
    }

    /**
     * The size below which the built-in table names a ring for Allreduce that elements of four bytes or more never
     * reach, because a ring needs an element for each rank. On 8 ranks it is at most 32 bytes. It is 0 if there is no
     * such range.
     */
    private static long ringFallbackLimit(Call call) {
        Steps<Boolean> unsafe = HanChoices.unsafeInTable(call);
        return call.collective() == Collective.ALLREDUCE && unsafe.at(0)
                ? Math.min(unsafe.switches().getFirst(), (long) call.ranks() * Integer.BYTES)
                : 0;
    }

    /**
     * Works out the safe steps for a set's rules.
     *
     * @param simple for each collective, over rank counts and sizes, whether a rule names {@code simple}
     * @param ruled the rules of tuned's file before the safe steps are added. A step for which they name one of tuned's
     *     algorithms stays with tuned
     */
    static SafeSteps of(Map<Collective, Steps<Steps<Boolean>>> simple, RuleTable ruled, Version version) {
        RuleTable tuned = RuleTable.EMPTY;
        Map<HanRules.Section, Steps<Steps<HanRules.Entry>>> sections = new HashMap<>();
        for (Collective collective : WATCHED) {
            Steps.Builder<Steps<Boolean>> unsafe = new Steps.Builder<>(Steps.of(false));
            // A step has the same size in bytes as the whole call, on fewer ranks.
            Steps<Boolean> simpleSizes = Steps.of(false);
            long mostRanks = 0;
            for (Steps.Step<Steps<Boolean>> block :
                    simple.getOrDefault(collective, Steps.of(simpleSizes)).steps()) {
                if (!block.value().equals(Steps.of(false))) {
                    simpleSizes = simpleSizes.zip(block.value(), Boolean::logicalOr);
                    mostRanks = Math.min(block.to() - 1, MAX_RANKS);
                }
            }
            // tuned's built-in table changes only at rank counts that are powers of two.
            for (int ranks = 2; ranks < mostRanks; ranks *= 2) {
                Call call = new Call(version, collective, ranks, 0, Datatype.INT, true);
                tuned = tuned.with(
                        collective,
                        ranks,
                        2L * ranks,
                        RuleTable.FENCE.with(0, ringFallbackLimit(call), BuiltInTable.effective(call)));
                unsafe.set(ranks, 2L * ranks, substituted(call).zip(simpleSizes, Boolean::logicalAnd));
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
