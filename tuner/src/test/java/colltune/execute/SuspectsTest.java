package colltune.execute;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Datatype;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.rules.McaSet;
import colltune.simulation.Costs;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SuspectsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "mpirun noticed that process rank 3 with PID 0 on node h2 exited on signal 11 (Segmentation fault). | simulated1",
                "Process name: [[31580,1],1] | simulated0",
                "Process name: [prterun-h1-4021@1,2] | simulated1",
                "srun: error: h2: tasks 2-3: Segmentation fault | simulated1",
                "nothing that names a rank | ''"
            })
    void aDeathIsPinnedOnTheHostOfTheRankThatTheLauncherNames(String line, String hosts) {
        Shape shape = new Shape(4, 2);
        try (Executor executor =
                new Executor(new SimulatedCluster("5.0.11", 2, 2, Costs.EQUAL, Jitter.SLIGHT, 1), Datatype.INT, 1)) {
            var _ = executor.survey(shape, McaSet.EMPTY, List.of(), Executor.NO_DEADLINE, _ -> {});
            assertThat(Texts.list(new Cluster.Outcome(Cluster.Ending.CRASHED, List.of(line))
                            .suspects(executor.placement(shape).orElseThrow())))
                    .isEqualTo(hosts);
        }
    }
}
