package colltune.importer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.model.Grid;
import colltune.model.JobMix;
import colltune.model.JobMix.Use;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.scheduler.Allocation;
import colltune.testing.Cli;
import colltune.tune.JobPlan;
import colltune.tune.Layouts;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SacctReaderTest {
    /** What Slurm 22.05 printed for the manual's command, after jobs of srun and mpirun on 4 nodes of 4 CPUs. */
    static final String REAL = """
            JobID|Partition|NNodes|NTasks|AllocCPUS|ElapsedRaw|JobName
            1|test|3||12|6|hybrid
            1.0||3|6|12|6|sleep
            2|test|4||16|2|a|b
            2.0||4|16|16|2|sleep
            3|test|2||8|2|four
            3.0||1|1|4|2|orted
            4|test|2||8|1|five
            4.0||1|1|4|1|prted
            5|test|1||3|2|one
            5.batch||1|1|3|2|batch
            6|test|3||12|3|hyb2
            6.batch||1|1|4|3|batch
            6.0||1|1|4|0|true
            6.1||3|6|12|3|sleep
            8|other|2||3|2|sleep
            8.0||2|3|3|2|sleep
            7_1|test|1||1|1|arr
            7_1.batch||1|1|1|1|batch
            7_1.0||1|1|1|1|sleep
            7_2|test|1||1|1|arr
            7_2.batch||1|1|1|1|batch
            7_2.0||1|1|1|1|sleep
            10|test|2||7|1|sleep
            10.0||2|7|7|1|sleep
            11+0|test|1||1|1|sleep
            11+0.0||1|1|1|1|sleep
            11+1|test|1||2|1|sleep
            11+1.0||1|2|2|1|sleep
            """;

    @TempDir
    Path folder;

    private final List<String> remarks = new ArrayList<>();

    private JobMix read(String text, String partition) throws IOException {
        return SacctReader.read(Files.writeString(folder.resolve("jobs.txt"), text), partition, 4, remarks::add);
    }

    private static Use use(int hosts, int ppn, int coreSeconds) {
        return new Use(hosts, ppn, coreSeconds / 3600.0);
    }

    @Test
    void aJobHasTheLayoutOfItsLongestStepAndOneOfMpirunARankACore() throws IOException {
        assertThat(read(REAL, "test").uses())
                .usingRecursiveComparison()
                .withEqualsForType((Double one, Double other) -> Math.abs(one - other) < 1e-9, Double.class)
                .isEqualTo(List.of(use(3, 2, 108), use(4, 4, 32), use(2, 4, 31), use(1, 3, 6)));
        assertThat(remarks).singleElement().asString().contains("7 of 12 jobs", "17% of their core-hours");
        assertThat(read(REAL, "other").uses()).containsExactly(use(2, 2, 6));
    }

    @Test
    void aFileAsPeopleSaveItGivesTheSame() throws IOException {
        JobMix clean = read(REAL, "");
        for (String text : List.of(
                "\ufeffJobs of March\n\n" + REAL.replace("\n", "\r\n\r\n"),
                REAL.replace("a|b", "ab").replace('|', ';'),
                REAL.replace("a|b", "ab").replace("\n", "|\n"),
                REAL.toLowerCase(Locale.ROOT),
                REAL + REAL)) {
            assertThat(read(text, "")).isEqualTo(clean);
        }
        assertThat(remarks).noneMatch(remark -> remark.startsWith("warning"));
    }

    @Test
    void otherColumnsAndUnitsAreRead() throws IOException {
        assertThat(read("JobID|NCPUS|NNodes|Elapsed\n1|4K|1K|1-01:30:00\n2|16|2|06:00\n", "")
                        .uses())
                .containsExactly(new Use(1024, 4, 4096 * 25.5), new Use(2, 4, 1.6));
    }

    @Test
    void aShortHelperStepDecidesNothingAndAnotherMpiIsLeftOut() throws IOException {
        String header = REAL.lines().findFirst().orElseThrow();
        assertThat(read(
                                header
                                        + "\n1||1||4|3600|a\n1.0||1|1|1|1|mkdir\n2||2||8|3600|b\n2.0||2|2|8|3600|hydra_bstrap_proxy\n",
                                "")
                        .uses())
                .containsExactly(new Use(1, 4, 4));
    }

    @Test
    void whatCannotBeReadIsNamed() throws IOException {
        read(REAL + "the second line of a job's name\n", "");
        assertThat(remarks.getLast()).contains("left out 1 line", "line 30");
        assertThatThrownBy(() -> read("JobID JobName State\n1 x COMPLETED\n", ""))
                .hasMessageContaining("no header")
                .hasMessageContaining(SacctReader.COMMAND);
        assertThatThrownBy(() -> read(REAL, "gpu")).hasMessageContaining("no job of several ranks in partition gpu");
    }

    @Test
    void thePlanForARealSlurmsJobsMeasuresTheirHybridLayout() throws IOException {
        Path file = Files.writeString(folder.resolve("jobs.txt"), REAL);
        JobMix jobs = SacctReader.read(file, "test", 4, _ -> {});
        Layouts usual =
                new Layouts(new Allocation(Map.of("a", 4, "b", 4, "c", 4, "d", 4), false), List.of(), false, false);
        JobPlan.Options options = (layouts, ranks, budget) -> new Settings(
                List.of(Collective.ALLREDUCE),
                layouts.shapes(ranks),
                layouts,
                new Grid(4, 1024, Datatype.INT),
                Set.of(),
                false,
                budget);
        Platform platform = Platform.assumed(Version.parse("5.0"));
        Settings all = JobPlan.settings(jobs, usual, platform, 3600, options);
        assertThat(all.shapes()).contains(new Shape(6, 2), new Shape(16, 4), new Shape(8, 4), new Shape(3, 4));
        assertThat(all.served().orElseThrow().share()).isEqualTo(1);

        Settings one = JobPlan.settings(jobs, usual, platform, 1, options);
        assertThat(one.shapes()).containsExactly(new Shape(6, 2));
        assertThat(one.served().orElseThrow().describe()).startsWith("61% of").contains("4 hosts with 4 ranks each");
    }

    @Test
    void theManualGivesTheCommand() {
        assertThat(Cli.ROOT.resolve("docs/jobs.md")).content().contains(SacctReader.COMMAND);
    }
}
