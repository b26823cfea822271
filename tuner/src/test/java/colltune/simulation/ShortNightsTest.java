package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.execute.Executor;
import colltune.model.Grid;
import colltune.site.Nightly;
import colltune.site.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nights whose budget is too short for their work, on the simulated clock. */
class ShortNightsTest {
    private static final Costs LINEAR_WINS =
            (call, choice) -> (300 + call.bytes() / 100.0) * (choice.algorithm() == 1 ? 0.5 : 1);

    /** Large calls take long, and there is nothing to verify. */
    private static final Costs SLOW_AND_EQUAL = (call, _) -> 300 + call.bytes() / 5.0;

    @TempDir
    Path site;

    @TempDir
    Path elsewhere;

    private List<Collective> collectives = List.of(Collective.ALLREDUCE);
    private List<Integer> ppn = List.of(2);
    private int nights;
    private double used;

    /** The seconds that a first night takes without a budget. */
    private double needed(Costs costs) throws IOException {
        night(elsewhere, costs, Executor.NO_DEADLINE);
        nights = 0;
        return used;
    }

    private Nightly.Result night(Costs costs, double budget) throws IOException {
        return night(site, costs, budget);
    }

    private Nightly.Result night(Path folder, Costs costs, double budget) throws IOException {
        SimulatedCluster cluster = new SimulatedCluster("4.1.4", 4, 4, costs, Jitter.SLIGHT, ++nights);
        SimulatedRun run = new SimulatedRun(cluster, 4, 8);
        run.ppn = ppn;
        run.collectives = collectives;
        run.grid = new Grid(256 << 10, 4 << 20, Datatype.INT);
        run.budget = budget;
        Nightly.Result result = run.night(folder, 30, nights);
        used = cluster.now();
        return result;
    }

    private List<String> tuned() throws IOException {
        return Site.read(site).history().getLast().tuned();
    }

    private String gauges() throws IOException {
        return Files.readString(site.resolve("colltune.prom"));
    }

    @Test
    void aNightThatRanOutOfTimeSaysSoAndTheNextGoesOn() throws IOException {
        assertThat(night(SLOW_AND_EQUAL, 40).reason())
                .contains("the time ran out")
                .doesNotContain("no difference");
        assertThat(tuned()).isEmpty();
        assertThat(gauges())
                .containsPattern("last_run_out_of_time\\{.*} 1")
                .containsPattern("unfinished_series\\{.*} 2");
        assertThat(site.resolve("index.html")).content().contains("ran out of time");

        assertThat(night(SLOW_AND_EQUAL, 4000).reason()).contains("no difference");
        assertThat(tuned()).hasSize(2);
        assertThat(gauges()).containsPattern("last_run_out_of_time\\{.*} 0");
    }

    @Test
    void shortNightsGetThroughEverySeriesOnce() throws IOException {
        collectives = List.of(Collective.ALLREDUCE, Collective.BCAST, Collective.SCAN);
        double budget = 0.75 * needed(LINEAR_WINS);
        assertThat(night(LINEAR_WINS, budget).reason()).contains("the time ran out");
        List<String> done = new ArrayList<>(tuned());
        while (gauges().matches("(?s).*last_run_out_of_time\\{[^\n]*} 1.*") && nights < 10) {
            night(LINEAR_WINS, budget);
            done.addAll(tuned());
        }
        assertThat(done).hasSize(6).doesNotHaveDuplicates();
        assertThat(night(LINEAR_WINS, budget).run()).isEmpty();
    }

    /** The second night tunes a cheap collective, and has no time for the deployed rules of a dear one in its new layout. */
    @Test
    void aNewLayoutStaysDueUntilTheDeployedRulesAreTimedInIt() throws IOException {
        Costs costs = (call, choice) ->
                (call.collective() == Collective.SCAN ? 300 : 300 + call.bytes()) * (choice.algorithm() == 1 ? 0.5 : 1);
        night(costs, Executor.NO_DEADLINE);
        collectives = List.of(Collective.SCAN);
        ppn = List.of(2, 4);
        assertThat(night(costs, 120).reason()).contains("before all deployed rules were timed");
        assertThat(tuned()).isNotEmpty().allMatch(series -> series.endsWith("2 per host"));
        assertThat(Site.read(site).current().audiences().get("").fits(2, 4)).isFalse();

        night(costs, Executor.NO_DEADLINE);
        assertThat(Site.read(site).current().audiences().get("").fits(2, 4)).isTrue();
    }

    @Test
    void aSeriesThatNoNightCanFinishHoldsUpNoOther() throws IOException {
        collectives = List.of(Collective.ALLREDUCE, Collective.SCAN);
        List<String> done = new ArrayList<>();
        while (nights < 6) {
            night((call, _) -> call.collective() == Collective.SCAN ? 300 : 300 + call.bytes(), 60);
            done.addAll(tuned());
        }
        assertThat(done).containsExactlyInAnyOrder("scan, 4 ranks, 2 per host", "scan, 8 ranks, 2 per host");
        assertThat(gauges()).containsPattern("unfinished_series\\{.*} 2");
    }

    @Test
    void aSearchThatHadToPauseButThenFinishedIsNotOutOfTime() throws IOException {
        // Most of the work is the search, which at first gets under half of the budget.
        double budget = 1.3 * needed(SLOW_AND_EQUAL);
        assertThat(night(SLOW_AND_EQUAL, budget).reason()).doesNotContain("ran out");
        assertThat(used).isGreaterThan(0.6 * budget);
        assertThat(tuned()).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(doubles = {40, 55, 70})
    void aNightThatRunsOutOfTimeHasUsedIt(double budget) throws IOException {
        String reason = night(SLOW_AND_EQUAL, budget).reason();
        assertThat(used).isBetween(2 * budget / 3, budget);
        assertThat(reason).contains("the time ran out");
    }
}
