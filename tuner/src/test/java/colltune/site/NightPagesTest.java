package colltune.site;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Datatype;
import colltune.model.Grid;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import colltune.simulation.SimulatedRun;
import colltune.store.NightNote;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What later events make of a night's page and of the site's alerts, on a simulated cluster. */
class NightPagesTest {
    @TempDir
    Path site;

    private SimulatedRun run(double linear, double others) {
        SimulatedRun run = new SimulatedRun(
                new SimulatedCluster((_, choice) -> choice.algorithm() == 1 ? linear : others, Jitter.SLIGHT, 1), 4);
        run.grid = new Grid(64, 16 << 10, Datatype.INT);
        return run;
    }

    private static NightNote note(Nightly.Result night) throws IOException {
        return NightNote.in(Path.of(night.run())).orElseThrow();
    }

    @Test
    void aWithdrawalShowsOnThePageOfTheNightThatMadeTheRule() throws IOException {
        Nightly.Result first = run(50, 100).night(site, 30, 1);
        assertThat(note(first).since()).isEmpty();
        var _ = run(300, 100).night(site, 30, 2);
        assertThat(Path.of(first.run(), "report.html")).content().contains("Release 00002 lost rules in a withdrawal");
    }

    @Test
    void driftStaysAtTheTopUntilTheTimesAreBack() throws IOException {
        for (int night = 1; night <= 3; night++) {
            var _ = run(50, 100).night(site, 30, night);
        }
        for (int night = 4; night <= 6; night++) {
            var _ = run(150, 300).night(site, 30, night);
            assertThat(site.resolve("index.html")).content().containsPattern("notice\">Drift: [^<]* slower");
        }
        var _ = run(50, 100).night(site, 30, 7);
        assertThat(site.resolve("index.html")).content().doesNotContain("notice\">Drift");
    }
}
