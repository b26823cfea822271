package colltune.store;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.model.Observation;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Workload;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.simulation.Jitter;
import colltune.simulation.SimulatedCluster;
import colltune.simulation.SimulatedRun;
import colltune.site.Nightly;
import colltune.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What holds for the stored folders of every format. Each test works on a copy of one format's samples. */
abstract class StoredFormatTest {
    @TempDir
    Path folder;

    private final int format;

    StoredFormatTest(int format) {
        this.format = format;
    }

    @BeforeEach
    void copyTheStoredFolders() throws IOException {
        Cli.exec("cp -a %s %s", Cli.ROOT.resolve("tuner/src/test/format-" + format) + "/.", folder)
                .succeeded();
    }

    String page(String name) throws IOException {
        Path page = folder.resolve("page.html");
        Cli.offline("report %s --out %s", folder.resolve(name), page).succeeded();
        return Files.readString(page);
    }

    static RuleTable rules(Path set) throws IOException {
        return RulesFile.read(set.resolve(Deployment.RULES), Version.parse("4.1.4"))
                .table();
    }

    /** The times in a line of comparisons.csv, read without the code under test. */
    abstract List<Double> times(String line);

    /** Runs a night on a simulated cluster on which one algorithm takes half the time of all others. */
    static void night(Path site, int best) throws IOException {
        SimulatedCluster cluster =
                new SimulatedCluster((_, choice) -> choice.algorithm() == best ? 50 : 100, Jitter.SLIGHT, 1);
        Nightly.run(
                new Nightly.Options(site, "", 30, 30, 1),
                _ -> {},
                _ -> cluster.machine(),
                (machine, nightly) -> nightly.tune(machine, new SimulatedRun(cluster, 6).settings(), Progress.SILENT));
    }

    @Test
    void theRulesOfAFinishedRunAreExported() throws IOException {
        Path run = folder.resolve("run");
        assertThat(RulesFile.parse(
                                Cli.offline("export %s --format v1", run)
                                        .succeeded()
                                        .out(),
                                Version.parse("4.1.4"))
                        .table())
                .isEqualTo(rules(run))
                .isNotEqualTo(RuleTable.EMPTY);
    }

    @Test
    void anUnfinishedRunGoesOnWithEveryTimeThatItHad() throws IOException {
        Path path = folder.resolve("unfinished");
        RunInfo stored = Json.read(path.resolve(RunFolder.INFO), RunInfo.class);
        int measurements =
                Files.readAllLines(path.resolve(RunFolder.MEASUREMENTS)).size() - 1;
        List<Double> compared = Files.readAllLines(path.resolve(JournalFiles.COMPARISONS)).stream()
                .skip(1)
                .flatMap(line -> times(line).stream())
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
}
