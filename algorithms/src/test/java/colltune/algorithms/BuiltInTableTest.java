package colltune.algorithms;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

class BuiltInTableTest {
    private static Call call(String version, Collective collective, int ranks, long bytes, boolean commutative) {
        return new Call(Version.parse(version), collective, ranks, bytes, Datatype.INT, commutative);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            4.1.4, ALLGATHER,            2,   1024,    true,  two_proc
            4.1.4, ALLGATHER,            6,   1024,    true,  bruck
            5.0.7, ALLGATHER,            32,  1024,    true,  neighbor
            5.0.7, ALLGATHERV,           5,   256,     true,  ring
            5.0.7, ALLTOALL,             16,  508,     true,  modified_bruck
            5.0.7, ALLTOALL,             16,  512,     true,  linear_sync
            5.0.7, ALLTOALLV,            64,  4,       true,  pairwise
            5.0.7, BARRIER,              4,   0,       true,  linear
            5.0.7, BCAST,                64,  4,       true,  knomial radix=4
            5.0.7, BCAST,                4,   1048576, true,  pipeline
            5.0.7, EXSCAN,               8,   1024,    true,  linear
            5.0.7, GATHER,               4,   262144,  true,  linear_sync
            5.0.7, REDUCE,               4,   4096,    true,  pipeline
            6.0,   REDUCE,               4,   4096,    true,  chain fanout=2
            5.0.7, REDUCE,               2,   4,       true,  linear
            5.0.7, REDUCE,               8,   8192,    false, in-order_binary
            5.0.7, REDUCE_SCATTER,       6,   43688,   true,  recursive_halving
            5.0.7, REDUCE_SCATTER,       6,   43692,   true,  ring
            5.0.7, REDUCE_SCATTER,       6,   43692,   false, non-overlapping
            5.0.7, REDUCE_SCATTER_BLOCK, 4,   8192,    true,  butterfly
            5.0.7, SCATTER,              64,  512,     true,  linear_nb
            4.0.7, ALLGATHER,            8,   6248,    true,  recursive_doubling
            4.0.7, ALLGATHER,            8,   6252,    true,  neighbor
            4.0.7, BARRIER,              6,   0,       true,  bruck
            4.0.7, BCAST,                8,   4096,    true,  split_binary_tree segsize=1024
            4.0.7, BCAST,                64,  1048576, true,  pipeline segsize=8192
            4.0.7, GATHER,               8,   92164,   true,  linear_sync segsize=32768
            4.0.7, REDUCE,               8,   65536,   true,  binary segsize=32768
            4.0.7, REDUCE,               12,  4,       false, in-order_binary
            """)
    void spotValues(String version, Collective collective, int ranks, long bytes, boolean commutative, String runs) {
        Choice choice = BuiltInTable.effective(call(version, collective, ranks, bytes, commutative));
        assertThat(Catalog.describe(collective, choice)).isEqualTo(runs);
    }

    @Test
    void reduceScatterSwitchesOnTheSumOfAllBlocks() {
        assertThat(BuiltInTable.bySize(call("4.1.4", Collective.REDUCE_SCATTER, 3, 0, true))
                        .switches())
                .containsExactly(21846L, 43691L);
    }

    @ParameterizedTest
    @FieldSource("colltune.algorithms.Collective#BLOCKING")
    void theDefaultIsWhatForcingItsAlgorithmGives(Collective collective) {
        for (int ranks : List.of(2, 3, 4, 7, 8, 16, 100, 256, 5000)) {
            for (long bytes = 4; bytes < 1 << 24; bytes *= 2) {
                Call call = call("5.0.11", collective, ranks, bytes, true);
                Choice runs = BuiltInTable.effective(call);
                Algorithm algorithm = Catalog.find(collective, runs.algorithm()).orElseThrow();
                assertThat(algorithm.runsOn(ranks)).isTrue();
                assertThat(Fallback.effective(call, algorithm.forced())).isEqualTo(runs);
            }
        }
    }
}
