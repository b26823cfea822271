package colltune.algorithms;

import java.util.List;
import java.util.Optional;

/** Open MPI's own Allreduce decision. 4.1, 5.0 and 6 share one table; 4.0 has an older rule. */
public final class BuiltInTable {
    // A row: the first rank count, then pairs of first size in bytes and algorithm.
    private static final int[][] COMMUTATIVE = {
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
    private static final int[][] ORDERED = {
        {0, 0, 3, 131072, 1},
        {4, 0, 3},
        {8, 0, 3, 1048576, 2},
        {16, 0, 3},
        {128, 0, 2, 131072, 3, 524288, 2},
        {256, 0, 2, 4096, 3, 524288, 2},
        {512, 0, 2, 2048, 3},
    };
    private static final int MIB = 1 << 20;

    private BuiltInTable() {}

    /** The choices over all sizes for calls like this one; empty for a collective whose table is not held here. */
    public static Optional<Steps<Choice>> bySize(Call call) {
        if (call.collective() != Collective.ALLREDUCE) {
            return Optional.empty();
        }
        if (!call.version().atLeast(4, 1)) {
            return Optional.of(release40(call));
        }
        int[] row = {};
        for (int[] band : call.commutative() ? COMMUTATIVE : ORDERED) {
            row = band[0] <= call.ranks() ? band : row;
        }
        Steps.Builder<Choice> steps = new Steps.Builder<>(Choice.DEFAULT);
        for (int i = 1; i < row.length; i += 2) {
            steps.set(row[i], Steps.END, Choice.of(row[i + 1]));
        }
        return Optional.of(steps.build());
    }

    private static Steps<Choice> release40(Call call) {
        Steps<Choice> steps = Steps.of(Choice.of(3)).with(10000, Steps.END, Choice.of(2));
        if (!call.commutative()) {
            return steps;
        }
        long ring = Math.max(10000, (call.ranks() + 1L) * call.type().bytes());
        return steps.with(ring, Steps.END, Choice.of(4))
                .with((long) call.ranks() * MIB + 1, Steps.END, Choice.of(5).with(Parameter.SEGSIZE, MIB));
    }

    /** What the default really runs, after fallbacks. */
    public static Optional<Choice> effective(Call call) {
        return bySize(call).map(steps -> Fallback.effective(call, steps.at(call.bytes())));
    }

    /** The sizes at which the table changes its choice. */
    public static List<Long> switches(Call call) {
        return bySize(call).map(Steps::switches).orElse(List.of());
    }
}
