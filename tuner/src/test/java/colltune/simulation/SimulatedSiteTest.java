package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.diagnose.Investigation;
import colltune.execute.Runner;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.rules.RulesFile;
import colltune.site.Nightly;
import colltune.site.Site;
import colltune.store.Event;
import colltune.store.Spike;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nights and investigations on the simulated cluster, with real folders. */
class SimulatedSiteTest {
    private static final Choice LINEAR = Choice.of(1);

    @TempDir
    Path folder;

    private int nights;

    private SimulatedCluster cluster(double linear) {
        return new SimulatedCluster(
                "5.0.11", 4, 2, (_, choice) -> choice.equals(LINEAR) ? linear : 100, Jitter.TEN_PERCENT, ++nights);
    }

    private Nightly.Result night(SimulatedCluster cluster) throws IOException {
        return night(cluster, 6);
    }

    private Nightly.Result night(SimulatedCluster cluster, Integer... ranks) throws IOException {
        SimulatedRun run = new SimulatedRun(cluster, ranks);
        run.ppn = List.of(2);
        run.grid = new Grid(64, 64 << 10, Datatype.INT);
        try (Site site = Site.lock(folder)) {
            Nightly nightly = new Nightly(site, _ -> {});
            return nightly.run(
                    _ -> cluster.machine(),
                    30,
                    machine -> nightly.tune(machine, run.settings(), nights, Progress.SILENT));
        }
    }

    private Choice deployed(long size) throws IOException {
        return deployed(6, size);
    }

    private Choice deployed(int ranks, long size) throws IOException {
        return RulesFile.read(folder.resolve("current/tuned.rules"), Version.parse("5.0.11"))
                .table()
                .block(Collective.ALLREDUCE, ranks)
                .at(size);
    }

    @Test
    void aGainIsPromotedOnceAndWithdrawnWhenItTurnsIntoALoss() throws IOException {
        assertThat(night(cluster(50)).decision()).isEqualTo(Event.Kind.PROMOTED);
        assertThat(night(cluster(50)).decision()).isEqualTo(Event.Kind.KEPT);
        assertThat(deployed(1024)).isEqualTo(LINEAR);
        assertThat(night(cluster(200)).withdrawn()).anyMatch(text -> text.contains("loses to the default"));
        assertThat(deployed(1024)).isEqualTo(Choice.DEFAULT);
    }

    @Test
    void killedRanksDisturbedLaunchesAndALostHostWithdrawNothing() throws IOException {
        night(cluster(50));
        for (int night = 0; night < 5; night++) {
            SimulatedCluster cluster = cluster(50);
            cluster.faults = (_, choice) ->
                    choice.equals(LINEAR) && cluster.random.nextInt(150) == 0 ? Status.CRASHED : Status.OK;
            cluster.disturbed = 0.1;
            cluster.hostLostAt = OptionalInt.of(5 + 4 * night);
            Nightly.Result result = night(cluster);
            assertThat(result.withdrawn()).isEmpty();
            assertThat(result.decision()).isEqualTo(Event.Kind.KEPT);
        }
    }

    @Test
    void aDeployedRuleGoesOnlyFromTheSizesAtWhichItLosesInAStyle() throws IOException {
        night(cluster(50));
        SimulatedCluster cluster = cluster(50);
        cluster.styles = (call, choice, style) ->
                choice.equals(LINEAR) && style == Style.COSTLY && call.bytes() > 10_000 ? 4 : 1;
        assertThat(night(cluster).withdrawn()).anyMatch(text -> text.contains("in style costly"));
        assertThat(List.of(deployed(1024), deployed(20_000))).containsExactly(LINEAR, Choice.DEFAULT);
    }

    @Test
    void anInvestigationFindsASwitchOfTheTableAndItsFix() throws IOException {
        SimulatedCluster cluster =
                new SimulatedCluster((_, choice) -> choice.algorithm() == 6 ? 100 : 300, Jitter.SLIGHT, 1);
        Spike spike = new Investigation(
                        cluster.machine(),
                        new Series(Collective.ALLREDUCE, new Shape(8, 0)),
                        Datatype.INT,
                        Runner.NO_DEADLINE,
                        Progress.SILENT)
                .run(8188, _ -> {});
        assertThat(spike.cause()).isEqualTo(Spike.Cause.ALGORITHM);
        assertThat(spike.edges()).extracting(Spike.Edge::above).containsExactly(8192L);
        assertThat(spike.fixes()).singleElement().satisfies(fix -> {
            assertThat(fix.name()).isEqualTo("rabenseifner");
            assertThat(3.0).isBetween(fix.gainLow(), fix.gainHigh());
        });
    }

    @Test
    void aPredictedRuleThatComesToLoseIsWithdrawnThoughTheMeasuredOnesHold() throws IOException {
        night(cluster(50), 4, 8);
        assertThat(deployed(7, 1024)).isEqualTo(LINEAR);
        SimulatedCluster cluster = cluster(50);
        cluster.styles =
                (call, choice, _) -> choice.equals(LINEAR) && call.ranks() % 2 == 1 && call.bytes() > 500 ? 4 : 1;
        night(cluster, 4, 8);
        assertThat(Stream.of(deployed(4, 1024), deployed(7, 1024), deployed(8, 1024)))
                .containsExactly(LINEAR, Choice.DEFAULT, LINEAR);
    }
}
