package colltune.store;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import colltune.site.Site;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What users stored in format 1 opens whole. */
class Format1Test extends StoredFormatTest {
    Format1Test() {
        super(1);
    }

    @Override
    List<Double> times(String line) {
        return Arrays.stream(line.split(",", -1)).skip(1).map(Double::valueOf).toList();
    }

    @Test
    void aFinishedRunIsReportedAndFittedAgain() throws IOException {
        Path run = folder.resolve("run");
        Summary summary = Json.read(run.resolve(RunFolder.SUMMARY), Summary.class);
        assertThat(summary.rules()).isEqualTo(1);
        assertThat(page("run")).contains(Texts.factor(summary.speedup()), "basic_linear");
        Cli.offline("fit %s --out %s", run, folder.resolve("again")).succeeded();
        assertThat(rules(folder.resolve("again")).block(Collective.ALLREDUCE, 6).at(8192))
                .isEqualTo(rules(run).block(Collective.ALLREDUCE, 6).at(8192))
                .isNotEqualTo(Choice.DEFAULT);
    }

    @Test
    void anInvestigationIsReported() throws IOException {
        assertThat(page("investigation")).contains("The cause is the choice of algorithm", "2.01x");
    }

    @Test
    void aSiteKeepsItsHistoryAndReleasesThroughARollbackAndANight() throws IOException {
        Path path = folder.resolve("site");
        RuleTable released = rules(path.resolve(Site.CURRENT));
        assertThat(page("site")).contains("1.99x as fast as the default");
        Cli.offline("rollback --site %s", path).succeeded();
        assertThat(rules(path.resolve(Site.CURRENT))).isEqualTo(RuleTable.EMPTY);

        night(path, 2);
        try (Site site = Site.read(path)) {
            assertThat(site.history())
                    .extracting(Event::kind)
                    .containsExactly(
                            Event.Kind.PROMOTED,
                            Event.Kind.KEPT,
                            Event.Kind.ROLLED_BACK,
                            Event.Kind.REPUBLISHED,
                            Event.Kind.PROMOTED);
            assertThat(site.current().audiences().get("").fits(4, 2))
                    .as("one-host rules fit a job on several")
                    .isFalse();
        }
        assertThat(rules(path.resolve("releases/00002"))).isEqualTo(released).isNotEqualTo(RuleTable.EMPTY);

        // Slurm starts no task without the prolog, so the old rules come back in new files.
        Cli.offline("rollback --site %s --to 2", path).succeeded();
        assertThat(rules(path.resolve(Site.CURRENT))).isEqualTo(released);
        assertThat(path.resolve("current/task-prolog.sh")).isExecutable();
        assertThat(Site.read(path).current().audiences().get("").fits(4, 2)).isFalse();
        Cli.offline("rollback --site %s", path).succeeded();
        assertThat(rules(path.resolve(Site.CURRENT))).isEqualTo(RuleTable.EMPTY);
        assertThat(path.resolve("current/task-prolog.sh")).isExecutable();
    }
}
