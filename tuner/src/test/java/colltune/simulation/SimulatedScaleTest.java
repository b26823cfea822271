package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.execute.Transport;
import colltune.model.Grid;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.tune.Forecast;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only a large cluster shows: calls that take minutes, UCX's set-up, and compute nodes unlike the login node. */
class SimulatedScaleTest {
    /** Links of 3.3 GB/s. A linear Allreduce of 16 MiB on 8,192 ranks takes 82 s. */
    private static final Costs NETWORK = new Costs.Network(2, 3e-4, 1 << 14);

    private static final Choice LINEAR = Choice.of(1);

    @ParameterizedTest
    @ValueSource(ints = {64, 256})
    void noStepIsSilentForAsLongAsItsTimeout(int hosts) {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", hosts, 128, NETWORK, Jitter.SLIGHT, 1);
        SimulatedRun run = new SimulatedRun(cluster, hosts * 128);
        run.grid = SimulatedRun.defaultGrid(hosts * 128);
        SimulatedRun.Outcome outcome = run.run();
        assertThat(outcome.block(hosts * 128).at(16 << 20)).isEqualTo(Choice.of(6));
        assertThat(outcome.checks()).anyMatch(check -> check.startsWith("a non-commutative operation is right"));
        assertThat(cluster.longestSilence).isLessThan(SimulatedCluster.PATIENCE / 4);
    }

    @Test
    void theSummarySaysWhereARuleMakesNonCommutativeCallsLinear(@TempDir Path folder) throws IOException {
        SimulatedCluster cluster =
                new SimulatedCluster((_, choice) -> choice.algorithm() == 6 ? 50 : 100, Jitter.SLIGHT, 1);
        SimulatedRun run = new SimulatedRun(cluster, 8);
        run.grid = new Grid(256, 1024, Datatype.INT);
        assertThat(run.into(folder).notes())
                .anyMatch(note -> note.startsWith("Where a rule names rabenseifner, allreduce"));
    }

    /** Under UCX, linear wins only in a launch with the job's own ranks on a host, and on its side of 256 ranks. */
    @ParameterizedTest
    @ValueSource(strings = {"ob1", "ucx"})
    void underUcxEachGroupOfJobsIsMeasuredInALaunchOfItsOwnKind(String pml, @TempDir Path folder) throws IOException {
        SimulatedCluster cluster =
                new SimulatedCluster("4.1.4", 8, 64, (_, choice) -> choice.equals(LINEAR) ? 50 : 100, Jitter.SLIGHT, 1);
        cluster.pml = pml;

        cluster.styles = (call, choice, style) -> {
            Shape launch = cluster.launches.getLast().shape();

            boolean alike = cluster.team.ppn() == call.ranks()
                    || (launch.ppn() == cluster.team.ppn() && (launch.ranks() > 256) == (call.ranks() > 256));
            return choice.equals(LINEAR) && style == Style.PLAIN && !alike && pml.equals("ucx") ? 4 : 1;
        };
        SimulatedRun run = new SimulatedRun(cluster, 4, 8, 128, 256, 384, 512);
        run.grid = new Grid(64, 1024, Datatype.INT);
        var _ = run.into(folder);
        RuleTable table =
                RulesFile.read(folder.resolve("tuned.rules"), cluster.version).table();
        assertThat(Stream.of(4, 8, 128, 256, 384, 512)
                        .map(ranks -> table.block(Collective.ALLREDUCE, ranks).at(256)))
                .containsOnly(LINEAR);
        // Other transports need no such launch.
        assertThat(cluster.launches.stream().anyMatch(launch -> launch.shape().equals(new Shape(256, 64))))
                .isEqualTo(pml.equals("ucx"));
    }

    @Test
    void aCountInTheMiddleIsCheckedAtItsRealSizeToo() {
        SimulatedCluster cluster = new SimulatedCluster(Costs.EQUAL, Jitter.SLIGHT, 1);
        cluster.costs = (call, choice) -> !choice.equals(LINEAR)
                ? 100
                : call.ranks() == 4 && cluster.launches.getLast().shape().ranks() == 4 ? 150 : 50;
        SimulatedRun.Outcome outcome = new SimulatedRun(cluster, 3, 4, 5, 6).run();
        assertThat(Stream.of(3, 4, 5, 6).map(ranks -> outcome.block(ranks).at(1000)))
                .containsExactly(LINEAR, Choice.DEFAULT, LINEAR, LINEAR);
    }

    @Test
    void theMemoryThatCountsIsThatOfAComputeNode() {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", 2, 128, NETWORK, Jitter.SLIGHT, 1);
        Settings settings = new SimulatedRun(cluster, 256).settings();
        cluster.memory = 4L << 30;
        assertThatThrownBy(() -> settings.checkMemory(cluster.machine())).hasMessageContaining("a host has 4.0 GiB");
    }

    @Test
    void theForecastIsARangeUntilTheLinksHaveBeenMeasured() {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", 3, 1, NETWORK, Jitter.SLIGHT, 1);
        Settings settings = new SimulatedRun(cluster, 3).settings();
        Platform platform = Platform.assumed(cluster.version);
        Forecast blind = Forecast.of(settings, platform);
        Forecast slow = Forecast.of(settings, platform, Transport.UNKNOWN, OptionalDouble.of(0.2), 1);
        assertThat(List.of(blind.secondsLow(), blind.seconds(), blind.secondsHigh(), slow.seconds()))
                .isSorted()
                .doesNotHaveDuplicates();
        assertThat(List.of(slow.secondsLow(), slow.secondsHigh())).containsOnly(slow.seconds());
    }

    @Test
    void underUcxTheForecastHasAJobForEachGroup() {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", 64, 128, NETWORK, Jitter.SLIGHT, 1);
        Settings settings = new SimulatedRun(cluster, 16, 64, 256, 1024, 8192).settings();
        assertThat(Forecast.of(
                                settings,
                                Platform.assumed(cluster.version),
                                Transport.UCX_PML,
                                OptionalDouble.empty(),
                                1)
                        .jobs())
                .containsExactly(new Shape(8192, 128), new Shape(256, 128), new Shape(64, 1));
    }
}
