package colltune.simulation;

import static colltune.algorithms.Collective.BCAST;
import static colltune.algorithms.Collective.IALLREDUCE;
import static colltune.algorithms.Collective.IBCAST;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.model.Demand;
import colltune.model.Grid;
import colltune.model.Layout;
import colltune.model.LoadedSet;
import colltune.model.Platform;
import colltune.model.Program;
import colltune.model.Route;
import colltune.model.Style;
import colltune.rules.Guard;
import colltune.rules.McaFile;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.store.Summary;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One variable of libnbc holds for all sizes and rank counts. */
class SimulatedLibnbcTest {
    private static final String VARIABLE = "coll_libnbc_iallreduce_algorithm";
    private static final Choice RING = Choice.of(1);
    private static final Choice DOUBLING = Choice.of(4);

    @TempDir
    Path folder;

    private static SimulatedRun run(Costs costs) {
        return run(new SimulatedCluster(costs, Jitter.SLIGHT, 1));
    }

    private static SimulatedRun run(SimulatedCluster cluster) {
        SimulatedRun run = new SimulatedRun(cluster, 4, 8);
        run.collectives = List.of(IALLREDUCE);
        run.grid = new Grid(64, 64 << 10, Datatype.INT);
        return run;
    }

    private static String variable(SimulatedRun run) {
        return run.run().sets().top().variables().get(VARIABLE);
    }

    @Test
    void aGainAtOneRankCountIsEnoughAndRingNeedsTheGuard() throws IOException {
        Summary summary = run((call, choice) ->
                        call.ranks() < 8 ? 100 : choice.equals(RING) ? 30 : choice.equals(DOUBLING) ? 60 : 100)
                .into(folder);
        assertThat(summary.everywhere()).containsOnly(Map.entry(VARIABLE, "4"));
        assertThat(summary.ruleList()).extracting(Summary.Rule::toRanks).containsExactly(Integer.MAX_VALUE);
        assertThat(Guard.in(folder.resolve("guarded")).orElseThrow().changes().get(VARIABLE))
                .isEqualTo("1");
        assertThat(McaFile.read(folder.resolve("guarded/mca-params.conf")).get(VARIABLE))
                .isEqualTo("4");
        assertThat(RulesFile.read(folder.resolve("tuned.rules"), Version.parse("4.1.4"))
                        .table()
                        .isEmpty())
                .isTrue();
    }

    @Test
    void aLossAtAnySizeRankCountOrStyleKeepsTheDefault() {
        assertThat(variable(run((call, choice) -> !choice.equals(DOUBLING) ? 100 : call.bytes() < 256 ? 130 : 30)))
                .isEmpty();
        assertThat(variable(run((call, choice) -> !choice.equals(DOUBLING) ? 100 : call.ranks() == 4 ? 130 : 30)))
                .isEmpty();
        SimulatedCluster cluster =
                new SimulatedCluster((_, choice) -> choice.equals(DOUBLING) ? 50 : 100, Jitter.SLIGHT, 1);
        assertThat(variable(run(cluster))).isEqualTo("4");
        cluster.styles = (_, choice, style) -> choice.equals(DOUBLING) && style == Style.OVERLAPPED ? 3 : 1;
        assertThat(variable(run(cluster))).isEmpty();
    }

    @Test
    void aRunForAProfileGoesByTheCallsThatItHolds() {
        Program.Use large = new Program.Use(IALLREDUCE, 8, 0, 32 << 10, Datatype.INT, Style.PLAIN, 1000, 1, 1);
        Program.Use rare = new Program.Use(IALLREDUCE, 4, 0, 64, Datatype.INT, Style.PLAIN, 1, 1e-4, 1e-4);
        for (List<Program.Use> uses : List.of(List.of(large), List.of(large, rare))) {
            SimulatedRun run = run((call, choice) -> !choice.equals(DOUBLING) ? 100 : call.bytes() < 256 ? 300 : 50);
            run.grid = Demand.of(List.of(new Program("job", 2, 0, Set.of(), uses)), Optional.empty())
                    .grid();
            assertThat(variable(run)).isEqualTo(uses.contains(rare) ? "" : "4");
        }
    }

    @Test
    void theVariableIsWatchedInHansPipelineToo() {
        for (boolean slowsHan : List.of(false, true)) {
            SimulatedCluster cluster = new SimulatedCluster("5.0.11", 4, 2, Costs.EQUAL, Jitter.SLIGHT, 1);
            cluster.costs = (call, choice) -> call.collective() == IBCAST && choice.algorithm() == 4 ? 50 : 100;

            SimulatedRun run = new SimulatedRun(cluster, 8);
            run.collectives = List.of(IBCAST);
            run.grid = new Grid(64, 1 << 20, Datatype.INT);
            if (slowsHan) {
                // Only han's leaders have 4 ranks.
                cluster.costs = (call, choice) ->
                        call.collective() != IBCAST || choice.algorithm() != 4 ? 100 : call.ranks() == 4 ? 900 : 50;
            }
            assertThat(run.run().table().steered().contains(IBCAST)).isEqualTo(!slowsHan);
        }
    }

    @Test
    void hansLaterSegmentsGoThroughLibnbc() {
        Platform platform = Platform.assumed(Version.parse("5.0.11"));
        Route route = new LoadedSet(
                        platform,
                        platform.unchanged().with(RuleTable.EMPTY.with(IBCAST, 2, Steps.END, Steps.of(Choice.of(4)))))
                .router()
                .route(BCAST, Layout.filling(8, 2), 1 << 20, Datatype.INT);
        assertThat(route.steps())
                .filteredOn(step -> step.call().collective() == IBCAST)
                .extracting(Route::choice)
                .containsExactly(Choice.of(4));
    }
}
