package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.site.Site;
import colltune.store.LockFile;
import colltune.testing.Cli;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A site that belongs to an ordinary account, after root has been at it. Its nights find no Open MPI, so one that gets in says that. */
class TuningAccountIT {
    @TempDir
    Path folder;

    private final List<String> jar = new ArrayList<>(Cli.jar());

    private Path site() {
        return folder.resolve("site");
    }

    @BeforeEach
    void giveTheAccountASite() throws IOException {
        Cli.needRoot();
        jar.add(Files.copy(Path.of(jar.removeLast()), folder.resolve("colltune.jar"))
                .toString());
        Cli.exec("cp -a %s %s", Cli.ROOT.resolve("tuner/src/test/format-1/site"), site())
                .succeeded();
        asRoot("chmod -R a+rX ..; chown -R nobody .");
    }

    private void asRoot(String script) throws IOException {
        Cli.exec("env -C %s sh -c %s", site(), script).succeeded();
    }

    private Result night() throws IOException {
        return asTheAccount("nightly");
    }

    private Result asTheAccount(String command) throws IOException {
        return Cli.exec(
                "setpriv --reuid nobody --regid nogroup --clear-groups env -i -C / PATH=/nowhere HOME=/nonexistent %s %s --site %s",
                jar, command, site());
    }

    private void aNightGetsIn() throws IOException {
        night().failed(3, "no Open MPI");
        assertThat(Site.read(site()).history().getLast().reason()).contains("no Open MPI");
    }

    @Test
    void aRollbackByRootShutsNobodyOut() throws IOException {
        Cli.exec("sh -c 'umask 077; exec \"$@\"' sh %s rollback --site %s", jar, site())
                .succeeded();
        aNightGetsIn();
    }

    @Test
    void whatAKilledNightOfRootLeftShutsNobodyOut() throws IOException {
        asRoot("umask 022; touch .colltune-lock .colltune-changing; mkdir -p .colltune-work/set");
        aNightGetsIn();
    }

    @ParameterizedTest
    @ValueSource(strings = {"umask 077; touch .colltune-changing", "chown root history", "chown root ."})
    void aNightThatIsShutOutTurnsTheGaugesRed(String mishap) throws IOException {
        Path gauges = site().resolve("colltune.prom");
        assertThat(gauges).content().containsPattern("last_run_success\\{.*} 1");
        asRoot(mishap);
        assertThat(night().err()).containsIgnoringCase("permission denied");
        assertThat(gauges).content().containsPattern("last_run_success\\{.*} 0");
    }

    @Test
    void theDraftOfAReleaseThatRootLeftBlocksNoRelease() throws IOException {
        asRoot("umask 022; mkdir releases/.00003.colltune-part; touch releases/.00003.colltune-part/env.sh");
        asTheAccount("rollback").succeeded();
        assertThat(Site.read(site()).currentId()).isEqualTo("00003");
    }

    @Test
    void onlyOneAtATimeClearsAnAbandonedLock() throws IOException {
        asRoot("umask 022; touch .colltune-lock");
        try (var _ = LockFile.await(site().resolve(".colltune-lock-clearing"))) {
            night().failed(3, "another colltune is already running");
            assertThat(site().resolve(".colltune-lock")).exists();
        }
        aNightGetsIn();
    }
}
