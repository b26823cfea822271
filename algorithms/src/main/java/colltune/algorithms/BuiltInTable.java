package colltune.algorithms;

/**
 * What Open MPI picks when no rule or variable decides. colltune needs this to tell which algorithm the default runs,
 * in {@code explain} and when it compares a rule with the default. It also needs this to keep rules from passing calls
 * to the table at sizes where the table picks an unsafe algorithm.
 *
 * <p>The answer is the fixed decision of coll/tuned, except for scan and exscan: tuned leaves those to coll/basic,
 * which runs the same code as tuned's linear. libnbc's choice also depends on whether a call is in place, so here it is
 * just "the default"; {@link LibnbcChoice} has the details.
 */
public final class BuiltInTable {
    private BuiltInTable() {}

    /** Returns the built-in choice for each size (one rank's block). The size of {@code call} itself is ignored. */
    public static Steps<Choice> bySize(Call call) {
        if (!call.collective().isBlocking()) {
            return Steps.of(Choice.DEFAULT);
        }
        return call.version().atLeast(4, 1) ? FixedDecision.bySize(call) : FixedDecision40.bySize(call);
    }

    /** Returns the choice whose code runs for a call: the built-in choice, after any fallbacks. */
    public static Choice effective(Call call) {
        return Fallback.effective(call, bySize(call).at(call.bytes()));
    }
}
