package colltune.algorithms;

/**
 * The thresholds by which coll/tuned picks an algorithm when no rule or variable decides, from Open MPI 4.1 on. Every
 * release up to 6.0 has the same thresholds. {@link BuiltInTable} uses them to tell which algorithm the default runs,
 * without running MPI. The algorithm numbers are those of {@link Catalog}.
 */
final class FixedDecision {
    // Each row holds the rank count from which it applies, and then pairs of a first size in bytes and an algorithm. So
    // {32, 0, 3, 1024, 5} means: from 32 ranks on, algorithm 3 below 1024 bytes and algorithm 5 from there. A size is
    // one rank's block, except in reduce_scatter, which adds up all blocks. The ORDERED tables are for operations that
    // do not commute.
    private static final int[][] ALLGATHER = {
        {0, 0, 6},
        {3, 0, 3},
        {32, 0, 3, 1024, 5, 65536, 4},
        {64, 0, 3, 512, 5, 65536, 4},
        {128, 0, 3, 512, 5, 131072, 4, 524288, 5, 1048576, 4},
        {256, 0, 3, 32, 2, 128, 3, 1024, 5, 131072, 4, 524288, 5, 1048576, 4},
        {512, 0, 3, 64, 2, 256, 3, 2048, 5},
        {1024, 0, 3, 4, 2, 8, 3, 16, 2, 32, 3, 256, 2, 512, 3, 4096, 5},
        {2048, 0, 2, 32, 3, 128, 2, 512, 3, 4096, 5},
        {4096, 0, 3, 2, 2, 8, 3, 16, 2, 512, 3, 4096, 5},
    };
    private static final int[][] ALLGATHERV = {
        {0, 0, 3, 2048, 5, 4096, 3, 8192, 5},
        {3, 0, 1, 256, 4, 4096, 3, 8192, 4, 16384, 2, 262144, 4},
        {8, 0, 1, 1024, 2},
        {16, 0, 1, 128, 2, 262144, 3},
        {32, 0, 1, 256, 2, 8192, 3},
        {64, 0, 1, 256, 2, 4096, 3},
        {128, 0, 2, 1024, 4, 65536, 3},
        {256, 0, 2, 1024, 3},
        {512, 0, 2, 512, 1, 1024, 2, 4096, 4, 1048576, 3},
        {1024, 0, 2, 4096, 4},
    };
    private static final int[][] ALLREDUCE = {
        {0, 0, 4, 8, 3, 4096, 4, 8192, 3, 16384, 4, 65536, 5, 262144, 6},
        {4, 0, 4, 16, 3, 8192, 6},
        {8, 0, 3, 8192, 6},
        {16, 0, 5, 64, 3, 4096, 6},
        {32, 0, 5, 128, 6},
        {64, 0, 3, 262144, 6},
        {128, 0, 2, 131072, 3, 262144, 6},
        {256, 0, 2, 4096, 6},
        {512, 0, 2, 2048, 3, 16384, 6},
        {2048, 0, 2, 2048, 5, 4096, 3, 16384, 6},
        {4096, 0, 2, 2048, 5, 16384, 3, 32768, 6},
    };
    private static final int[][] ORDERED_ALLREDUCE = {
        {0, 0, 3, 131072, 1},
        {4, 0, 3},
        {8, 0, 3, 1048576, 2},
        {16, 0, 3},
        {128, 0, 2, 131072, 3, 524288, 2},
        {256, 0, 2, 4096, 3, 524288, 2},
        {512, 0, 2, 2048, 3},
    };
    private static final int[][] ALLTOALL = {
        {0, 0, 2, 2, 5, 4, 2, 16, 5, 64, 2, 256, 5, 4096, 2, 32768, 4, 262144, 5, 1048576, 2},
        {3, 0, 4, 8192, 1, 16384, 4, 65536, 1, 524288, 2, 1048576, 1},
        {8, 0, 4, 262144, 1},
        {16, 0, 4, 4, 3, 512, 4, 8192, 1, 32768, 4, 262144, 1, 524288, 4},
        {32, 0, 3, 512, 1, 524288, 4},
        {64, 0, 3, 1024, 1, 2048, 4, 4096, 1, 262144, 2},
        {128, 0, 3, 1024, 4, 2048, 1, 262144, 2},
        {256, 0, 3, 1024, 4, 8192, 1, 32768, 2},
        {512, 0, 3, 512, 4, 8192, 1, 16384, 4, 131072, 1, 262144, 2},
        {1024, 0, 3, 512, 4, 1024, 1, 2048, 4, 16384, 1, 262144, 4},
        {2048, 0, 3, 1024, 4, 4096, 1, 8192, 4, 131072, 1},
        {4096, 0, 3, 2048, 4, 8192, 1, 16384, 4, 32768, 1, 65536, 4},
    };
    private static final int[][] ALLTOALLV = {
        {0, 0, 2},
        {4, 0, 1},
        {64, 0, 2},
        {128, 0, 1},
        {256, 0, 2},
        {1024, 0, 1},
    };
    private static final int[][] BARRIER = {
        {0, 0, 3},
        {4, 0, 1},
        {8, 0, 3},
        {64, 0, 4},
        {256, 0, 6},
        {512, 0, 4},
        {1024, 0, 6},
        {4096, 0, 4},
    };
    private static final int[][] BCAST = {
        {0, 0, 3, 32, 5, 256, 3, 512, 7, 1024, 1, 32768, 5, 131072, 2, 262144, 1, 524288, 6, 1048576, 5},
        {4, 0, 5, 64, 6, 128, 5, 2048, 6, 8192, 1, 1048576, 2},
        {8, 0, 7, 8, 5, 64, 7, 4096, 5, 16384, 6, 32768, 1},
        {16, 0, 7, 4096, 6, 1048576, 8},
        {32, 0, 6, 2048, 7},
        {64, 0, 7},
        {128, 0, 6, 2, 5, 16384, 1, 32768, 5, 65536, 7},
        {256, 0, 7, 16384, 4, 32768, 7},
        {1024, 0, 7, 524288, 8},
        {2048, 0, 7, 262144, 8},
        {4096, 0, 7, 8192, 5, 16384, 7, 262144, 8},
    };
    private static final int[][] GATHER = {
        {0, 0, 3, 2, 1, 4, 2, 32768, 1, 65536, 2, 131072, 3},
        {4, 0, 2, 1024, 1, 8192, 2, 32768, 1, 262144, 3},
        {8, 0, 2},
        {256, 0, 2, 2048, 1, 8192, 2},
        {512, 0, 2},
    };
    private static final int[][] REDUCE = {
        {0, 0, 7, 8, 4, 16, 3, 32, 1, 262144, 3, 524288, 2, 1048576, 3},
        {4, 0, 4, 4096, 2, 65536, 5, 262144, 1, 524288, 5, 1048576, 1},
        {8, 0, 4, 8192, 5},
        {16, 0, 4, 4096, 5},
        {32, 0, 5},
        {256, 0, 5, 8192, 6, 16384, 5},
        {512, 0, 5},
        {2048, 0, 5, 512, 6, 1024, 5, 8192, 6, 16384, 5},
        {4096, 0, 5, 16, 6, 32, 5, 1024, 6, 2048, 5, 8192, 6, 16384, 5},
    };
    private static final int[][] ORDERED_REDUCE = {
        {0, 0, 6, 8, 1},
        {4, 0, 1},
        {8, 0, 6, 1024, 1, 8192, 6, 16384, 1, 262144, 6},
        {16, 0, 6},
        {128, 0, 6, 512, 1, 1024, 6},
        {256, 0, 6},
    };
    private static final int[][] REDUCE_SCATTER = {
        {0, 0, 3, 65536, 4, 131072, 3},
        {4, 0, 1, 8, 2, 262144, 3},
        {8, 0, 2, 262144, 3},
        {32, 0, 1, 64, 2, 2048, 4, 524288, 3},
        {64, 0, 1, 256, 2, 512, 4, 2048, 2, 4096, 4},
        {128, 0, 1, 256, 2, 512, 4},
        {256, 0, 1, 256, 2, 1024, 4},
        {512, 0, 1, 512, 2, 2048, 4, 8192, 2, 16384, 4},
        {1024, 0, 1, 512, 2, 4096, 4, 16384, 2, 32768, 4},
        {2048, 0, 1, 512, 2, 4096, 4},
        {4096, 0, 1, 1024, 2, 8192, 4},
    };
    private static final int[][] REDUCE_SCATTER_BLOCK = {
        {0, 0, 2, 4, 4, 8, 3, 16, 4, 128, 3, 256, 4, 4096, 3, 8192, 4, 131072, 1},
        {4, 0, 3, 8, 2, 32, 4, 256, 3, 8192, 4, 16384, 3, 1048576, 1},
        {8, 0, 1, 4, 3, 32, 4, 128, 3, 524288, 1, 4194304, 4},
        {16, 0, 1, 32, 3, 524288, 1, 2097152, 3, 4194304, 4},
        {32, 0, 3, 4, 1, 16, 4, 65536, 1, 262144, 4},
    };
    private static final int[][] SCATTER = {
        {0, 0, 3, 2, 1, 131072, 3, 262144, 1},
        {4, 0, 2, 2048, 1, 4096, 2, 8192, 1, 32768, 3, 1048576, 1},
        {8, 0, 2, 16384, 3, 1048576, 1},
        {16, 0, 2, 16384, 1, 32768, 3},
        {32, 0, 2, 512, 3, 8192, 2, 16384, 3},
        {64, 0, 2, 512, 3},
    };
    private static final int[][] ALWAYS_FIRST = {{0, 0, 1}};

    private FixedDecision() {}

    static Steps<Choice> bySize(Call call) {
        int[] row = {};
        for (int[] band : table(call.collective(), call.commutative())) {
            row = band[0] <= call.ranks() ? band : row;
        }
        int blocks = call.collective() == Collective.REDUCE_SCATTER ? call.ranks() : 1;
        Steps.Builder<Choice> steps = new Steps.Builder<>(Choice.DEFAULT);
        for (int i = 1; i < row.length; i += 2) {
            steps.set(Math.ceilDiv(row[i], blocks), Steps.END, choice(call, row[i + 1]));
        }
        return steps.build();
    }

    private static int[][] table(Collective collective, boolean commutative) {
        return switch (collective) {
            case ALLGATHER -> ALLGATHER;
            case ALLGATHERV -> ALLGATHERV;
            case ALLREDUCE -> commutative ? ALLREDUCE : ORDERED_ALLREDUCE;
            case ALLTOALL -> ALLTOALL;
            case ALLTOALLV -> ALLTOALLV;
            case BARRIER -> BARRIER;
            case BCAST -> BCAST;
            case GATHER -> GATHER;
            case REDUCE -> commutative ? REDUCE : ORDERED_REDUCE;
            case REDUCE_SCATTER -> commutative ? REDUCE_SCATTER : ALWAYS_FIRST;
            case REDUCE_SCATTER_BLOCK -> commutative ? REDUCE_SCATTER_BLOCK : ALWAYS_FIRST;
            case SCATTER -> SCATTER;
            default -> throw new IllegalArgumentException("coll/tuned has no " + collective);
            case EXSCAN, SCAN -> ALWAYS_FIRST;
        };
    }

    /**
     * Returns an algorithm with the parameters that the fixed decision gives it: no segments, no limit on requests, and
     * a fan-out of 0, which means one chain. Open MPI 6 passes a fan-out of 2 for Reduce and Allgather.
     */
    private static Choice choice(Call call, int algorithm) {
        Collective collective = call.collective();
        Choice choice = Catalog.find(collective, algorithm).orElseThrow().forced();
        if (Catalog.takesRadixFromRule(call.version(), collective, choice)) {
            return choice.with(Parameter.FANOUT, 2);
        }
        int chains = collective == Collective.REDUCE && call.version().atLeast(6, 0) ? 2 : 1;
        return choice.fanout() == 0 ? choice : choice.with(Parameter.FANOUT, chains);
    }
}
