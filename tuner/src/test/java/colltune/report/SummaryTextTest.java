package colltune.report;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Datatype;
import colltune.model.Grid;
import colltune.rules.Deployment;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import colltune.simulation.SimulatedRun;
import colltune.store.Summary;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The terminal's summary, of simulated runs with known costs. The default is recursive doubling, at 100 us. */
class SummaryTextTest {
    @TempDir
    Path folder;

    private Summary tune(double linear, double ring) throws IOException {
        SimulatedRun run = new SimulatedRun(
                new SimulatedCluster(
                        (_, choice) -> switch (choice.algorithm()) {
                            case 1 -> linear;
                            case 3 -> 100;
                            case 4 -> ring;
                            default -> 150;
                        },
                        Jitter.SLIGHT,
                        1),
                8);
        run.grid = new Grid(256, 4096, Datatype.INT);
        return run.into(folder);
    }

    @Test
    void itGivesTheGainTheJobsAndTheNextStepsAndEndsWithTheBestSet() throws IOException {
        Summary summary = tune(50, 25);
        assertThat(SummaryText.of(summary, folder))
                .containsSubsequence(
                        "faster than Open MPI's default",
                        "Which jobs change:",
                        "Through guarded/, jobs on one host get further rules for allreduce on 8 ranks",
                        "What to do next:",
                        "colltune compare default " + folder.resolve("guarded") + " -- ")
                .containsPattern(
                        "With the guard \\(a small preloaded library.*\\), the total speed-up is (3\\.9|4\\.0)\\dx: guarded/ adds 1 rule \\(allreduce ring\\)")
                .containsPattern(
                        "That is allreduce of .* on 8 ranks.*, under rule 1 \\(basic_linear\\): about (4|5)\\d\\.\\d us against the default's (9|10)\\d")
                .doesNotContain("adds nothing")
                .endsWith(Deployment.sourcing(folder.resolve("guarded")) + "\n");
    }

    @Test
    void withNoGainFromTheGuardItEndsWithTheTopLevelSet() throws IOException {
        assertThat(SummaryText.of(tune(50, 150), folder)).endsWith(Deployment.sourcing(folder) + "\n");
    }

    @Test
    void aRunWithNoRulesVerifiesNothingAndDeploysNothing() throws IOException {
        assertThat(SummaryText.of(tune(150, 150), folder))
                .contains("No job changes.")
                .doesNotContain("Verified", "env.sh", "mca-params");
    }

    @Test
    void theGuardIsNotRecommendedForRulesThatALayoutHasWithoutIt() throws IOException {
        Path times = Files.writeString(
                folder.resolve("times.csv"), "collective,ranks,ppn,bytes,algorithm,usec\n" + """
                        allreduce,4,2,64,default,20
                        allreduce,4,2,64,basic_linear,10
                        allreduce,4,4,64,default,20
                        allreduce,4,4,64,basic_linear,40
                        """.repeat(5));
        assertThat(Cli.offline("fit %s --target 4.1.4 --out %s", times, folder.resolve("fit"))
                        .succeeded()
                        .out())
                .contains("ppn-2/", "colltune check --live " + folder.resolve("fit/ppn-2") + " --ppn 2\n")
                .doesNotContain("guard");
    }

    @Test
    void aLargeRunNamesItsBestLayoutAndNumbersItsRules() throws IOException {
        StringBuilder times = new StringBuilder("collective,ranks,ppn,bytes,algorithm,usec\n");
        for (int ranks = 4; ranks < 24; ranks++) {
            times.append(("allreduce," + ranks + ",24,64,default,20\nallreduce," + ranks + ",24,64,basic_linear,"
                            + (ranks == 9 ? 5 : 10) + "\n")
                    .repeat(5));
        }
        assertThat(Cli.offline(
                                "fit %s --target 4.1.4 --out %s",
                                Files.writeString(folder.resolve("times.csv"), times), folder.resolve("fit"))
                        .succeeded()
                        .out())
                .contains("gains most on 9 ranks on one host: 4.00x.")
                .containsPattern("\n  1 +allreduce +4");
    }

    @Test
    void aCopiedRunIsLoadedFromItsNewPlace() throws IOException {
        Path copy = folder.resolve("copy");
        assertThat(DeployLines.of(tune(50, 150), copy).values())
                .containsExactly("eval \"$(colltune export " + copy + " --format env)\"");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "ring | 1 | 1 | 1 | not timed",
                "binomial | 1 | 1 | 1 | the same algorithm",
                "ring | 1 | 0.98 | 1.02 | 1.00x (0.98-1.02)",
                "ring | 0.9 | 0.85 | 0.95 | 0.90x (0.85-0.95), a loss"
            })
    void aLossIsNoGainAndAnUntimedRangeIsNoTie(String after, double speedup, double low, double high, String text) {
        assertThat(RangeText.speedup(
                        new Summary.Range(4, 8, "binomial", after, 4, 1, "", Optional.empty(), speedup, low, high)))
                .isEqualTo(text);
    }

    private static String line(double overall) {
        return GainText.extra(new Summary.Extra(
                "commutative/",
                "for some jobs",
                2,
                List.of(),
                overall,
                overall - 0.002,
                overall + 0.002,
                1.4,
                "allreduce on 8 ranks, 4 KiB",
                "source env.sh",
                ""));
    }

    @Test
    void anOptInSetThatActsAtFewSizesIsToldByWhatItGainsThere() {
        assertThat(line(1.002))
                .isEqualTo(
                        "commutative/ (for some jobs) adds 2 rules, for a speed-up of up to 1.40x at allreduce on 8 ranks, 4 KiB.");
    }

    @Test
    void anOptInSetThatShowsOverallIsToldByBothGains() {
        assertThat(line(1.1))
                .endsWith(
                        "adds 2 rules, for a speed-up of 1.10x (1.10-1.10) overall and up to 1.40x at allreduce on 8 ranks, 4 KiB.");
    }
}
