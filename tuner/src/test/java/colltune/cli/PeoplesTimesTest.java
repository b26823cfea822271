package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.model.Texts;
import colltune.testing.Cli;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Logs and tables as people bring them: each sample of src/test/cases, and a second one of its kind. The figures are made up. */
class PeoplesTimesTest {
    private static final Path CASES = Cli.ROOT.resolve("tuner/src/test/cases");
    private static final Path BEFORE = CASES.resolve("before-upgrade.out");
    private static final Path AFTER = CASES.resolve("after-upgrade.out");

    @TempDir
    Path folder;

    private int files;

    private Path file(String text) throws IOException {
        return Files.writeString(folder.resolve("file" + ++files + ".txt"), text);
    }

    /** OSU's output from 4 B to 1 MiB, with each time multiplied by a factor of its size. */
    private static String osu(LongToDoubleFunction factor) {
        StringBuilder text = new StringBuilder("\n# OSU MPI Allreduce Latency Test v7.3\n# Size Avg Latency(us)\n");
        for (long size = 4; size <= 1 << 20; size *= 2) {
            text.append(size + " " + Texts.decimal((10 + size / 1000.0) * factor.applyAsDouble(size), 2) + "\n");
        }
        return text.toString();
    }

    private Result run(String command, Object... values) {
        return Cli.offline(command + " --out " + folder.resolve("out" + ++files), values);
    }

    /** The cells of a column of import's output. */
    private static List<String> column(Result result, String name) {
        List<List<String>> rows = result.succeeded()
                .out()
                .lines()
                .map(line -> List.of(line.split(",", -1)))
                .toList();
        return rows.stream()
                .skip(1)
                .map(row -> row.get(rows.getFirst().indexOf(name)))
                .toList();
    }

    private static Result imported(Path file, String options) {
        return Cli.offline("import %s " + options, file);
    }

    @Test
    void filesThatDifferClearlyAreNotPooled() throws IOException {
        assertThat(run("investigate %s %s --ranks 64 --target 4.1.6", BEFORE, AFTER)
                        .succeeded()
                        .out())
                .contains("after-upgrade.out is 3.00x slower than", "at every size")
                .doesNotContain("22.3 us");
        Path both = file(osu(_ -> 1) + osu(_ -> 1.1) + osu(size -> size >= 1 << 16 ? 3 : 1));
        Result result = imported(both, "--ranks 8 --algorithm default");
        assertThat(result.err()).contains("table 3 is 2.86x slower", "at 5 sizes from 64 KiB");
        assertThat(column(result, "mca_set").stream().distinct()).containsExactly("", "run=" + both + "_table_3");
    }

    @Test
    void aSettingThatCanChangeTheTimesKeepsRunsApartAndIsShownIfPlain() throws IOException {
        assertThat(column(imported(CASES.resolve("barrier-forced.log"), ""), "mca_set").stream()
                        .distinct())
                .containsExactly("", "coll_tuned_barrier_algorithm=6");
        assertThat(column(imported(CASES.resolve("proto-switch.log"), ""), "mca_set").stream()
                        .distinct())
                .containsExactly("UCX_PROTO_ENABLE=y", "UCX_PROTO_ENABLE=n");
        String run = "mpirun -np 8 osu_allreduce" + osu(_ -> 1);
        assertThat(column(
                                imported(
                                        file(run + "mpirun (Open MPI) 5.0.3\nUCX_RC_TX_QUEUE_LEN=256 UCX_IB_PKEY=77 "
                                                + run),
                                        ""),
                                "mca_set")
                        .stream()
                        .distinct())
                .containsExactly("", "UCX_IB_PKEY=...1 UCX_RC_TX_QUEUE_LEN=256 open_mpi=5.0.3");
    }

    @Test
    void anotherLibraryIsNamedAndGetsNoRules() throws IOException {
        imported(CASES.resolve("other-mpi.log"), "")
                .failed(2, "Intel MPI, where I_MPI_ADJUST_BCAST forces an algorithm");
        Path mpich = file("/opt/mpich-4.2/bin/mpiexec -n 8 osu_allreduce" + osu(size -> size == 4096 ? 9 : 1));
        imported(mpich, "").failed(2, "times of MPICH");
        assertThat(run("investigate %s", mpich).succeeded().out())
                .contains("MPICH ran")
                .doesNotContain("built-in table");
        imported(
                        file(
                                "# nThread 1 nGpus 8 minBytes 8\n# size count type time algbw busbw\n8 2 float 30.1 0.0 0.0\n"),
                        "")
                .failed(2, "nccl-tests");
    }

    @Test
    void anAssumedDatatypeIsSaidAndOthersAreTried() throws IOException {
        String ring = " --collective allreduce --ranks 64 --algorithm ring --target 4.1.6";
        assertThat(run("investigate %s" + ring, CASES.resolve("no-datatype.csv"))
                        .out())
                .contains("A silent fallback explains it", "That ends at 64 B", "char is assumed");
        assertThat(run("investigate %s" + ring, file("bytes,usec\n64,9\n128,9\n256,9\n512,70\n1024,72\n"))
                        .out())
                .contains("the datatype may be double", "That ends at 512 B", "int is assumed");
    }

    @Test
    void theLargestStepsOfANoisyCurveAreNamed() throws IOException {
        assertThat(run("investigate %s --ranks 128 --target 4.1.6", CASES.resolve("rough.out"))
                        .out())
                .contains("520 us at 16 B to 170 us at 32 B", "30.0 us at 1 B to 160 us at 2 B")
                .doesNotContain("no larger message is clearly faster");
        assertThat(run("investigate %s --ranks 8", file(osu(size -> Long.numberOfTrailingZeros(size) % 2 == 0 ? 2 : 1)))
                        .out())
                .contains("Too noisy to judge: The time goes from 20.0 us at 4 B");
    }

    @Test
    void oddRowsAreLeftOutAndCounted() throws IOException {
        Result result = imported(CASES.resolve("own-algorithm.csv"), "--collective allreduce");
        assertThat(column(result, "algorithm")).containsExactly("default", "default", "rabenseifner", "rabenseifner");
        assertThat(result.err()).contains("left out 2 rows of 'my_butterfly'");
        result = imported(
                file("procs;bytes;algo;usec\n8;64;default;3\n8;64;ucc;2\n8;Total;default;5\n"), "--collective bcast");
        assertThat(column(result, "usec")).containsExactly("3");
        assertThat(result.err()).contains("1 row of 'ucc'", "1 row with a word");
    }

    @Test
    void repeatsInColumnsAndRunsSideBySideCanBeRead() throws IOException {
        String given = "--collective bcast --ranks 16 --algorithm default";
        Path repeats = CASES.resolve("repeats-across.csv");
        imported(repeats, given + " --columns bytes=1").failed(2, "usec=2-5");
        assertThat(column(imported(repeats, given + " --columns bytes=1,usec=2-5"), "usec"))
                .hasSize(12)
                .startsWith("5.1", "5.3");
        assertThat(column(imported(file("size,run1,run2\n8,2.0,2.1\n"), given), "launch"))
                .containsExactly("0", "1");

        Path sides = CASES.resolve("side-by-side.out");
        imported(sides, "--ranks 16 --algorithm default")
                .failed(2, "2 columns of times side by side (take one run with --columns bytes=1,usec=2 or usec=3");
        assertThat(column(imported(sides, "--ranks 16 --algorithm default --columns bytes=1,usec=3"), "usec"))
                .containsExactly("9.2", "9.9");
        imported(
                        file("# OSU MPI Reduce Latency Test\n# Size Avg Latency(us) Avg Latency(us)\n8 1.50 2.50\n"),
                        "--ranks 4 --algorithm default")
                .failed(2, "side by side");
        Path pasted = file("# OSU MPI Reduce Latency Test\n# Size Avg Latency(us)\n8 1.50 8 2.50\n16 1.60 16 2.60\n");
        imported(pasted, "--ranks 4 --algorithm default").failed(2, "usec=2 or usec=4");
        assertThat(column(imported(pasted, "--ranks 4 --algorithm default --columns bytes=1,usec=4"), "statistic"))
                .containsExactly("avg", "avg");
    }

    @Test
    void reproMpiIsRead() throws IOException {
        assertThat(imported(CASES.resolve("repro.out"), "--algorithm default").out())
                .contains("\nbcast,24,64,default,4.2,", "\nbcast,24,1024,default,7.8,");
        assertThat(imported(
                                file(
                                        "#@nprocs=8\n#@datatype=MPI_DOUBLE\n test nrep msize runtime_sec\n MPI_Allreduce 0 80 0.0000100000\n"),
                                "--algorithm 3")
                        .out())
                .contains("\nallreduce,8,80,recursive_doubling,10,");
    }

    @Test
    void aColumnIsKnownByItsCells() throws IOException {
        assertThat(column(imported(CASES.resolve("kind-column.csv"), ""), "collective"))
                .containsExactly("bcast", "bcast", "reduce", "reduce");
        assertThat(column(imported(CASES.resolve("kind-column.csv"), "--collective bcast"), "usec"))
                .containsExactly("2", "1.6");
        assertThat(column(
                        imported(
                                file("Variant,Procs,Bytes,Time(us)\ndefault,8,64,2\nbinomial,8,64,1\n"),
                                "--collective bcast"),
                        "algorithm"))
                .containsExactly("default", "binomial");
        imported(file("Art,Procs,Bytes,Algo,Time(us)\nVerteilen,8,64,0,2\n"), "")
                .failed(2, "--columns collective=Art");
    }

    @Test
    void theBuiltInChoiceStandsInForAMissingDefault() throws IOException {
        assertThat(run("fit %s --target 4.1.6", CASES.resolve("all-forced.csv"))
                        .succeeded()
                        .out())
                .contains("stands in for the default")
                .containsPattern("recursive_doubling +basic_linear +2.00x");
        String rows = Files.readString(CASES.resolve("all-forced.csv"))
                .replace(",3.0\n", ",30\n")
                .replace(",3.5\n", ",35\n");
        assertThat(run("fit %s --target 5.0.10", file(rows)).succeeded().out())
                .containsPattern("\\d{3} B - 2 KiB +recursive_doubling +basic_linear");
        Path page = folder.resolve("page.html");
        Cli.offline("report %s --out %s", folder.resolve("out1"), page).succeeded();
        assertThat(page).hasSameTextualContentAs(folder.resolve("out1/report.html"));
    }

    @Test
    void explainTakesRanksAndLayoutFromTheCommand() {
        assertThat(Cli.offline(
                                "explain --size 1M --target 5.0.10 --command %s",
                                "mpirun -np 16 --map-by ppr:8:node ./ocean")
                        .out())
                .contains("on 16 ranks, 8 per host", "han_intra");
        assertThat(Cli.offline(
                                "explain --size 1M --target 5.0.10 --command %s",
                                "srun -N 4 --ntasks-per-node=1 ./ocean")
                        .out())
                .contains("on 4 ranks, 1 per host", "rabenseifner")
                .doesNotContain("han_");
    }

    @Test
    void twoLogsAreComparedWithTheKeysOfALiveComparison() throws IOException {
        JsonNode result = run("compare %s %s --ranks 64 --ppn 8 --target 4.1.6,5.0.10 --json", BEFORE, AFTER)
                .succeeded()
                .json();
        assertThat(result.get("verdict").asText()).isEqualTo("slower");
        assertThat(result.get("speedup").asDouble()).isBetween(0.33, 0.34);
        assertThat(result.get("ranges").findValuesAsText("algorithm"))
                .containsExactly("recursive_doubling", "han_intra", "rabenseifner", "han_intra");
        assertThat(result.get("causes").toString()).contains("the choice of algorithm", "One run a side shows little");
        assertThat(result.get("next").asText()).startsWith("colltune compare ").contains("--ranks 64 --ppn 8");
        assertThat(folder.resolve("out1/report.html")).content().contains("B is slower", "To settle it");
        assertThat(run("compare %s %s", AFTER, BEFORE).succeeded().out())
                .contains("B is faster", "Give --ranks", "another transport");
    }

    @Test
    void aComparisonNamesWhatTheLogsShowAndClaimsNoMore() throws IOException {
        Path before = file("/opt/openmpi-4.1.6/bin/mpirun -np 8 osu_allreduce" + osu(_ -> 1));
        Path after = file("/opt/openmpi-5.0.3/bin/mpirun -np 8 --mca pml ob1 osu_allreduce"
                + osu(size -> size >= 1 << 16 ? 4 : 1));
        assertThat(run("compare %s %s", before, after).succeeded().out())
                .contains(
                        "(Open MPI 4.1.6)",
                        "(Open MPI 5.0.3)",
                        "64 KiB - 1 MiB",
                        "the bandwidth",
                        "pml: not given in A, and ob1 in B")
                .contains("colltune compare /opt/openmpi-4.1.6 /opt/openmpi-5.0.3 --collectives allreduce --ranks 8");
        assertThat(run("compare %s %s", before, file("mpirun -np 8 osu_allreduce" + osu(_ -> 1.25)))
                        .out())
                .contains("No difference was shown");
        assertThat(run("compare %s %s", before, file(osu(_ -> 3))).succeeded().out())
                .contains("B is slower", "allreduce, 8 ranks");
        run("compare %s %s", before, file("mpirun -np 16 osu_allreduce" + osu(_ -> 1)))
                .failed(2, "no collective and rank count in common");
        String line = "mpirun -np 8 osu_allreduce";
        run("compare %s %s", before, file(line + osu(_ -> 3) + line + osu(_ -> 1)))
                .failed(2, "holds unlike runs");
        assertThat(run("compare %s %s", before, file("mpirun -np 8 -genv I_MPI_DEBUG 1 osu_allreduce" + osu(_ -> 3)))
                        .out())
                .contains("the other MPI library");
        assertThat(run("compare %s %s", file("mpirun (Open MPI) 3.1.6\n" + line + osu(_ -> 3)), before)
                        .out())
                .contains("(Open MPI 3.1.6)")
                .doesNotContain("the same algorithm");
        run("compare %s default", before).failed(2, "two setups, or two such files");
        Result crashed = run(
                "compare %s %s", before, file("mpirun -np 8 osu_allreduce" + osu(_ -> 0.2) + "Segmentation fault\n"));
        assertThat(crashed.code()).isEqualTo(1);
        assertThat(crashed.out()).contains("No verdict").doesNotContain("B is faster:");
    }
}
