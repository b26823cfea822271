package colltune.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.launch.LaunchOptions;
import colltune.model.Shape;
import colltune.rules.McaSet;
import colltune.scheduler.Allocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LayoutsTest {
    @TempDir
    Path folder;

    private static Allocation allocation(String host, String hostfile, Map<String, String> environment)
            throws IOException {
        return Allocation.find(new LaunchOptions(
                "",
                Optional.empty(),
                LaunchOptions.Launcher.MPIRUN,
                McaSet.EMPTY,
                List.of(),
                host,
                hostfile,
                "",
                "",
                false,
                false,
                List.of(),
                Duration.ofMinutes(1),
                environment));
    }

    @Test
    void hostsComeFromListsFilesSlurmAndPbs() throws IOException {
        assertThat(allocation("a:4,b,b", "", Map.of()).slots()).isEqualTo(Map.of("a", 4, "b", 2));
        Path hostfile =
                Files.writeString(folder.resolve("hosts"), "# ours\r\na slots=4 max_slots=8\r\n\r\nb  slots = 2\r\n");
        assertThat(allocation("", hostfile.toString(), Map.of()).slots()).isEqualTo(Map.of("a", 4, "b", 2));
        assertThat(allocation(
                                "",
                                "",
                                Map.of("SLURM_JOB_NODELIST", "n[09-10,12],gpu1", "SLURM_TASKS_PER_NODE", "8(x3),2"))
                        .slots())
                .isEqualTo(Map.of("n09", 8, "n10", 8, "n12", 8, "gpu1", 2));
        Path nodefile = Files.writeString(folder.resolve("nodes"), "a\na\nb\n");
        assertThat(allocation("", "", Map.of("PBS_NODEFILE", nodefile.toString()))
                        .slots())
                .isEqualTo(Map.of("a", 2, "b", 1));
    }

    @Test
    void defaultsCoverAllSlotsWithOtherCountsThanPowersOfTwoOnWholeNodesAndOneRankAHost() throws IOException {
        Layouts layouts = new Layouts(allocation("a:5,b:5,c:5,d:5", "", Map.of()), List.of(), false, false);
        assertThat(layouts.defaultRanks()).containsExactly(2, 3, 4, 6, 8, 12, 16, 20);
        assertThat(layouts.shapes(List.of(4, 8, 20)))
                .containsExactly(new Shape(4, 1), new Shape(4, 5), new Shape(8, 5), new Shape(20, 5));
        assertThatThrownBy(() -> layouts.shapes(List.of(21))).hasMessageContaining("too few slots");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            self,tcp ~ ^openib ~ self,tcp,vader
            self ~ '' ~ self,vader,tcp
            self ~ ^tcp ~ ^tcp
            ^vader ~ ^uct,openib ~ ^uct,openib
            ^sm,ofi ~ ^uct ~ ^ofi,uct
            """)
    void addingSharedMemoryKeepsTheSitesExclusionsAndAWayBetweenHosts(String user, String site, String expected) {
        assertThat(Variants.withSharedMemory(user, site, "vader")).isEqualTo(expected);
    }
}
