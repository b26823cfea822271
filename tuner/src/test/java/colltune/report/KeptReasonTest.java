package colltune.report;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Datatype;
import colltune.model.Grid;
import colltune.model.Style;
import colltune.simulation.Costs;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import colltune.simulation.SimulatedRun;
import colltune.store.Summary;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Why a summary says that the default stays, on known costs. The default is recursive doubling, at 100 us. */
class KeptReasonTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "150, 150, 1, default_won, The default is already best, it was fastest at most sizes",
        "100, 150, 1, tie, The default is already best, a tie",
        "150, 50, 1, unsafe, The guarded set beats the default, 'ring is [12]\\.\\d+x faster at .*B, but it gets some legal calls wrong'",
        "50, 150, 4, loses_elsewhere, The default is kept, 'basic_linear is [12]\\.\\d+x faster at .*B, but [12]\\.\\d+x slower.* when a rank arrives late'"
    })
    void eachKeptRangeHasItsReason(
            double linear, double ring, double whenLate, String reason, String headline, String words)
            throws IOException {
        SimulatedCluster cluster = new SimulatedCluster(
                (_, choice) -> switch (choice.algorithm()) {
                    case 1 -> linear;
                    case 3 -> 100;
                    case 4 -> ring;
                    default -> 150;
                },
                Jitter.SLIGHT,
                1);
        cluster.styles = (_, choice, style) -> choice.algorithm() == 1 && style == Style.LATE ? whenLate : 1;
        SimulatedRun run = new SimulatedRun(cluster, 8);
        run.grid = new Grid(256, 4096, Datatype.INT);
        Summary summary = run.into(folder);
        assertThat(summary.results().getFirst().ranges())
                .extracting(Summary.Range::reason)
                .containsExactly(reason);
        assertThat(SummaryText.of(summary, folder))
                .startsWith(headline)
                .containsAnyOf("No job changes.", "The top-level set changes no job.")
                .containsPattern(words);
    }

    @Test
    void aLargeGainAtFewSizesIsNotHiddenByTheDefaultWinningAtTheOthers() throws IOException {
        SimulatedRun run = new SimulatedRun(
                new SimulatedCluster(
                        (call, choice) -> choice.algorithm() == 3
                                ? 100
                                : choice.algorithm() == 4 && call.bytes() >= 2048 ? 42 : 150,
                        Jitter.SLIGHT,
                        1),
                8);
        run.grid = new Grid(64, 4096, Datatype.INT);
        assertThat(run.into(folder).results().getFirst().ranges())
                .singleElement()
                .satisfies(
                        range -> assertThat(RangeText.kept(range)).containsPattern("ring is 2\\.[34]\\dx faster at"));
    }

    /** Linear is 15% faster at every size, so a run that writes no rule has been beaten by the noise. */
    @ParameterizedTest
    @ValueSource(doubles = {0.1, 0.25})
    void aRuleThatNoiseLeavesUndecidedDoesNotMakeTheDefaultBest(double noise) throws IOException {
        List<String> headlines = new ArrayList<>();
        for (int seed = 1; seed <= 8; seed++) {
            Jitter jitter = new Jitter(noise, 0.6 * noise, noise, 0);
            SimulatedRun run = new SimulatedRun(
                    new SimulatedCluster((_, choice) -> choice.algorithm() == 1 ? 85 : 100, jitter, seed), 8);
            run.grid = new Grid(256, 4096, Datatype.INT);
            headlines.add(GainText.headline(run.into(folder.resolve("run" + seed))));
        }
        assertThat(headlines)
                .contains("The times are too noisy to show which algorithm is best")
                .doesNotContain("The default is already best");
    }

    /** All algorithms are equal, and the times are quiet enough to show that of any rule that is proposed. */
    @Test
    void aTieThatIsShownLeavesTheDefaultBest() throws IOException {
        SimulatedRun run = new SimulatedRun(new SimulatedCluster("5.0.11", 4, 2, Costs.EQUAL, Jitter.SLIGHT, 1), 6);
        run.ppn = List.of(2);
        run.grid = new Grid(64, 64 << 10, Datatype.INT);
        assertThat(GainText.headline(run.into(folder))).isEqualTo("The default is already best");
    }

    @Test
    void aRuleThatEndsForAnotherStyleHasNoCrossover() throws IOException {
        SimulatedCluster cluster =
                new SimulatedCluster((_, choice) -> choice.algorithm() == 1 ? 50 : 100, Jitter.SLIGHT, 1);
        cluster.styles = (call, choice, style) ->
                choice.algorithm() == 1 && style == Style.LATE && call.bytes() > 100_000 ? 4 : 1;
        Summary.Result result =
                new SimulatedRun(cluster, 8).into(folder).results().getFirst();
        assertThat(result.ranges().getLast().reason()).isEqualTo("loses_elsewhere");
        assertThat(result.crossovers()).isEmpty();
    }
}
