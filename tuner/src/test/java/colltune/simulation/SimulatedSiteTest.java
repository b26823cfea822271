package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.diagnose.Investigation;
import colltune.execute.Executor;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.rules.Audience;
import colltune.rules.McaFile;
import colltune.rules.RulesFile;
import colltune.site.Nightly;
import colltune.site.Rollback;
import colltune.site.Site;
import colltune.store.Event;
import colltune.store.Spike;
import colltune.testing.Cli;
import colltune.tune.SpikeFix;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nights and investigations on the simulated cluster, with real folders. */
class SimulatedSiteTest {
    private static final Choice LINEAR = Choice.of(1);
    private static final Grid WIDE = new Grid(64, 64 << 10, Datatype.INT);

    @TempDir
    Path folder;

    private final List<String> warnings = new ArrayList<>();
    private List<Collective> collectives = List.of(Collective.ALLREDUCE);
    private List<Integer> ppn = List.of(2);
    private Grid grid = new Grid(512, 4096, Datatype.INT);
    private Jitter jitter = Jitter.SLIGHT;
    private String name = "site";
    private String partition = "";
    private String accepted = "";
    private int retuneAfter = 30;
    private int nights;

    private Path site() {
        return folder.resolve(name);
    }

    private List<Event> history() throws IOException {
        return Site.read(site()).history();
    }

    private String gauges() throws IOException {
        return Files.readString(site().resolve("colltune.prom"));
    }

    private SimulatedCluster cluster(double linear) {
        return new SimulatedCluster(
                "5.0.11", 4, 2, (_, choice) -> choice.equals(LINEAR) ? linear : 100, jitter, ++nights);
    }

    private Nightly.Result night(SimulatedCluster cluster) throws IOException {
        return night(cluster, 6);
    }

    private Nightly.Result night(SimulatedCluster cluster, Integer... ranks) throws IOException {
        SimulatedRun run = new SimulatedRun(cluster, ranks);

        run.grid = grid;
        run.collectives = collectives;
        run.ppn = ppn;
        return Nightly.run(
                new Nightly.Options(site(), partition, 3, retuneAfter, nights, accepted, false),
                warnings::add,
                _ -> cluster.machine(),
                (machine, nightly) -> nightly.tune(machine, run.settings(), Progress.SILENT));
    }

    private Choice deployed(long size) throws IOException {
        return deployed(6, size);
    }

    private Choice deployed(int ranks, long size) throws IOException {
        return deployed("current", ranks, size);
    }

    private Choice deployed(String set, int ranks, long size) throws IOException {
        return RulesFile.read(site().resolve(set).resolve("tuned.rules"), Version.parse("5.0.11"))
                .table()
                .block(Collective.ALLREDUCE, ranks)
                .at(size);
    }

    @Test
    void aGainIsPromotedOnceAndWithdrawnWhenItTurnsIntoALoss() throws IOException {
        jitter = Jitter.TEN_PERCENT;
        assertThat(night(cluster(50)).decision()).isEqualTo(Event.Kind.PROMOTED);
        assertThat(night(cluster(50)).decision()).isEqualTo(Event.Kind.KEPT);
        assertThat(deployed(1024)).isEqualTo(LINEAR);
        assertThat(night(cluster(200)).withdrawn()).anyMatch(text -> text.contains("loses to the default"));
        assertThat(deployed(1024)).isEqualTo(Choice.DEFAULT);
    }

    @Test
    void killedRanksDisturbedLaunchesAndALostHostWithdrawNothing() throws IOException {
        grid = WIDE;
        jitter = Jitter.TEN_PERCENT;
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
        grid = WIDE;
        night(cluster(50));
        SimulatedCluster cluster = cluster(50);
        cluster.styles = (call, choice, style) ->
                choice.equals(LINEAR) && style == Style.COSTLY && call.bytes() > 10_000 ? 4 : 1;
        assertThat(night(cluster).withdrawn()).anyMatch(text -> text.contains("with long doubles"));
        assertThat(List.of(deployed(1024), deployed(20_000))).containsExactly(LINEAR, Choice.DEFAULT);
    }

    @Test
    void anInvestigationFindsASwitchOfTheTableAndItsFix() throws IOException {
        SimulatedCluster cluster =
                new SimulatedCluster((_, choice) -> choice.algorithm() == 6 ? 100 : 300, Jitter.SLIGHT, 1);
        Spike spike = investigate(cluster);
        assertThat(spike.cause()).isEqualTo(Spike.Cause.ALGORITHM);
        assertThat(spike.edges()).extracting(Spike.Edge::above).containsExactly(8192L);
        assertThat(spike.fixes()).singleElement().satisfies(fix -> {
            assertThat(fix.name()).isEqualTo("rabenseifner");
            assertThat(fix.gain()).isBetween(2.8, 3.2);
            assertThat(fix.commands())
                    .hasSize(2)
                    .allMatch(line -> line.contains("fix/tuned.rules") && !line.contains("start-rank"));
            assertThat(fix.caveat()).contains("from 2 KiB to 8188 B");
        });
    }

    @Test
    void aSpikeThatOnlyRingMendsGetsAGuardedSet() throws IOException {
        Spike spike = investigate(new SimulatedCluster(
                (call, choice) -> choice.algorithm() == 4 || call.bytes() < 8188 ? 100 : 300, Jitter.SLIGHT, 1));
        assertThat(spike.fixes()).singleElement().satisfies(fix -> {
            assertThat(fix.name()).isEqualTo("ring");
            assertThat(fix.command()).contains("fix/tuned.rules", "fix/guarded/start-rank ./your_program");
            assertThat(fix.otherCommand().orElseThrow()).contains("srun -n 8", "fix/guarded/start-rank ./your_program");
        });
        assertThat(RulesFile.read(folder.resolve("fix/tuned.rules"), Version.parse("4.1.4"))
                        .table()
                        .isEmpty())
                .isTrue();
    }

    private Spike investigate(SimulatedCluster cluster) throws IOException {
        Series series = new Series(Collective.ALLREDUCE, new Shape(8, 0));
        SpikeFix fix = new SpikeFix(cluster.machine(), series, folder.resolve("fix"), Executor.NO_DEADLINE);
        return new Investigation(
                        cluster.machine(), series, Datatype.INT, Executor.NO_DEADLINE, fix::find, Progress.SILENT)
                .run(8188, _ -> {});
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

    private static SimulatedCluster network(String version, double scale, int best, long seed) {
        return new SimulatedCluster(
                version,
                4,
                2,
                (call, choice) -> scale * (100 + call.bytes() / 200.0) * (choice.algorithm() == best ? 0.55 : 1),
                Jitter.TEN_PERCENT,
                seed);
    }

    @Test
    void anUnchangedNightIsCheapAndStillSeesASlowerLink() throws IOException {
        grid = WIDE;
        SimulatedCluster first = network("5.0.11", 1, 1, 1);
        night(first);
        SimulatedCluster second = network("5.0.11", 1, 1, 2);
        assertThat(night(second).run()).isEmpty();
        assertThat(second.now()).isLessThan(first.now() / 2);
        Nightly.Result slower = night(network("5.0.11", 3, 1, 3));
        assertThat(slower.drift()).singleElement().asString().contains("slower than on earlier nights");
        assertThat(slower.run()).isNotEmpty();
    }

    @Test
    void aDifferenceFromOneEarlierNightIsTunedForButIsNoDrift() throws IOException {
        night(network("5.0.11", 1, 1, 1));
        Nightly.Result second = night(network("5.0.11", 3, 1, 2));
        assertThat(second.drift()).isEmpty();
        assertThat(second.run()).isNotEmpty();
    }

    @Test
    void aGainInOneLayoutIsPublishedAndWithdrawnInThatLayoutsSet() throws IOException {
        ppn = List.of(2, 4);
        for (double spread : List.of(50.0, 200.0)) {
            SimulatedCluster cluster = new SimulatedCluster("4.1.4", 2, 4, Costs.EQUAL, Jitter.TEN_PERCENT, ++nights);
            cluster.costs = (_, choice) -> !choice.equals(LINEAR) ? 100 : cluster.team.ppn() == 2 ? spread : 130;
            String page = Files.readString(Path.of(night(cluster, 4).run(), "report.html"));
            assertThat(
                            page.contains(
                                    "Through ppn-2/, jobs on 2 hosts with 2 ranks each get further rules for allreduce on 4 ranks, between 512 B and 4 KiB"))
                    .isEqualTo(spread < 100);
            assertThat(List.of(deployed(4, 1024), deployed("current/ppn-2", 4, 1024)))
                    .containsExactly(Choice.DEFAULT, spread < 100 ? LINEAR : Choice.DEFAULT);
            assertThat(site().resolve("current/ppn-4")).doesNotExist();
        }
    }

    @Test
    void aNarrowRuleIsPublishedOnTheFirstNight() throws IOException {
        grid = WIDE;
        night(new SimulatedCluster(
                "5.0.11",
                4,
                2,
                (call, choice) -> !choice.equals(LINEAR) ? 100 : call.bytes() >= 3000 && call.bytes() < 6000 ? 56 : 115,
                Jitter.SLIGHT,
                1));
        assertThat(deployed(4096)).isEqualTo(LINEAR);
    }

    @Test
    void onlyTheCollectiveThatChangedIsTunedAndReplaced() throws IOException {
        collectives = List.of(Collective.ALLREDUCE, Collective.SCAN);
        night(cluster(50));
        SimulatedCluster cluster = cluster(50);
        cluster.costs = (call, choice) -> call.collective() == Collective.SCAN
                ? (choice.equals(LINEAR) ? 300 : 100)
                : choice.equals(LINEAR) ? 50 : 100;
        Nightly.Result result = night(cluster);
        assertThat(result.reason()).contains("scan rules").doesNotContain("allreduce");
        assertThat(history().getLast().tuned()).containsExactly("scan, 6 ranks, 2 per host");
        assertThat(deployed(1024)).isEqualTo(LINEAR);
    }

    @Test
    void otherHardwareGetsASiteOfItsOwn() throws IOException {
        partition = "fast";
        night(cluster(50));
        partition = "slow/old";
        Nightly.Result other = night(cluster(2000));
        assertThat(other.site()).isEqualTo(site().resolve("partitions/slow_old").toString());
        assertThat(Stream.concat(other.withdrawn().stream(), other.drift().stream()))
                .isEmpty();
        partition = "fast";
        for (int night = 0; night < 2; night++) {
            SimulatedCluster newer = cluster(200);
            newer.processor = "Another CPU";
            assertThat(night(newer).site()).endsWith("partitions/fast");
        }
        assertThat(night(new SimulatedCluster("5.0.11", 1, 2, Costs.EQUAL, Jitter.SLIGHT, 1), 2)
                        .site())
                .endsWith("partitions/fast-2");
        assertThat(history()).hasSize(1);
        assertThat(night(cluster(50)).site()).isEqualTo(site().toString());
        assertThat(deployed(1024)).isEqualTo(LINEAR);
    }

    @Test
    void nightsOnTwoNetworksOfOnePartitionLeaveEachOtherAlone() throws IOException {
        partition = "all";
        night(cluster(50));
        accepted = "1:ob1,0x101b";
        for (int night = 0; night < 2; night++) {
            SimulatedCluster other = cluster(2000);
            other.network = "0x101b";
            assertThat(night(other).site()).endsWith("partitions/all");
            Nightly.Result own = night(cluster(50));
            assertThat(own.site()).isEqualTo(site().toString());
            assertThat(own.withdrawn()).isEmpty();
        }
        assertThat(history())
                .extracting(Event::kind)
                .containsExactly(Event.Kind.PROMOTED, Event.Kind.KEPT, Event.Kind.KEPT);
        assertThat(site().resolve("partitions/all/current/env.sh")).content().contains("0x101b");
    }

    @Test
    void aSlowHostIsNamedAndLeftOut() throws IOException {
        SimulatedCluster cluster = cluster(50);
        cluster.slowHost = OptionalInt.of(0);
        assertThat(night(cluster, 6, 8).slowHosts()).singleElement().asString().startsWith("simulated0");
        assertThat(List.of(deployed(6, 1024), deployed(8, 1024))).containsExactly(LINEAR, Choice.DEFAULT);
        assertThat(gauges()).containsPattern("slow_hosts\\{.*} 1");
    }

    @Test
    void aMovedSiteIsWrittenAnewAndARollbackPassesOverThat() throws IOException {
        night(cluster(50));
        Files.move(site(), folder.resolve("moved"));
        name = "moved";
        night(cluster(50));
        assertThat(history())
                .extracting(Event::kind)
                .containsExactly(Event.Kind.PROMOTED, Event.Kind.REPUBLISHED, Event.Kind.KEPT);
        assertThat(Path.of(
                        McaFile.read(site().resolve("current/mca-params.conf")).get(Mca.RULES_FILE)))
                .exists()
                .startsWith(site());
        Rollback.run(Site.read(site()), "", warnings::add);
        assertThat(Site.read(site()).current().copyOf()).isEqualTo("00001");
    }

    @Test
    void aReleaseThatJobsDoNotObeyAndAnInternalErrorAreFailures() throws IOException {
        night(cluster(50));
        SimulatedCluster deaf = cluster(50);
        deaf.ignoresRules = launch -> launch.mca().get(Mca.RULES_FILE).contains("releases");
        assertThatThrownBy(() -> night(deaf)).hasMessageContaining("not in effect");
        assertThat(gauges()).containsPattern("last_run_success\\{.*} 0").containsPattern("current_in_effect\\{.*} 0");
        SimulatedCluster broken = cluster(50);
        broken.costs = (_, _) -> {
            throw new ArithmeticException("planted");
        };
        assertThatThrownBy(() -> night(broken)).isInstanceOf(ArithmeticException.class);
        assertThat(history().getLast().reason()).contains("internal error", "planted");
    }

    @Test
    void aLinkInAClosedFolderIsAProblem() throws IOException {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        assertThat(night(cluster(50)).problems()).isEmpty();
        assertThat(gauges()).containsPattern("current_in_effect\\{.*} 1");
        Path closed = Files.createDirectory(
                folder.resolve("closed"),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        Files.createSymbolicLink(closed.resolve("link"), site());
        name = "closed/link";
        assertThat(night(cluster(50)).problems()).singleElement().asString().contains("cannot enter " + closed);
        assertThat(gauges()).containsPattern("current_in_effect\\{.*} 0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{\"format\" : 2, \"number\"", "null", "[1]", "{\"format\" : 2}"})
    void aDamagedHistoryFileBlocksNothing(String content) throws IOException {
        night(cluster(50));
        Files.writeString(site().resolve("history/00001.json"), content);
        assertThat(night(cluster(50)).decision()).isEqualTo(Event.Kind.KEPT);
        assertThat(Rollback.run(Site.read(site()), "", warnings::add).release()).isEqualTo("00001");
        assertThat(warnings).hasSize(2).allMatch(warning -> warning.contains("00001.json is damaged"));
    }

    @Test
    void aRollbackOutlastsThePromotionOfAnotherCollective() throws IOException {
        night(cluster(50));
        Cli.offline("rollback --site %s", site()).succeeded();
        collectives = List.of(Collective.SCAN);
        SimulatedCluster scans = cluster(50);
        scans.costs = (_, choice) -> choice.algorithm() == 2 ? 50 : 100;
        assertThat(night(scans).decision()).isEqualTo(Event.Kind.PROMOTED);
        collectives = List.of(Collective.ALLREDUCE);
        retuneAfter = 1;
        assertThat(night(cluster(50)).reason()).contains("was rolled back");
        assertThat(deployed(1024)).isEqualTo(Choice.DEFAULT);
    }

    @Test
    void nightsGoOnAfterARollbackFromADamagedRelease() throws IOException {
        night(cluster(50));
        Files.writeString(site().resolve("current/release.json"), "{");
        Cli.offline("rollback --site %s", site()).succeeded();
        retuneAfter = 1;
        assertThat(night(cluster(50)).decision()).isEqualTo(Event.Kind.PROMOTED);
    }

    @Test
    void aLayoutInWhichTheSameRulesWinGetsThem() throws IOException {
        for (List<Integer> layouts : List.of(List.of(3), List.of(2))) {
            ppn = layouts;
            night(new SimulatedCluster(
                    "4.1.4", 3, 3, (_, choice) -> choice.equals(LINEAR) ? 50 : 100, Jitter.SLIGHT, ++nights));
            assertThat(Site.read(site()).current().audiences().get("").fits(3, 2))
                    .isEqualTo(layouts.contains(2));
        }
    }

    @Test
    void aLayoutThatANightDidNotTimeKeepsItsRulesAndGetsNoNewOnes() throws IOException {
        ppn = List.of(2);
        night(new SimulatedCluster("4.1.4", 3, 3, (_, choice) -> choice.equals(LINEAR) ? 50 : 100, Jitter.SLIGHT, 1));
        ppn = List.of(3);
        Choice other = Choice.of(2);
        night(new SimulatedCluster(
                "4.1.4",
                3,
                3,
                (_, choice) -> choice.equals(other) ? 20 : choice.equals(LINEAR) ? 50 : 100,
                Jitter.SLIGHT,
                2));
        assertThat(List.of(deployed(1024), deployed("current/ppn-2", 6, 1024))).containsExactly(other, LINEAR);
        Map<String, Audience> audiences = Site.read(site()).current().audiences();
        assertThat(List.of(
                        audiences.get("").fits(2, 3),
                        audiences.get("ppn-2").fits(3, 2),
                        audiences.get("").fits(3, 2),
                        audiences.get("commutative").fits(3, 2)))
                .containsExactly(true, true, false, false);
    }

    @Test
    void aNightWithOneLayoutReachesThatLayoutsDeployedSet() throws IOException {
        ppn = List.of(2, 4);
        SimulatedCluster first = new SimulatedCluster("4.1.4", 2, 4, Costs.EQUAL, Jitter.SLIGHT, 1);
        first.costs = (_, choice) -> !choice.equals(LINEAR) ? 100 : first.team.ppn() == 4 ? 50 : 130;
        night(first, 4);
        ppn = List.of(4);
        SimulatedCluster second = new SimulatedCluster("4.1.4", 2, 4, Costs.EQUAL, Jitter.SLIGHT, 2);
        second.costs = (_, choice) -> choice.equals(LINEAR) ? 50 : 100;
        night(second, 8);
        assertThat(List.of(deployed("current/ppn-4", 8, 1024), deployed("current/ppn-4", 4, 1024)))
                .containsOnly(LINEAR);
        assertThat(deployed("current/ppn-2", 8, 1024)).isEqualTo(Choice.DEFAULT);
        assertThat(Site.read(site()).current().audiences().get("ppn-4").fits(2, 4))
                .isTrue();
    }

    @Test
    void aFailureOnNewHardwareReachesTheNamedSite() throws IOException {
        partition = "old";
        night(cluster(50));
        partition = "new";
        assertThatThrownBy(() -> night(cluster(50), 600)).isInstanceOf(Failure.class);
        assertThat(gauges()).containsPattern("last_run_success\\{.*} 0");
    }

    @Test
    void aMovedSiteIsNotHealthyForItsFurtherSitesAndARollbackNamesItsNewPlace() throws IOException {
        partition = "old";
        night(cluster(50));
        Files.move(site(), folder.resolve("moved"));
        name = "moved";
        partition = "new";
        assertThat(night(cluster(50)).problems()).anyMatch(problem -> problem.contains("does not tell hardware apart"));
        partition = "old";
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        night(cluster(50));
        assertThat(gauges()).containsPattern("current_in_effect\\{.*} 1");
        Cli.offline("rollback --site %s --to 2", site()).succeeded();
        assertThat(Path.of(
                        McaFile.read(site().resolve("current/mca-params.conf")).get(Mca.RULES_FILE)))
                .exists()
                .startsWith(site());
    }

    @Test
    void aRollbackDuringANightHolds() throws IOException {
        night(cluster(50));
        SimulatedCluster cluster = network("5.0.11", 3, 3, 9);
        cluster.ignoresRules = _ -> {
            if (cluster.launches.size() == 4) {
                Cli.offline("rollback --site %s", site()).succeeded();
            }
            return false;
        };
        assertThat(night(cluster).reason()).contains("a rollback came during the night");
        assertThat(Site.read(site()).current().id()).isEqualTo("00001");
        assertThat(history().getLast().tuned()).isEmpty();
        assertThat(gauges()).containsPattern("unfinished_series\\{.*} 1").containsPattern("out_of_time\\{.*} 0");
        assertThat(night(network("5.0.11", 3, 3, 10)).decision()).isEqualTo(Event.Kind.PROMOTED);
    }

    @Test
    void aWithdrawalThatARollbackHeldUpComesTheNextNight() throws IOException {
        night(cluster(50));
        Cli.offline("rollback --site %s", site()).succeeded();
        for (boolean rollback : List.of(true, false)) {
            retuneAfter = rollback ? 1 : 30;
            SimulatedCluster cluster = cluster(50);
            cluster.legalCalls = (_, choice, _) -> choice.equals(LINEAR) ? Status.CRASHED : Status.OK;
            cluster.ignoresRules = _ -> {
                if (rollback && cluster.launches.size() == 4) {
                    Cli.offline("rollback --site %s --to 2", site()).succeeded();
                }
                return false;
            };
            night(cluster);
            assertThat(deployed(1024)).isEqualTo(rollback ? LINEAR : Choice.DEFAULT);
        }
    }

    @Test
    void aYearOfNightsFollowsRealChangesAndMakesFewOthers() throws IOException {
        assertThat(SimulatedYear.run(site(), 1, 5)).satisfies(year -> {
            assertThat(year.needless()).isLessThanOrEqualTo(1);
            assertThat(year.slowestFollowing()).isLessThanOrEqualTo(2);
        });
    }

    @Test
    void theSampleAlertsNameOnlyGaugesThatExist() throws IOException {
        night(cluster(50));
        assertThat(Pattern.compile("colltune_\\w+")
                        .matcher(Files.readString(Cli.ROOT.resolve("samples/alerts.yml")))
                        .results()
                        .map(name -> name.group() + "{")
                        .toList())
                .isNotEmpty()
                .allMatch(gauges()::contains);
    }
}
