package colltune.it;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.rules.McaFile;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.store.Disk;
import colltune.testing.Cli;
import colltune.testing.Mpi;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The main job on real Open MPI. */
class TuneIT {
    @TempDir
    Path folder;

    private static List<String[]> rows(Path run) throws IOException {
        return Files.readAllLines(run.resolve("measurements.csv")).stream()
                .skip(1)
                .map(line -> line.split(",", -1))
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"V4,java", "V4,native", "V5,native"})
    void tunesAndWritesASafeSet(Mpi mpi, String binding) throws IOException {
        Cli.need(
                binding.equals("native")
                        || mpi.installation()
                                .mpiJar(Path.of(
                                        System.getenv()
                                                .getOrDefault("XDG_CACHE_HOME", System.getenv("HOME") + "/.cache"),
                                        "colltune"))
                                .isPresent(),
                "mpi.jar");
        Path run = folder.resolve("run");
        Result result = Cli.run("tune --ranks 2,6 --sizes 64:512K --binding %s --out %s %s", binding, run, mpi.local())
                .succeeded();

        assertThat(result.err()).startsWith("Tuning Open MPI").containsPattern("\\d:\\d\\d  checking the installation");
        assertThat(result.out()).contains("allreduce", "6 ranks", "Which jobs change");
        assertThat(run.resolve("summary.json")).content().contains("mpirun --tune " + run + "/mca-params.conf");
        assertThat(Disk.list(run))
                .extracting(file -> file.getFileName().toString())
                .containsExactly(
                        "colltune.lua",
                        "colltune.tcl",
                        "commutative",
                        "comparisons.csv",
                        "env.sh",
                        "guarded",
                        "mca-params.conf",
                        "measurements.csv",
                        "report.html",
                        "rules.json",
                        "run.json",
                        "sets.json",
                        "summary.json",
                        "task-prolog.sh",
                        "tuned.rules",
                        "wrappers");
        assertThat(McaFile.read(run.resolve("mca-params.conf")).filter(name -> !name.equals(McaSet.WATCHED_FILES)))
                .isEqualTo(McaSet.loading(run.resolve("tuned.rules")));
        assertThat(Cli.offline("check %s --target %s", run.resolve("tuned.rules"), mpi.version())
                        .out())
                .containsPattern("(?m)^0 errors, 0 warnings");
        for (String ranks : List.of("2", "6")) {
            List<String[]> own =
                    rows(run).stream().filter(row -> row[1].equals(ranks)).toList();
            assertThat(own).allMatch(row -> row[13].equals("ok"));
            assertThat(own.stream().map(row -> row[3]).distinct())
                    .hasSize(1 + Catalog.in(mpi.version(), Collective.ALLREDUCE).size());
            assertThat(own.stream()
                            .filter(row -> row[3].equals("segmented_ring"))
                            .map(row -> row[7])
                            .distinct())
                    .hasSizeGreaterThan(1)
                    .doesNotContain("0");
            assertThat(own.stream().map(row -> row[6]).distinct()).hasSizeGreaterThan(1);
        }
        assertThat(Cli.exec(
                                "%s -np 6 %s --tune %s %s 120",
                                mpi.mpirun(), Mpi.LOCAL, run.resolve("mca-params.conf"), mpi.compile("legal"))
                        .succeeded()
                        .out())
                .contains("legal: passed");
    }

    @Test
    @Tag("timing")
    void aSlowDefaultIsReplacedWithinFencesAndRingOnlyInTheOptInSet() throws IOException {
        Path run = folder.resolve("a run's $folder");
        List<String> slow = Mpi.faulty("recursivedoubling=slow,redscat_allgather=slow");
        JsonNode summary = Cli.exec(
                        "sh -c 'umask 077; exec \"$@\"' sh %s tune --json --ranks 2 --sizes 16:1K --out %s %s %s",
                        Cli.jar(), run, Mpi.V4.local(), slow)
                .succeeded()
                .json();
        assertThat(summary.get("verified").asBoolean()).isTrue();
        assertThat(summary.get("checks").toString()).contains("obeys it", "non-commutative");
        RuleTable table =
                RulesFile.read(run.resolve("tuned.rules"), Mpi.V4.version()).table();
        assertThat(LongStream.of(12, 16, 1024, 1028)
                        .mapToObj(size ->
                                table.block(Collective.ALLREDUCE, 2).at(size).isDefault()))
                .containsExactly(true, false, false, true);
        assertThat(table.block(Collective.ALLREDUCE, 3)).isEqualTo(RuleTable.FENCE);
        assertThat(table.choices(Collective.ALLREDUCE)).allMatch(choice -> choice.algorithm() <= 2);
        assertThat(Cli.exec(
                                "env COLLTUNE_HOSTS=1 COLLTUNE_PPN=2 sh -c %s",
                                summary.get("deploy").asText() + "; printenv OMPI_MCA_" + Mca.RULES_FILE)
                        .out())
                .isEqualTo(run.resolve("tuned.rules") + "\n");
        assertThat(Cli.exec("find %s ! -perm -o+r", run).out()).isEmpty();

        Path second = folder.resolve("second");
        Cli.run(
                        "tune --ranks 2 --sizes 16:1K --out %s %s %s",
                        second,
                        Mpi.V4.local(),
                        Mpi.faulty(
                                "recursivedoubling=slow,redscat_allgather=slow,basic_linear=slow,nonoverlapping=slow"))
                .succeeded();
        assertThat(RulesFile.read(second.resolve("commutative/tuned.rules"), Mpi.V4.version())
                        .table()
                        .block(Collective.ALLREDUCE, 2)
                        .at(256))
                .isEqualTo(Choice.of(4));
        assertThat(Files.readString(second.resolve("tuned.rules"))).doesNotContain("ring");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void allCollectivesTogetherStayLegal(Mpi mpi) throws IOException {
        Path run = folder.resolve("run");
        Cli.run("tune --collectives all --ranks 5 --sizes 512:4K --datatype double --out %s %s", run, mpi.local())
                .succeeded();
        assertThat(rows(run)).allMatch(row -> row[13].equals("ok"));
        for (Collective collective : Collective.BLOCKING) {
            assertThat(rows(run).stream()
                            .filter(row -> row[0].equals(collective.toString()))
                            .map(row -> row[3])
                            .distinct())
                    .hasSize(1
                            + (int) Catalog.in(mpi.version(), collective).stream()
                                    .filter(algorithm -> algorithm.runsOn(5)
                                            && mpi.installation()
                                                    .platform()
                                                    .fault(collective, algorithm.forced())
                                                    .isEmpty())
                                    .count());
        }
        assertThat(Cli.offline("check %s --target %s", run.resolve("tuned.rules"), mpi.version())
                        .out())
                .containsPattern("(?m)^0 errors, 0 warnings");
        Cli.exec(
                        "%s -np 6 %s --tune %s %s 120",
                        mpi.mpirun(), Mpi.LOCAL, run.resolve("mca-params.conf"), mpi.compile("legal"))
                .succeeded();
    }

    @Test
    void stopsWhenTunedIsLeftOut() {
        Result result = Cli.run("tune --ranks 2 --mca coll ^tuned --out %s %s", folder.resolve("run"), Mpi.V4.local());
        result.failed(3, "leaves out tuned");
        assertThat(result.err()).contains("forcing an algorithm has no effect");
        assertThat(folder.resolve("run")).doesNotExist();
    }

    /** At 90, basic also gets the communicators of one rank, on which its exscan crashes. */
    @Test
    void aComponentAboveAllOthersIsRaced() throws IOException {
        assertThat(Cli.run(
                                "tune --json --ranks 2 --sizes 4:16 --collectives exscan --mca coll_basic_priority 90 --out %s %s",
                                folder.resolve("run"), Mpi.V4.local())
                        .succeeded()
                        .json()
                        .at("/rivals/0/component")
                        .asText())
                .isEqualTo("basic");
        assertThat(folder.resolve("run/comparisons.csv"))
                .content()
                .contains("rivals-")
                .doesNotContain("interrupted", "failed");
    }

    private Result tuneAtASiteWith(Mpi mpi, int algorithm) throws IOException {
        Path rules = Files.writeString(folder.resolve("site.rules"), "1 2 1 2 1 0 " + algorithm + " 0 0\n");
        return Cli.run(
                Map.of("OMPI_MCA_" + Mca.USE_RULES, "1", "OMPI_MCA_" + Mca.RULES_FILE, rules.toString()),
                "tune --ranks 3 --sizes 64:128 --out %s %s",
                folder.resolve("run"),
                mpi.local());
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void aBrokenRuleOfTheSiteIsRefusedAndAnUnsafeOneIsNamed(Mpi mpi) throws IOException {
        tuneAtASiteWith(mpi, 99).failed(2, "name an algorithm that allreduce does not have");
        assertThat(tuneAtASiteWith(mpi, 4).succeeded().out()).contains("A rule of the site is unsafe", "ring");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    void stopsWhenTheOverrideFileSteersTuned(Mpi mpi) throws IOException {
        Files.writeString(folder.resolve("openmpi-mca-params-override.conf"), "coll_tuned_allreduce_algorithm=3\n");
        Cli.run(
                        Map.of("OPAL_SYSCONFDIR", folder.toString()),
                        "tune --ranks 2 --out %s %s",
                        folder.resolve("run"),
                        mpi.local())
                .failed(3, "openmpi-mca-params-override.conf");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            --ranks 30000 --out OUT ~ too few slots
            --ranks 1 --out OUT ~ --ranks must be from 2
            --ranks 2 --oversubscribe --sizes 4:900G --out OUT ~ sizes beyond memory
            --ranks 2 --oversubscribe --out /proc/run ~ cannot write to --out
            --ranks 2 --oversubscribe --collectives gatherv --out OUT ~ no choice of algorithm for gatherv
            --ranks 2 --oversubscribe --budget 1s --out OUT ~ too short to verify anything
            --ranks 2 --bind-to core:overload-allowed --launcher-args "--cpu-set 0" --out OUT ~ ranks 0 and 1 share core 0
            """)
    void refusesBeforeMeasuring(String options, String cause) {
        Cli.run("tune %s --mca btl self,vader " + options.replace("OUT", "%s"), Mpi.V4.option(), folder.resolve("run"))
                .failed(2, cause);
        assertThat(folder.resolve("run")).doesNotExist();
    }

    @Test
    void theJavaBindingsAreRefusedWhereThereAreNone() {
        Cli.run("tune --binding java %s", Mpi.V5.local()).failed(2, "has no Java bindings");
    }

    @ParameterizedTest
    @EnumSource(names = {"V4", "V5"})
    @Tag("timing")
    @Tag("alone")
    void exploreFindsSharedMemoryAndRunsUcxWithoutACrash(Mpi mpi) throws IOException {
        Path run = folder.resolve("run");
        Result result = Cli.run(
                        Map.of("OMPI_MCA_btl", "self,tcp", "UCX_HANDLE_ERRORS", "bt"),
                        "tune --explore --ranks 2 --oversubscribe --sizes 4:4K --mca btl_tcp_if_include lo -x UCX_TLS=self,sm --out %s %s",
                        run,
                        mpi.option())
                .succeeded();
        assertThat(result.out()).containsPattern("^(\\d+ rules?, )?\\d+\\.\\d+x .* faster than");
        // The packages of 4.1 and 5.0 have ucx, and a build of Open MPI 6 need not.
        if (!mpi.version().atLeast(6, 0) || mpi.installation().has("pml", "ucx")) {
            assertThat(run.resolve("summary.json")).content().containsPattern("Explored pml ucx: [^\\n]*\\d\\.\\d+x");
        }
        McaSet set = McaFile.read(run.resolve("mca-params.conf"));
        assertThat(Mca.listed(set.get("btl"))).containsExactly("self", "tcp", "vader");
        assertThat(set.values()).doesNotContainKey("btl_tcp_if_include");
        assertThat(Mca.selects(mpi.installation().value("pml"), "ucx")
                        || !set.get("pml").equals("ucx"))
                .as("the site's exclusion is kept")
                .isTrue();
    }
}
