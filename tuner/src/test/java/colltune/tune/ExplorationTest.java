package colltune.tune;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.execute.Executor;
import colltune.execute.Testbed;
import colltune.model.Progress;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.rules.McaSet;
import colltune.simulation.Costs;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import colltune.simulation.SimulatedRun;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Forced algorithms stand in for transports. Linear takes half the default's time, and nonoverlapping twice as long. */
class ExplorationTest {
    private static Variants.Variant forcing(String name, int algorithm) {
        McaSet set = McaSet.EMPTY
                .with(Mca.USE_RULES, "1")
                .with(Mca.forcedAlgorithm(Collective.ALLREDUCE), Integer.toString(algorithm));
        return new Variants.Variant(name, set, "", _ -> true);
    }

    @Test
    void onlyASetThatWinsAndHasNoVetoIsTaken() {
        Costs costs = (_, choice) -> choice.algorithm() == 1 ? 50 : choice.algorithm() == 2 ? 200 : 100;
        SimulatedCluster cluster = new SimulatedCluster(costs, Jitter.SLIGHT, 1);
        Settings settings = new SimulatedRun(cluster, 8).settings();
        Shape job = settings.shapes().getLast();
        Variants.Variant fast = forcing("fast", 1);
        Variants.Variant vetoed =
                new Variants.Variant("vetoed", fast.set().with("pml", "ob1"), "the site excludes it", _ -> true);
        List<String> notes = new ArrayList<>();
        try (Executor executor = new Executor(cluster, Datatype.INT, 1)) {
            var _ = executor.survey(job, McaSet.EMPTY, List.of(), Executor.NO_DEADLINE, _ -> {});
            Testbed testbed = new Testbed(
                    executor,
                    cluster.machine().installation().platform(),
                    McaSet.EMPTY,
                    executor.placement(job).orElseThrow());
            Exploration.Winners winners = new Exploration(testbed, settings, Progress.SILENT)
                    .run(List.of(forcing("slow", 2), vetoed, fast), notes::add);
            assertThat(winners.settings()).isEqualTo(fast.set());
            assertThat(notes.getLast()).contains(Texts.factor(winners.gain().speedup()) + " (");
        }
        assertThat(notes)
                .satisfiesExactly(
                        note -> assertThat(note).startsWith("Explored slow: no gain"),
                        note -> assertThat(note).endsWith("left out because the site excludes it."),
                        note -> assertThat(note).startsWith("Explored fast: taken"));
    }
}
