package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The files in src/test/cases. Each stands for a kind that people bring; their figures are made up. */
class CasesTest {
    private static final Path CASES = Cli.ROOT.resolve("tuner/src/test/cases");

    @TempDir
    Path folder;

    private static Result imported(String name, String options) {
        return Cli.offline("import %s " + options, CASES.resolve(name)).succeeded();
    }

    /** The cells of a column, counted from 0. */
    private static List<String> column(Result result, int index) {
        return result.out()
                .lines()
                .skip(1)
                .map(line -> line.split(",", -1)[index])
                .toList();
    }

    private Result fit(Path csv, String options) {
        return Cli.offline("fit %s --out %s " + options, csv, folder.resolve("run"));
    }

    private Path saved(Result imported) throws IOException {
        return Files.writeString(folder.resolve("times.csv"), imported.out());
    }

    /** A parameter file's paths are relative to the cases' folder. */
    private Result check(String name, String target) throws IOException {
        Path file = CASES.resolve(name);
        String text = Files.readString(file);
        return Cli.offline(
                "check %s --target %s",
                text.contains("filename=")
                        ? Files.writeString(folder.resolve(name), text.replace("filename=", "filename=" + CASES + "/"))
                        : file,
                target);
    }

    @Test
    void theRadixOfTheLaunchLineReachesTheRules() throws IOException {
        Result result = imported("radix.log", "");
        assertThat(column(result, 9)).containsExactly("0", "0", "0", "8", "8", "8");
        assertThat(fit(saved(result), "--target 5.0.10 --trust-averages")
                        .succeeded()
                        .out())
                .contains("knomial radix=8");
        assertThat(folder.resolve("run/mca-params.conf")).content().contains("knomial_radix=8");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "--algorithm recursive_doubling"})
    void optionsAfterTheProgramLeaveTheDefault(String options) {
        Result result = imported("options-after-program.log", options);
        assertThat(column(result, 3)).containsExactly("default", "default", "default");
        assertThat(result.err()).contains("comes after the program", "the default ran");
    }

    @Test
    void forcingWithoutTheSwitchIsDoubted() {
        assertThat(imported("forced-without-switch.log", "--algorithm ring").err())
                .contains("without coll_tuned_use_dynamic_rules the default may have run");
        Cli.offline("import %s", CASES.resolve("forced-without-switch.log")).failed(2, "Give --algorithm");
    }

    @Test
    void exportedVariablesNameThreeAlgorithms() {
        assertThat(column(imported("exported-variables.log", ""), 3).stream().distinct())
                .containsExactly("default", "recursive_doubling", "rabenseifner");
    }

    @Test
    void differentStacksAreKeptApartAndEachCanBeFitted() throws IOException {
        Result result = imported("different-stacks.log", "--algorithm default");
        assertThat(column(result, 11).stream().distinct())
                .containsExactly(
                        "coll_hcoll_enable=1", "coll_hcoll_enable=0", "coll_tuned_dynamic_rules_filename=trial.rules");
        fit(saved(result), "--target 5.0.10").failed(2, "--mca-set");
        fit(saved(result), "--target 5.0.10 --mca-set none").failed(2, "There are: 'coll_hcoll_enable=0'");
        fit(saved(result), "--target 5.0.10 --mca-set coll_hcoll_enable=0").succeeded();
        assertThat(Files.readAllLines(folder.resolve("run/measurements.csv"))).hasSize(4);
    }

    @Test
    void aCrashIsRecorded() {
        assertThat(column(imported("crash.log", ""), 13)).containsExactly("ok", "ok", "ok", "crashed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"timestamp-output.log", "pasted-from-web.log"})
    void prefixesAndOddBlanksMakeNoDifference(String name) {
        assertThat(column(imported(name, "--ranks 16 --algorithm default"), 4)).containsExactly("11", "14", "26");
    }

    @Test
    void ownColumnsGoFromFitToImportAndBack() throws IOException {
        fit(CASES.resolve("own-columns.csv"), "--target 5.0.10").failed(2, "colltune import");
        Cli.offline("import %s", CASES.resolve("own-columns.csv")).failed(2, "Give --collective");
        Result result = imported("own-columns.csv", "--collective bcast");
        assertThat(column(result, 4)).containsExactly("22", "28", "52", "11", "14", "26");
        assertThat(fit(saved(result), "--target 5.0.10").succeeded().out()).contains("binomial");
    }

    @Test
    void aWideTableGivesItsTimes() {
        Result result = imported("wide-table.txt", "--collective bcast");
        assertThat(column(result, 1)).containsOnly("4");
        assertThat(column(result, 3)).startsWith("basic_linear", "binomial", "default");
        assertThat(column(result, 4)).containsExactly("33", "11", "22", "42", "14", "28", "78", "26", "52");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            default-slower-than-its-own-algorithm.csv ~ 4.1.4 ~ should be rabenseifner|3.00x slower|another component|another version
            default-only-with-spike.csv ~ 5.0.10 ~ no other algorithm was measured|a spike at 32 KiB
            no-layout-bcast.csv ~ 5.0.10 ~ han takes bcast|ignores these rules|give ppn
            """)
    void fitSaysOnlyWhatTheDataShows(String name, String target, String says) {
        assertThat(fit(CASES.resolve(name), "--target " + target).succeeded().out())
                .contains(says.split("\\|", -1))
                .doesNotContain("already best");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            ucc-outranks.conf ~ 5.0.10 ~ 0 ~ where ucc is built, tuned's rules and forced algorithms do nothing ~ error:
            only-tuned.conf ~ 5.0.10 ~ 1 ~ every job aborts in MPI_Init ~ warning:
            good.han ~ 5.0.10 ~ 0 ~ 0 errors, 0 warnings ~ error:
            names-broken-han.conf ~ 5.0.10 ~ 1 ~ broken.han|tunde|3 declared ~ warning:
            request-limit.conf ~ 5.0.3 ~ 1 ~ rules of Open MPI 5.0.3 ignore the request limit ~ outranks
            request-limit.conf ~ 5.0.10 ~ 1 ~ with any alltoall block ~ request limit
            one-line-rules.rules ~ 5.0.10 ~ 1 ~ this is not Open MPI's format ~ segment
            comments-only/openmpi-mca-params.conf ~ 5.0.10 ~ 0 ~ 0 errors, 0 warnings ~ error:
            site-style.conf ~ 5.0.10 ~ 0 ~ --tune of Open MPI 5 cannot read it|0 errors, 1 warning ~ error:
            every-count.rules ~ 5.0.10 ~ 1 ~ 0 warnings ~ fence it
            """)
    void checkFindsWhatIsThereAndNoMore(String name, String target, int code, String says, String omits)
            throws IOException {
        Result result = check(name, target);
        assertThat(result.out()).contains(says.split("\\|", -1)).doesNotContain(omits);
        assertThat(result.code()).isEqualTo(code);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            --collective alltoall --ranks 32 --size 256 --rules %s ~ 8192 = 256 bytes x 32 ranks|the file's 4096 is 128 bytes x 32 ranks
            --ranks 8 --size 1M --mca coll_ucc_enable 1 --mca coll_ucc_priority 100 ~ coll/ucc outranks tuned|only if it is built|tuned does, with rabenseifner
            --ranks 8 --size 1M --mca coll_tuned_allreduce_algoritm 3 ~ Is it misspelt? The nearest is coll_tuned_allreduce_algorithm.
            --collective bcast --ranks 128 --size 4 ~ binary_tree (5)
            """)
    void explainGivesItsReasons(String options, String says) {
        assertThat(Cli.offline("explain --target 5.0.10 " + options, CASES.resolve("alltoall-threshold.rules"))
                        .succeeded()
                        .out())
                .contains(says.split("\\|", -1));
    }
}
