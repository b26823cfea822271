package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.model.Grid;
import colltune.model.JobMix;
import colltune.model.Progress;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.site.NightLog;
import colltune.site.Nightly;
import colltune.store.Event;
import colltune.testing.Cli;
import colltune.tune.Layouts;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nights on a simulated cluster of 64 nodes: for its own jobs, and on just 4 of its nodes. */
class LargeSiteTest {
    private static final Choice LINEAR = Choice.of(1);
    private static final Grid GRID = new Grid(256, 4096, Datatype.INT);

    @TempDir
    Path folder;

    private int nights;

    private Path site() {
        return folder.resolve("site");
    }

    private Nightly.Result night(SimulatedCluster cluster, Settings settings) throws IOException {
        return Nightly.run(
                new Nightly.Options(site(), "", 3, 30, ++nights),
                _ -> {},
                _ -> cluster.machine(),
                (machine, nightly) -> nightly.tune(machine, settings, Progress.SILENT));
    }

    @Test
    void aNightForAMonthsJobsSaysHowMuchWorkGetsASetAndStoresNoName() throws IOException {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", 4, 128, withBest(1, 1), Jitter.SLIGHT, 1);
        Path file = Files.writeString(folder.resolve("jobs.txt"), SimulatedMonth.sacct(2000, 1));
        Settings settings = SimulatedMonth.plan(file, cluster, GRID, 45).withBudget(3600);
        Nightly.Result result = night(cluster, settings);
        assertThat(result.coreHoursCovered())
                .contains(settings.served().orElseThrow().share());
        assertThat(result.coreHoursCovered().orElseThrow()).isBetween(0.05, 0.3);
        assertThat(NightLog.of(result)).contains("The most work without one is on 64 hosts with 128 ranks each");
        assertThat(site().resolve("colltune.prom")).content().containsPattern("core_hours_covered_ratio\\S+ 0\\.[012]");
        assertThat(site().resolve("index.html")).content().contains("% of the core-hours");

        JobMix.Served withAllNodes = SimulatedMonth.plan(
                        file, new SimulatedCluster("5.0.11", 64, 128, Costs.EQUAL, Jitter.SLIGHT, 1), GRID, 3600)
                .served()
                .orElseThrow();
        assertThat(withAllNodes.share()).isGreaterThan(0.9);
        assertThat(Cli.exec("grep -r secret-pro %s", site()).code()).isEqualTo(1);
    }

    private Nightly.Result night(int hosts, Costs costs) throws IOException {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", hosts, 8, costs, Jitter.TEN_PERCENT, nights);
        SimulatedRun run = new SimulatedRun(
                cluster,
                new Layouts(cluster.machine().allocation(), List.of(), false, false)
                        .defaultRanks()
                        .toArray(Integer[]::new));
        run.grid = GRID;
        return night(cluster, run.settings());
    }

    private static Costs withBest(int algorithm, double scale) {
        return (_, choice) -> scale * (choice.algorithm() == algorithm ? 50 : 100);
    }

    private List<Choice> deployed(Integer... ranks) throws IOException {
        RuleTable table = RulesFile.read(site().resolve("current/tuned.rules"), Version.parse("5.0.11"))
                .table();
        return Stream.of(ranks)
                .map(count -> table.block(Collective.ALLREDUCE, count).at(1024))
                .toList();
    }

    @Test
    void rulesOfOneLargeRunSurviveAMonthOfSmallNightsUntilAChangeMakesThemDoubtful() throws IOException {
        night(64, withBest(1, 1));
        String rules = Files.readString(site().resolve("current/tuned.rules"));
        assertThat(deployed(3, 16, 64, 200, 512)).containsOnly(LINEAR);
        for (int night = 0; night < 31; night++) {
            assertThat(night(4, withBest(1, 1)).untimed()).singleElement().satisfies(large -> {
                assertThat(large.inDoubt()).isFalse();
                assertThat(large.toRanks()).isEqualTo(512);
            });
        }
        assertThat(site().resolve("current/tuned.rules")).hasContent(rules);
        assertThat(site().resolve("index.html"))
                .content()
                .contains("on more than 4 hosts, up to 512 ranks, were last timed on");

        assertThat(NightLog.of(night(4, withBest(1, 3)))).contains("are doubtful", "slower than then");
        assertThat(site().resolve("colltune.prom")).content().containsPattern("doubtful_collectives\\S+ 1");
        assertThat(site().resolve("index.html")).content().containsPattern("notice\">[^<]*are doubtful");
        assertThat(deployed(64, 512)).containsOnly(LINEAR);

        assertThat(night(64, withBest(1, 3)).untimed()).isEmpty();
        assertThat(night(4, withBest(1, 3)).untimed()).noneMatch(Event.Untimed::inDoubt);
    }

    @Test
    void aSmallNightAddsNoRuleThatTheLeadersOfLargeJobsWouldObey() throws IOException {
        night(16, withBest(1, 1));
        night(4, (_, choice) -> choice.algorithm() == 6 ? 60 : choice.equals(LINEAR) ? 150 : 300);
        assertThat(deployed(3, 4, 24, 32)).containsOnly(Choice.of(6));
        assertThat(deployed(6, 8, 13, 16, 128)).containsOnly(LINEAR);
    }

    @Test
    void aRuleThatLosesOnTheSmallNightsLeavesALastingDoubt() throws IOException {
        night(16, withBest(1, 1));
        Costs linearIsSlow =
                (call, choice) -> choice.equals(LINEAR) && call.ranks() == 24 ? 300 : choice.equals(LINEAR) ? 50 : 100;
        assertThat(night(4, linearIsSlow).withdrawn()).isNotEmpty();
        assertThat(night(4, linearIsSlow).untimed())
                .singleElement()
                .satisfies(large -> assertThat(large.lost()).contains("loses to the default"));
        // The night withdrew one rule, and then promoted another. A rollback undoes one step.
        assertThat(Cli.offline("rollback --site %s", site()).succeeded().err()).isEmpty();
        assertThat(Cli.offline("rollback --site %s", site()).succeeded().err()).contains("this undoes a withdrawal");
        Cli.offline("rollback --site %s --to 1", site()).succeeded();
        assertThat(site().resolve("index.html")).content().doesNotContain("doubtful");
    }
}
