package colltune.platform;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryNeedTest {
    /** The last two columns count blocks on the host: those of the call's own buffers, and the temporary ones. */
    @ParameterizedTest
    @CsvSource({
        "4.1.4,reduce_scatter_block,8,8,72,144",
        "4.1.4,reduce_scatter,8,8,72,144",
        "4.1.4,reduce,64,8,16,26",
        "5.0.11,allreduce,8,8,16,18",
        "6.0,reduce,8,8,16,24",
        "4.1.4,scan,8,8,16,16",
        "4.1.4,exscan,8,8,16,16",
        "4.1.4,alltoall,8,4,64,32",
        "4.1.4,alltoallv,8,4,64,0",
        "4.1.4,allgather,8,4,36,32",
        "4.1.4,bcast,8,4,8,0"
    })
    void countsTheBuffersOfTheHungriestAlgorithm(
            String version, String collective, int ranks, int perHost, long own, long temporary) {
        assertThat(MemoryNeed.of(Version.parse(version), Collective.parse(collective), ranks, perHost, 1000))
                .isEqualTo((double) ((own + temporary) * 1000 + perHost * MemoryNeed.RANK_BYTES));
    }

    @Test
    void aDefaultRunOfOpenMpi6FitsAHostOf128Ranks() {
        assertThat(MemoryNeed.of(Version.parse("6.0"), Collective.ALLREDUCE, 8192, 128, 16 << 20))
                .isLessThan(32.0 * (1 << 30));
    }
}
