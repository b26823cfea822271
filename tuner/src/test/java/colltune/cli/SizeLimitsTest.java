package colltune.cli;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import colltune.execute.Executor;
import colltune.model.Grid;
import colltune.model.JobMix;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.scheduler.Allocation;
import colltune.tune.Layouts;
import colltune.tune.Settings;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** How far the sizes of each collective go on 64 hosts with 128 cores each. */
class SizeLimitsTest {
    private static Grid grid(String... arguments) {
        Map<String, Integer> slots = IntStream.range(0, 64).boxed().collect(toMap(host -> "n" + host, _ -> 128));
        Settings settings = CommandLine.populateCommand(new TuneOptions(), arguments)
                .settings(
                        new Layouts(new Allocation(slots, false), List.of(), false, false),
                        Executor.NO_DEADLINE,
                        Platform.assumed(Version.parse("5.0")),
                        JobMix.UNKNOWN,
                        _ -> true);
        return settings.grid();
    }

    /** A buffer may have 128 MiB. With a block for each of 8,192 ranks, that is 16 KiB a block. */
    @ParameterizedTest
    @CsvSource({
        "ALLREDUCE,16777216",
        "BCAST,16777216",
        "REDUCE,16777216",
        "ALLTOALL,16384",
        "ALLGATHER,16384",
        "SCATTER,16384"
    })
    void eachCollectiveHasItsOwnLimit(Collective collective, long largest) {
        Grid grid = grid("--collectives", "all");
        assertThat(grid.of(collective).max()).isEqualTo(largest);
        assertThat(grid.sizes(new Series(collective, new Shape(8192, 128))))
                .startsWith(4L)
                .endsWith(largest);
    }
}
