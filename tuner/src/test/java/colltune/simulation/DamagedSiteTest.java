package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.model.Grid;
import colltune.rules.RulesFile;
import colltune.site.Nightly;
import colltune.site.Overview;
import colltune.site.Site;
import colltune.store.Event;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nights, rollbacks and the history on a site whose files were deleted, damaged or made by root. */
class DamagedSiteTest {
    private static final Choice LINEAR = Choice.of(1);

    @TempDir
    Path folder;

    private final Map<String, String> environment = new HashMap<>();
    private Choice winner = LINEAR;
    private int nights;

    private Path site() {
        return folder.resolve("site");
    }

    /** The first one promotes release 2. */
    private Nightly.Result night() throws IOException {
        SimulatedCluster cluster = new SimulatedCluster(
                "5.0.11", 4, 2, (_, choice) -> choice.equals(winner) ? 50 : 100, Jitter.SLIGHT, ++nights);
        cluster.environment.putAll(environment);
        SimulatedRun run = new SimulatedRun(cluster, 6);
        run.grid = new Grid(512, winner.equals(LINEAR) ? 2 << 10 : 1 << 20, Datatype.INT);
        run.ppn = List.of(2);
        return run.night(site(), 30, nights);
    }

    private void inSite(String script) throws IOException {
        Cli.exec("env -C %s sh -c %s", site(), script).succeeded();
    }

    private Path current() throws IOException {
        return site().resolve("current").toRealPath();
    }

    private Choice deployed(Collective collective) throws IOException {
        return RulesFile.read(current().resolve("tuned.rules"), Version.parse("5.0.11"))
                .table()
                .block(collective, 6)
                .at(1024);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rm current",
                "ln -sfn releases/00009 current",
                "ln -sfn runs current",
                "ln -sfn index.html current",
                "ln -sfn current current",
                "mkdir 00001; ln -sfn 00001 current"
            })
    void aNightRestoresTheLink(String mishap) throws IOException {
        night();
        Path promoted = current();
        inSite(mishap);
        assertThat(night().run()).isEmpty();
        assertThat(current()).isEqualTo(promoted);
        assertThat(Site.read(site()).history().get(1).reason()).contains("release 00002 was restored");
    }

    @Test
    void theRestoredReleaseIsTheHistorysAndNotTheNewestEvenIfTheNightFails() throws IOException {
        night();
        Cli.offline("rollback --site %s", site()).succeeded();
        inSite("rm current");
        assertThat(Cli.offline("history --site %s", site()).succeeded().out()).contains("00001 should be current");
        Cli.offline("nightly --site %s", site()).failed(3, "no Open MPI");
        assertThat(current()).endsWithRaw(Path.of("00001"));
    }

    @Test
    void aFolderInPlaceOfTheLinkIsLeftAloneAndTurnsTheGaugesRed() throws IOException {
        night();
        inSite("rm current; cp -r releases/00002 current");
        Cli.offline("nightly --site %s", site()).failed(2, "is not a link");
        assertThat(site().resolve("colltune.prom")).content().containsPattern("last_run_success\\{.*} 0");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo { > current/release.json",
                "rm current/release.json",
                "echo { > current/commutative/rules.json",
                "rm current/mca-params.conf",
                "rm current/task-prolog.sh",
                "chmod -x current/task-prolog.sh",
                "rm -r releases/00002",
                "rm -r releases"
            })
    void theHistoryOpensAndANightReplacesADamagedRelease(String mishap) throws IOException {
        night();
        inSite(mishap);
        assertThat(Cli.offline("history --site %s", site()).succeeded().out()).contains("promoted");
        assertThat(Cli.offline("history --json --site %s", site())
                        .succeeded()
                        .json()
                        .get("events"))
                .hasSize(1);
        assertThat(night().release()).isGreaterThan("00002");
        assertThat(deployed(Collective.ALLREDUCE)).isEqualTo(LINEAR);
        assertThat(current().resolve("task-prolog.sh")).isExecutable();
        assertThat(night().run()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rm tuned.rules",
                ": > tuned.rules",
                "cp ../00001/tuned.rules .",
                "echo nonsense > commutative/tuned.rules",
                "rm -r commutative",
                "rm rules.json",
                "rm mca-params.conf",
                "echo { > release.json"
            })
    void aRollbackRefusesDamagedRules(String mishap) throws IOException {
        night();
        Cli.offline("rollback --site %s", site()).succeeded();
        inSite("cd releases/00002; " + mishap);
        Cli.offline("rollback --site %s --to 2", site()).failed(2, "release 00002 is damaged");
        assertThat(current()).endsWithRaw(Path.of("00001"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rm task-prolog.sh",
                "chmod o-x task-prolog.sh",
                "echo '# from another colltune' >> commutative/env.sh",
                "rm sets.json"
            })
    void aRollbackBringsRulesBackWithTodaysScriptsAndTheSitesOwnRules(String mishap) throws IOException {
        environment.put(Mca.ENVIRONMENT_PREFIX + Mca.USE_RULES, "1");
        environment.put(
                Mca.ENVIRONMENT_PREFIX + Mca.RULES_FILE,
                Files.writeString(folder.resolve("own.rules"), "1\n7\n1\n2\n1\n0 3 0 0\n")
                        .toString());
        night();
        String prolog = Files.readString(current().resolve("task-prolog.sh"));
        Cli.offline("rollback --site %s", site()).succeeded();
        assertThat(current()).endsWithRaw(Path.of("00001"));
        inSite("cd releases/00002; " + mishap);

        Cli.offline("rollback --site %s --to 2", site()).succeeded();
        assertThat(current()).endsWithRaw(Path.of("00003"));
        assertThat(current().resolve("task-prolog.sh")).isExecutable().hasContent(prolog.replace("/00002", "/00003"));
        assertThat(List.of(deployed(Collective.ALLREDUCE), deployed(Collective.BCAST)))
                .containsExactly(LINEAR, Choice.of(3));
        assertThat(night().release()).as("a night finds nothing to write anew").isEqualTo("00003");
    }

    @Test
    void aSoundReleaseWithSafeStepsForHanComesBackAsItLies() throws IOException {
        winner = HanChoices.SIMPLE;
        night();
        Path promoted = current();
        assertThat(promoted.resolve("han.rules")).content().contains("@simple", "basic");
        Cli.offline("rollback --site %s", site()).succeeded();
        Cli.offline("rollback --site %s --to 2", site()).succeeded();
        assertThat(current()).isEqualTo(promoted);
    }

    @Test
    void aRollbackThroughAnotherNameOfTheSiteKeepsTheNameThatHostsKnow() throws IOException {
        night();
        Path alias = Files.createSymbolicLink(folder.resolve("alias"), site());
        inSite("rm releases/00001/task-prolog.sh");
        Cli.offline("rollback --site %s", alias).succeeded();
        assertThat(current().resolve("task-prolog.sh"))
                .content()
                .contains(site() + "/")
                .doesNotContain(alias + "/");
    }

    @Test
    void rootLeavesNoLockAndNoFolderOfItsOwn() throws IOException {
        Cli.needRoot();
        Files.createDirectory(site());
        inSite("chown nobody .");
        night();
        Cli.offline("rollback --site %s", site()).succeeded();
        assertThat(Site.read(site()).history().getLast().kind()).isEqualTo(Event.Kind.ROLLED_BACK);
        try (Stream<Path> paths = Files.walk(site())) {
            for (Path path : paths.toList()) {
                assertThat(path.getFileName().toString()).doesNotStartWith(".colltune");
                if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
                    assertThat(Files.getOwner(path).getName()).as("%s", path).isEqualTo("nobody");
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"echo mine > current", "mkdir current"})
    void aRollbackLeavesWhatIsNotALinkAlone(String mishap) throws IOException {
        night();
        inSite("rm current; " + mishap);
        Cli.offline("rollback --site %s", site()).failed(2, "is not a link");
        assertThat(Files.isSymbolicLink(site().resolve("current"))).isFalse();
        assertThat(site()).isDirectoryNotContaining("glob:**{pending.json,.colltune-part}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rm task-prolog.sh",
                "chmod o-x task-prolog.sh",
                "rm tuned.rules",
                "rm commutative/tuned.rules",
                "rm wrappers/slurm/srun",
                "chmod o-x wrappers/mpi/mpirun"
            })
    void theHistoryAndThePageNameAFileThatJobsLack(String mishap) throws IOException {
        night();
        assertThat(Cli.offline("history --site %s", site()).succeeded().err()).isEmpty();
        inSite("cd current; " + mishap);
        String file = mishap.substring(mishap.lastIndexOf(' ') + 1);
        assertThat(Cli.offline("history --site %s", site()).succeeded().err()).contains("00002 is damaged", file);
        assertThat(Overview.page(Site.read(site()))).contains("Jobs may not get it", file);
    }

    @Test
    void linksAtTheNamesOfDraftsAndScratchAreNotFollowed() throws IOException {
        night();
        Path other = Files.writeString(folder.resolve("other"), "mine");
        inSite("ln -s ../other .colltune.prom.colltune-part; ln -s ../other .colltune-work");
        Cli.offline("rollback --site %s", site()).succeeded();
        assertThat(other).hasContent("mine");
        night();
        assertThat(other).hasContent("mine");
    }

    @Test
    void rootDoesNotFollowTheAccountsLinkToAFolder() throws IOException {
        Cli.needRoot();
        night();
        inSite("mv history ..; ln -s ../history history; chown -hR nobody .");
        assertThat(Cli.offline("rollback --site %s", site()).err()).contains("history", "another user's link");
        assertThat(folder.resolve("history/00002.json")).doesNotExist();
    }
}
