package colltune.algorithms;

import java.util.function.LongPredicate;

/**
 * The thresholds by which coll/tuned of Open MPI 4.0 picks an algorithm when no rule or variable decides.
 * {@link BuiltInTable} uses them to tell which algorithm the default runs, without running MPI. Many of the thresholds
 * are linear functions of rank count and size, so this is code and not a table.
 *
 * <p>The algorithm numbers are those of {@link Catalog}. For example, {@code below(10000, 3)} in Allreduce means
 * recursive_doubling below 10,000 bytes of one rank's block.
 */
final class FixedDecision40 {
    private static final int KIB = 1 << 10;
    private static final int MIB = 1 << 20;

    /**
     * Builds choices over ascending sizes, like a chain of {@code if (size < end)} tests. A choice whose end lies
     * within the sizes already covered is left out.
     */
    private static final class Ladder {
        private final Steps.Builder<Choice> steps = new Steps.Builder<>(Choice.DEFAULT);
        private long covered;

        Ladder below(long end, int algorithm, int segsize) {
            steps.set(covered, end, Choice.of(algorithm).with(Parameter.SEGSIZE, segsize));
            covered = Math.max(covered, end);
            return this;
        }

        Ladder below(long end, int algorithm) {
            return below(end, algorithm, 0);
        }

        Steps<Choice> otherwise(int algorithm, int segsize) {
            return below(Steps.END, algorithm, segsize).steps.build();
        }

        Steps<Choice> otherwise(int algorithm) {
            return otherwise(algorithm, 0);
        }
    }

    private FixedDecision40() {}

    static Steps<Choice> bySize(Call call) {
        int ranks = call.ranks();
        boolean powerOfTwo = Integer.bitCount(ranks) == 1;
        boolean odd = ranks % 2 == 1;
        return switch (call.collective()) {
            case ALLGATHER ->
                ranks == 2
                        ? always(6)
                        : new Ladder()
                                .below(Math.ceilDiv(50000, ranks), powerOfTwo ? 3 : 2)
                                .otherwise(odd ? 4 : 5);
            case ALLGATHERV ->
                ranks == 2
                        ? always(5)
                        : new Ladder().below(Math.ceilDiv(50000, ranks), 2).otherwise(odd ? 3 : 4);
            case ALLREDUCE -> allreduce(call);
            case ALLTOALL ->
                ranks == 2
                        ? always(5)
                        : new Ladder()
                                .below(ranks > 12 ? 200 : 0, 3)
                                .below(3000, 1)
                                .otherwise(2);
            case ALLTOALLV -> always(2);
            case BARRIER -> always(ranks == 2 ? 5 : powerOfTwo ? 3 : 4);
            case BCAST -> bcast(ranks);
            case GATHER ->
                new Ladder()
                        .below(ranks > 60 ? 6001 : ranks > 10 ? 1024 : 0, 2)
                        .below(6001, 1)
                        .below(92161, 3, KIB)
                        .otherwise(3, 32 * KIB);
            case REDUCE ->
                call.commutative()
                        ? reduce(ranks)
                        : new Ladder().below(ranks < 12 ? 2048 : 0, 1).otherwise(6);
            case REDUCE_SCATTER -> call.commutative() ? reduceScatter(ranks, powerOfTwo) : always(1);
            case SCATTER -> new Ladder().below(ranks > 10 ? 300 : 0, 2).otherwise(1);
            default -> throw new IllegalArgumentException("coll/tuned has no " + call.collective());
            case EXSCAN, REDUCE_SCATTER_BLOCK, SCAN -> always(1);
        };
    }

    private static Steps<Choice> allreduce(Call call) {
        Ladder ladder = new Ladder().below(10000, 3);
        return call.commutative()
                ? ladder.below((call.ranks() + 1L) * call.type().bytes(), 2)
                        .below((long) call.ranks() * MIB + 1, 4)
                        .otherwise(5, MIB)
                : ladder.otherwise(2);
    }

    private static Steps<Choice> bcast(int ranks) {
        long large = firstSizeWhere(size -> ranks < 1.6134e-6 * size + 2.1102);
        long medium = firstSizeWhere(size -> ranks < 2.3679e-6 * size + 1.1787);
        long small = firstSizeWhere(size -> ranks < 3.2118e-6 * size + 8.7936);
        return new Ladder()
                .below(2048, 6)
                .below(370728, 4, KIB)
                .below(ranks < 13 ? large : 0, 4, 8 * KIB)
                .below(Math.min(small, Math.min(medium, large)), 3, 8 * KIB)
                .below(Math.min(medium, large), 3, 16 * KIB)
                .below(large, 3, 64 * KIB)
                .otherwise(3, 128 * KIB);
    }

    private static Steps<Choice> reduce(int ranks) {
        return new Ladder()
                .below(ranks < 8 ? 512 : 0, 1)
                .below(ranks < 8 ? 20480 : 2048, 5)
                .below(firstSizeWhere(size -> ranks <= 0.6016 / KIB * size + 1.3496), 5, KIB)
                .below(firstSizeWhere(size -> ranks <= 0.0410 / KIB * size + 9.7128), 3, KIB)
                .below(firstSizeWhere(size -> ranks <= 0.0422 / KIB * size + 1.1614), 4, 32 * KIB)
                .below(firstSizeWhere(size -> ranks <= 0.0033 / KIB * size + 1.6761), 3, 32 * KIB)
                .otherwise(3, 64 * KIB);
    }

    private static Steps<Choice> reduceScatter(int ranks, boolean powerOfTwo) {
        long total = Math.max((powerOfTwo ? 256 : 12) * KIB + 1, firstSizeWhere(size -> ranks < 0.0012 * size + 8.0));
        return new Ladder().below(Math.ceilDiv(total, ranks), 2).otherwise(3);
    }

    private static Steps<Choice> always(int algorithm) {
        return Steps.of(Choice.of(algorithm));
    }

    /**
     * Returns the smallest size at which a test holds. It bisects in order to round exactly as Open MPI's C code does,
     * which solving the inequality for the size would not.
     */
    private static long firstSizeWhere(LongPredicate reached) {
        long low = 0;
        long high = 1L << 52;
        while (low < high) {
            long middle = (low + high) / 2;
            if (reached.test(middle)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
}
