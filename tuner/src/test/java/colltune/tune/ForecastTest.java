package colltune.tune;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.simulation.Costs;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import colltune.simulation.SimulatedRun;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The costs are those that {@code bench/run simulation} prints. Its runs take minutes, so they are not made here. */
class ForecastTest {
    @ParameterizedTest
    @CsvSource({"false, 5.5, 10", "true, 35, 12"})
    void itIsNearTheCostOfARunOnTheLargeSimulatedCluster(boolean allCollectives, double minutes, int launches) {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", 64, 128, Costs.EQUAL, Jitter.TEN_PERCENT, 1);
        Layouts layouts = new Layouts(cluster.machine().allocation(), List.of(), false, false);
        SimulatedRun run = new SimulatedRun(cluster, layouts.defaultRanks().toArray(Integer[]::new));
        run.collectives = allCollectives ? Collective.BLOCKING : List.of(Collective.ALLREDUCE);
        run.grid = SimulatedRun.defaultGrid(cluster.slots());
        Forecast forecast =
                Forecast.of(run.settings(), cluster.machine().installation().platform());
        assertThat(forecast.seconds() / 60).isBetween(0.75 * minutes, 1.25 * minutes);
        assertThat((double) forecast.launches()).isBetween(0.75 * launches, 1.25 * launches);
    }
}
