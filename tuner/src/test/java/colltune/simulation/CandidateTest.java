package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.platform.CachedNumber;
import colltune.rules.RulesFile;
import colltune.site.NightLog;
import colltune.site.Nightly;
import colltune.site.Site;
import colltune.store.Disk;
import colltune.store.Event;
import colltune.testing.Cli;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nights with --approve manual on the simulated cluster. */
class CandidateTest {
    private static final Choice LINEAR = Choice.of(1);

    @TempDir
    Path site;

    private List<Collective> collectives = List.of(Collective.ALLREDUCE);
    private boolean manual = true;
    private int nights;

    private Nightly.Result night(double linear) throws IOException {
        return night(new SimulatedCluster(
                "4.1.4", 4, 2, (_, choice) -> choice.equals(LINEAR) ? linear : 100, Jitter.SLIGHT, ++nights));
    }

    private Nightly.Result night(SimulatedCluster cluster) throws IOException {
        SimulatedRun run = new SimulatedRun(cluster, 6);
        run.grid = new Grid(512, 4096, Datatype.INT);
        run.collectives = collectives;
        return Nightly.run(
                new Nightly.Options(site, "", 1, 30, nights, "", manual),
                _ -> {},
                _ -> cluster.machine(),
                (machine, nightly) -> nightly.tune(machine, run.settings(), Progress.SILENT));
    }

    private Set<Collective> steered(String link) throws IOException {
        return RulesFile.read(site.resolve(link).resolve("tuned.rules"), Version.parse("4.1.4"))
                .table()
                .steered();
    }

    private Result promote(String options) {
        return Cli.offline("promote --site %s " + options, site);
    }

    @Test
    void aCandidateWaitsIsReplacedPromotedAndRolledBack() throws IOException {
        Nightly.Result first = night(50);
        assertThat(first.decision()).isEqualTo(Event.Kind.CANDIDATE);
        assertThat(NightLog.of(first))
                .contains(
                        "What candidate 00002 would change",
                        "added: allreduce on 6 ranks",
                        "faster than Open MPI's default",
                        "At the worst point of any rule",
                        "candidate/env.sh",
                        "--release 00002");
        assertThat(steered("current")).isEmpty();
        assertThat(site.resolve("candidate/changes.txt"))
                .content()
                .contains("compared with release 00001", "basic_linear");
        assertThat(site.resolve("colltune.prom")).content().containsPattern("candidate_release\\S+ 2");
        assertThat(site.resolve("index.html")).content().contains("Candidate 00002 waits");

        Nightly.Result quiet = night(50);
        assertThat(quiet.run()).isEmpty();
        assertThat(quiet.candidate()).isEqualTo(first.candidate());

        collectives = List.of(Collective.ALLREDUCE, Collective.BCAST);
        assertThat(night(50).candidate().orElseThrow().release()).isEqualTo("00003");
        promote("--release 2").failed(2, "the candidate is release 00003");
        promote("--release 3").succeeded();
        assertThat(Path.of(first.run(), "report.html"))
                .content()
                .contains("The candidate was replaced by a later night");
        assertThat(Disk.list(site.resolve("runs")).getLast().resolve("report.html"))
                .content()
                .contains("The candidate was approved as release 00003", "current/env.sh");
        assertThat(steered("current")).containsExactlyElementsOf(collectives);
        assertThat(Disk.taken(site.resolve("candidate"))).isFalse();
        promote("").failed(2, "has no candidate");
        assertThat(night(50).run()).isEmpty();

        Cli.offline("rollback --site %s --to 2", site).failed(2, "no release 2 was published");
        Cli.offline("rollback --site %s", site).succeeded();
        assertThat(site.resolve("current").toRealPath()).endsWithRaw(Path.of("00001"));
        assertThat(Cli.offline("history --site %s", site).out()).contains("candidate  00002", "was approved by");
    }

    @Test
    void aWithdrawalDoesNotWaitAndNoCandidateBringsTheRuleBack() throws IOException {
        night(50);
        promote("").succeeded();
        collectives = List.of(Collective.ALLREDUCE, Collective.BCAST);
        night(50);
        Nightly.Result result = night(new SimulatedCluster(
                "4.1.4",
                4,
                2,
                (call, choice) -> !choice.equals(LINEAR) ? 100 : call.collective() == Collective.BCAST ? 50 : 200,
                Jitter.SLIGHT,
                9));
        assertThat(result.withdrawn()).isNotEmpty();
        assertThat(steered("current")).isEmpty();
        assertThat(steered("candidate")).contains(Collective.BCAST);
        assertThat(site.resolve("candidate/changes.txt")).content().doesNotContainPattern("allreduce.*basic_linear");
        assertThat(Site.read(site).history())
                .filteredOn(event -> event.kind() == Event.Kind.WITHDRAWN)
                .singleElement()
                .matches(event -> !event.candidate().isEmpty());
    }

    @Test
    void aCandidateWhoseOwnRuleComesToLoseIsDropped() throws IOException {
        night(50);
        assertThat(night(200).candidate()).isEmpty();
        assertThat(Disk.taken(site.resolve("candidate"))).isFalse();
        assertThat(Site.read(site).history())
                .anyMatch(event -> event.reason().matches("from the candidate, .* loses to the default.*"));
    }

    @Test
    void aRejectedCandidateStaysAwayAndADamagedOneIsTunedAgain() throws IOException {
        night(50);
        Files.delete(site.resolve("candidate/rules.json"));
        promote("").failed(2, "is damaged");
        Nightly.Result rejected = night(50);
        assertThat(rejected.candidate().orElseThrow().release()).isEqualTo("00003");
        promote("--reject").succeeded();
        assertThat(Path.of(rejected.run(), "report.html"))
                .content()
                .contains("The candidate was rejected")
                .doesNotContain("current/env.sh");
        assertThat(night(50).candidate()).isEmpty();
        assertThat(steered("current")).isEmpty();
    }

    @Test
    void aNightWithoutApprovalTunesAgainAndDecidesByItself() throws IOException {
        night(50);
        manual = false;
        assertThat(night(50).decision()).isEqualTo(Event.Kind.PROMOTED);
        assertThat(Disk.taken(site.resolve("candidate"))).isFalse();
    }

    @Test
    void aNightGoesOnFromACandidateThatIsApprovedMeanwhile() throws IOException {
        night(50);
        collectives = List.of(Collective.ALLREDUCE, Collective.BCAST);
        SimulatedCluster cluster = new SimulatedCluster("4.1.4", 4, 2, Costs.EQUAL, Jitter.SLIGHT, 9);
        AtomicBoolean approved = new AtomicBoolean();
        cluster.costs = (call, choice) -> {
            if (cluster.launches.size() > 4 && !approved.getAndSet(true)) {
                promote("").succeeded();
            }
            return choice.equals(LINEAR) ? 50 : 100;
        };
        assertThat(night(cluster).decision()).isEqualTo(Event.Kind.CANDIDATE);
        assertThat(steered("current")).containsExactly(Collective.ALLREDUCE);
        assertThat(steered("candidate")).containsExactlyElementsOf(collectives);
    }

    @Test
    void aCandidateOutlivesAnEditedRelease() throws IOException {
        night(50);
        Files.writeString(site.resolve("current/env.sh"), "edited");
        Nightly.Result result = night(50);
        assertThat(result.run()).isEmpty();
        assertThat(result.candidate().orElseThrow().release()).isEqualTo("00004");
        assertThat(site.resolve("candidate/changes.txt"))
                .content()
                .contains("compared with release 00003", "basic_linear");
    }

    @Test
    void aNightsPageFollowsItsReleaseThroughARepairAndARollback() throws IOException {
        manual = false;
        Path page = Path.of(night(50).run(), "report.html");
        Files.writeString(site.resolve("current/env.sh"), "edited");
        assertThat(night(50).release()).isEqualTo("00003");
        assertThat(page).content().contains("current/env.sh").doesNotContain("was replaced");

        Cli.offline("rollback --site %s --to 1", site).succeeded();
        assertThat(page).content().contains("Release 00002 was rolled back").doesNotContain("current/env.sh");
    }

    @Test
    void aFailedNightWithAnotherOpenMpiAndARejectionDoNotMisleadARollback() throws IOException {
        night(50);
        promote("").succeeded();
        collectives = List.of(Collective.ALLREDUCE, Collective.BCAST);
        night(50);
        assertThatThrownBy(() -> Nightly.run(
                        new Nightly.Options(site, "", 1, 30, 1),
                        _ -> {},
                        _ -> new SimulatedCluster("5.0.11", 4, 2, Costs.EQUAL, Jitter.SLIGHT, 9).machine(),
                        (_, _) -> {
                            throw Failure.machine("no launch starts");
                        }))
                .hasMessage("no launch starts");
        promote("--reject").succeeded();
        assertThat(Cli.offline("rollback --site %s", site).succeeded().err()).doesNotContain("another installation");
    }

    @Test
    void aNightLeavesTheForecastOfRunsAlone(@TempDir Path cache) throws IOException {
        SimulatedCluster cluster = new SimulatedCluster("4.1.4", 4, 2, Costs.EQUAL, Jitter.SLIGHT, 9);
        cluster.cache = cache;
        assertThat(night(cluster).run()).isNotEmpty();
        assertThat(CachedNumber.pace(cluster.machine()).value()).isEmpty();
        new SimulatedRun(cluster, 6).into(cache.resolve("run"));
        assertThat(CachedNumber.pace(cluster.machine()).value()).isPresent();
    }

    @Test
    void aFileOfThatNameIsLeftAlone() throws IOException {
        Files.writeString(site.resolve("candidate"), "mine");
        assertThatThrownBy(() -> night(50)).hasMessageContaining("is not colltune's");
        manual = false;
        night(50);
        assertThat(site.resolve("candidate")).hasContent("mine");
    }
}
