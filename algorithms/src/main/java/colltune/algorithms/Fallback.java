package colltune.algorithms;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One case in which an algorithm of tuned cannot take a call and silently runs another algorithm. For example,
 * Allreduce's ring runs recursive_doubling if there are fewer elements than ranks.
 *
 * <p>The search uses fallbacks to avoid timing one algorithm under two names, and the judge to tell where a rule runs
 * the same code as the default. {@code explain} and {@code check} tell the user when a named algorithm does not really
 * run.
 *
 * @param to the choice that runs instead
 * @param reason why, as a clause for messages
 */
public record Fallback(Choice to, String reason) {

    /**
     * Returns the choice whose code really runs. Parameters that cannot matter for this call are cleared, so that
     * choices which run the same code are equal. For example, a segment size of 64 KiB becomes 0 for a message of 4
     * KiB.
     */
    public static Choice effective(Call call, Choice choice) {
        List<Fallback> chain = chain(call, choice);
        Choice last = chain.isEmpty() ? choice : chain.getLast().to();
        if (last.segsize() >= call.bytes() && !HanChoices.isOwn(last)) {
            last = last.with(Parameter.SEGSIZE, 0);
        }
        // A limit on requests has no effect in a Reduce without segments, or if it allows a request for every peer.
        boolean unlimited =
                call.collective() == Collective.REDUCE ? last.segsize() == 0 : last.maxRequests() >= call.ranks() - 1;
        return unlimited ? last.with(Parameter.MAX_REQUESTS, 0) : last;
    }

    /** Returns the fallbacks that a call goes through, in order. The list is empty if the choice itself runs. */
    public static List<Fallback> chain(Call call, Choice choice) {
        List<Fallback> chain = new ArrayList<>();
        for (Fallback step = next(call, choice); step != null; step = next(call, step.to())) {
            chain.add(step);
        }
        return chain;
    }

    private static @Nullable Fallback next(Call call, Choice choice) {
        int algorithm = choice.algorithm();
        int ranks = call.ranks();
        return switch (call.collective()) {
            case ALLREDUCE ->
                switch (algorithm) {
                    case 4 -> when(call.count() < ranks, 3, "there are fewer elements than ranks");
                    case 5 ->
                        when(
                                call.count() < ranks * elementsPerSegment(call, choice),
                                4,
                                choice.segsize() == 0
                                        ? "the segment size is 0"
                                        : "there is less than one segment for each rank");
                    case 6 -> rabenseifner(call, !call.version().atLeast(6, 0));
                    default -> null;
                };
            case REDUCE ->
                switch (algorithm) {
                    case 2 -> singleChain(choice);
                    case 7 -> rabenseifner(call, true);
                    default -> null;
                };
            case REDUCE_SCATTER_BLOCK ->
                when(algorithm == 3 && !call.commutative(), 1, "the operation does not commute");
            case ALLGATHER ->
                algorithm == 3
                        ? when(Integer.bitCount(ranks) != 1, 2, "the rank count is no power of two")
                        : when(algorithm == 5 && ranks % 2 == 1, 4, "the rank count is odd");
            case ALLGATHERV -> when(algorithm == 4 && ranks % 2 == 1, 3, "the rank count is odd");
            case BCAST ->
                switch (algorithm) {
                    case 2 -> singleChain(choice);
                    case 4 ->
                        call.count() < 2
                                        || choice.segsize()
                                                > call.count() / 2 * call.type().bytes()
                                ? new Fallback(
                                        Choice.of(3).with(Parameter.SEGSIZE, choice.segsize()),
                                        "half of the message is empty or smaller than a segment")
                                : null;
                    case 8, 9 -> when(call.count() < ranks, 1, "there are fewer elements than ranks");
                    default -> null;
                };
            default -> null;
        };
    }

    /** A chain with a fan-out below 2 is the same as pipeline, which is algorithm 3 of both Bcast and Reduce. */
    private static @Nullable Fallback singleChain(Choice chain) {
        return chain.fanout() > 1
                ? null
                : new Fallback(new Choice(3, 0, chain.segsize(), chain.maxRequests(), 0), "there is only one chain");
    }

    /**
     * Returns rabenseifner's fallback to the linear algorithm, if it applies. The operation must commute. With
     * {@code checksCount}, the elements must also reach the rank count rounded down to a power of two: 8 on 12 ranks.
     */
    private static @Nullable Fallback rabenseifner(Call call, boolean checksCount) {
        if (!call.commutative()) {
            return new Fallback(Choice.of(1), "the operation does not commute");
        }
        int power = Integer.highestOneBit(call.ranks());
        return when(checksCount && call.count() < power, 1, "there are fewer than " + power + " elements");
    }

    /**
     * Returns the number of elements in a segment, rounded to the nearest with halves down. Without segments, returns
     * the elements of the whole message.
     */
    private static long elementsPerSegment(Call call, Choice choice) {
        int width = call.type().bytes();
        if (choice.segsize() < width || choice.segsize() >= call.bytes()) {
            return Math.max(1, call.count());
        }
        return (long) choice.segsize() / width + (choice.segsize() % width > width / 2 ? 1 : 0);
    }

    private static @Nullable Fallback when(boolean applies, int algorithm, String reason) {
        return applies ? new Fallback(Choice.of(algorithm), reason) : null;
    }
}
