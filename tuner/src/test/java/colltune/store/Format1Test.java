package colltune.store;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.model.Observation;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.model.Workload;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import colltune.simulation.SimulatedRun;
import colltune.site.Nightly;
import colltune.site.Site;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What users stored in format 1 opens whole. */
class Format1Test {
    @TempDir
    Path folder;

    @BeforeEach
    void copyTheStoredFolders() throws IOException {
        Cli.exec("cp -a %s %s", Cli.ROOT.resolve("tuner/src/test/format-1") + "/.", folder)
                .succeeded();
    }

    private String page(String name) throws IOException {
        Path page = folder.resolve("page.html");
        Cli.offline("report %s --out %s", folder.resolve(name), page).succeeded();
        return Files.readString(page);
    }

    private static RuleTable rules(Path set) throws IOException {
        return RulesFile.read(set.resolve(Deployment.RULES), Version.parse("4.1.4"))
                .table();
    }

    @Test
    void aFinishedRunIsReportedExportedAndFittedAgain() throws IOException {
        Path run = folder.resolve("run");
        Summary summary = Json.read(run.resolve(RunFolder.SUMMARY), Summary.class);
        assertThat(summary.rules()).isEqualTo(1);
        assertThat(page("run")).contains(Texts.factor(summary.speedup()), "basic_linear");
        assertThat(RulesFile.parse(
                                Cli.offline("export %s --format v1", run)
                                        .succeeded()
                                        .out(),
                                Version.parse("4.1.4"))
                        .table())
                .isEqualTo(rules(run));
        Cli.offline("fit %s --out %s", run, folder.resolve("again")).succeeded();
        assertThat(rules(folder.resolve("again")).block(Collective.ALLREDUCE, 6).at(8192))
                .isEqualTo(rules(run).block(Collective.ALLREDUCE, 6).at(8192))
                .isNotEqualTo(Choice.DEFAULT);
    }

    @Test
    void anUnfinishedRunGoesOnWithEveryTimeThatItHad() throws IOException {
        Path path = folder.resolve("unfinished");
        RunInfo stored = Json.read(path.resolve(RunFolder.INFO), RunInfo.class);
        int measurements =
                Files.readAllLines(path.resolve(RunFolder.MEASUREMENTS)).size() - 1;
        List<Double> compared = Files.readAllLines(path.resolve(JournalFiles.COMPARISONS)).stream()
                .skip(1)
                .flatMap(line -> Arrays.stream(line.split(",", -1)).skip(1))
                .map(Double::valueOf)
                .toList();
        try (RunFolder run = RunFolder.open(path, true)) {
            assertThat(run.begin(stored).seed()).isEqualTo(stored.seed());
            assertThat(run.journal(Datatype.INT)
                            .journal()
                            .curves(
                                    Observation.SEARCH,
                                    Workload.plain(new Series(Collective.ALLREDUCE, new Shape(6, 0))))
                            .orElseThrow()
                            .count())
                    .isEqualTo(measurements);
        }
        assertThat(JournalFiles.read(path))
                .extracting(Observation::usec)
                .isNotEmpty()
                .isEqualTo(compared);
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

        SimulatedCluster cluster =
                new SimulatedCluster((_, choice) -> choice.algorithm() == 2 ? 50 : 100, Jitter.SLIGHT, 1);
        Nightly.run(
                new Nightly.Options(path, "", 30, 30, 1),
                _ -> {},
                _ -> cluster.machine(),
                (machine, nightly) -> nightly.tune(machine, new SimulatedRun(cluster, 6).settings(), Progress.SILENT));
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
