package colltune.store;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.application.Profiles;
import colltune.rules.Audience;
import colltune.rules.RuleTable;
import colltune.site.Site;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What users stored in format 2 opens whole. */
class Format2Test extends StoredFormatTest {
    Format2Test() {
        super(2);
    }

    @Override
    List<Double> times(String line) {
        return List.of(Double.valueOf(line.substring(line.lastIndexOf(',') + 1)));
    }

    @Test
    void aRunUnderHanIsReportedAndItsSetsAreExportedWhereItLiesNow() throws IOException {
        Path run = folder.resolve("run");
        assertThat(page("run")).contains("1.51x", "ppn-2", "ppn-4");
        assertThat(JournalFiles.read(run))
                .hasSize(Files.readAllLines(run.resolve(JournalFiles.COMPARISONS))
                                .size()
                        - 1);
        assertThat(Cli.offline("export %s --format mca", run.resolve("ppn-2"))
                        .succeeded()
                        .out())
                .contains("coll_han_dynamic_rules_filename=" + run.resolve("ppn-2/han.rules"));
        assertThat(Cli.offline("export %s --format env", run).succeeded().out())
                .contains(run + "/ppn-2/han.rules", run + "/ppn-4/tuned.rules");
        Cli.offline("check %s --target 5.0.11", run.resolve("ppn-2/han.rules")).succeeded();
    }

    @Test
    void aFitOfTheRunIsForItsJobsAndNotForTheLayoutsOfHansSteps() throws IOException {
        Path fit = folder.resolve("again");
        Cli.offline("fit %s --out %s", folder.resolve("run"), fit).succeeded();
        assertThat(new StoredSets(fit).audiences()).isEqualTo(Map.of("", new Audience(Integer.MAX_VALUE, 2, 2, 2)));
        assertThat(new StoredSets(fit).origin()).isEqualTo(new StoredSets(folder.resolve("run")).origin());
        assertThat(rules(fit)).isNotEqualTo(RuleTable.EMPTY);
    }

    @Test
    void anInvestigationAndAComparisonAreReported() throws IOException {
        assertThat(page("investigation")).contains("The cause is a switch of algorithm at 8 KiB", "2.37x");
        assertThat(page("comparison")).contains("B is faster", "2.12x (1.95-2.31)", "rabenseifner", "basic_linear");
    }

    @Test
    void aProfileIsReportedAndCanBeTunedFor() throws IOException {
        assertThat(page("profile.json")).contains("allreduce", "bcast", "ibarrier");
        assertThat(Json.read(folder.resolve("profile.json"), JobProfile.class).calls())
                .extracting("count")
                .containsExactly(100L, 10L, 7L, 1L);
        assertThat(Profiles.read(folder.resolve("profile.json")).toString()).contains("allreduce", "bcast");
    }

    @Test
    void aSiteKeepsItsHistoryAndReleasesThroughARollbackAndANight() throws IOException {
        Path path = folder.resolve("site");
        RuleTable first = rules(path.resolve("releases/00002"));
        RuleTable second = rules(path.resolve("releases/00003"));
        assertThat(rules(path.resolve(Site.CURRENT))).isEqualTo(second).isNotEqualTo(first);
        assertThat(page("site")).contains("2.17x", "2.03x");

        Cli.offline("rollback --site %s", path).succeeded();
        assertThat(rules(path.resolve(Site.CURRENT))).isEqualTo(first).isNotEqualTo(RuleTable.EMPTY);
        assertThat(path.resolve("current/task-prolog.sh")).isExecutable();

        night(path, 2);
        try (Site site = Site.read(path)) {
            assertThat(site.history())
                    .extracting(Event::kind)
                    .startsWith(Event.Kind.PROMOTED, Event.Kind.PROMOTED, Event.Kind.ROLLED_BACK)
                    .endsWith(Event.Kind.PROMOTED);
            assertThat(site.current().audiences()).containsEntry("", new Audience(Integer.MAX_VALUE, 0, 0, 0));
        }
        assertThat(rules(path.resolve(Site.CURRENT))
                        .block(Collective.ALLREDUCE, 6)
                        .at(8192))
                .isEqualTo(Choice.of(2));
        assertThat(rules(path.resolve("releases/00003"))).isEqualTo(second);
    }
}
