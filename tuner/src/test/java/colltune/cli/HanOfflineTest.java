package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Mca;
import colltune.testing.Cli;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What check and explain say about han. */
class HanOfflineTest {
    private static final String RULES = """
            2
            allreduce 2
              global_communicator 1
                1 3
                  0 tuned
                  4096 han @simple
                  65536 han
              inter_node 1
                1 2
                  0 tuned
                  32768 basic
            bcast 1
              global_communicator 1
                1 2
                  0 libnbc
                  64 han
            """;

    @TempDir
    Path folder;

    private Result run(String options) throws IOException {
        Path han = Files.writeString(folder.resolve("han.rules"), RULES);
        String loading = "--mca " + Mca.USE_HAN_RULES + " 1 --mca " + Mca.HAN_RULES_FILE + " %s";
        return Cli.offline(
                        "explain " + options.replace("HAN", loading)
                                + (options.contains("--target") ? "" : " --target 5.0.11"),
                        han)
                .succeeded();
    }

    private JsonNode explain(String options) throws IOException {
        return run("--json " + options).json();
    }

    private static List<String> steps(JsonNode answer) {
        List<String> steps = new ArrayList<>();
        for (JsonNode step : answer.get("steps")) {
            List<String> words = List.of("times", "collective", "ranks", "bytes", "component", "algorithm").stream()
                    .map(field -> step.get(field).asText())
                    .toList();
            steps.add(String.join(" ", words).strip());
        }
        return steps;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            --ranks 8 --ppn 2 --size 4K HAN ~ han ~ han_simple ~ global_communicator rule
            --ranks 8 --ppn 2 --size 64K HAN ~ han ~ han_intra ~ han's default
            --ranks 8 --ppn 2 --size 1K HAN ~ tuned ~ recursive_doubling ~ han passes it on
            --ranks 8 --ppn 2 --size 4K HAN --mca coll_han_use_allreduce_algorithm default ~ han ~ han_intra ~ asks for
            --ranks 8 --ppn 2 --size 1K HAN --mca coll_han_use_allreduce_algorithm 2 ~ tuned ~ recursive_doubling ~ han passes it on
            --ranks 8 --ppn 2 --size 4K HAN --mca coll_han_allreduce_dynamic_global_communicator_module 3 ~ han ~ han_simple ~ rule
            --ranks 8 --ppn 2 --size 4K --mca coll_han_allreduce_dynamic_global_communicator_module 1 ~ basic ~ basic ~ the variable
            --ranks 8 --ppn 2 --size 4K --mca coll_han_use_simple_allreduce 1 ~ han ~ han_simple ~ use_simple_allreduce
            --ranks 8 --ppn 2 --size 4K --mca coll_han_reproducible 1 ~ tuned ~ recursive_doubling ~ reproducible
            --ranks 8 --ppn 2 --size 4K --non-commutative ~ tuned ~ recursive_doubling ~ does not commute
            --ranks 8 --ppn 2 --size 8 --collective bcast HAN ~ tuned ~ binary_tree ~ libnbc, which cannot run it
            --ranks 8 --ppn 2 --size 8 --collective gather ~ han ~ han_simple ~ han's default
            --ranks 8 --ppn 2 --size 8 --collective gather --mca coll_han_priority 50 --target 4.1.4 ~ han ~ han_intra ~ han's default
            --ranks 8 --ppn 3 --size 8 --collective gather ~ tuned ~ binomial ~ unequal numbers of ranks
            --ranks 8 --ppn 3 --size 8 ~ han ~ han_intra ~ han's default
            --ranks 8 --ppn 1 --size 8 ~ tuned ~ recursive_doubling ~ built-in table
            --ranks 8 --ppn 2 --size 8 --collective alltoall ~ tuned ~ linear_sync ~ built-in table
            --ranks 8 --ppn 2 --size 8 --collective alltoall --target 6.0 ~ tuned ~ linear_sync ~ smsc/xpmem
            --ranks 8 --ppn 2 --size 8 --collective scan ~ basic ~ linear ~ coll/basic
            """)
    void explainSaysWhoRunsTheCall(String options, String component, String algorithm, String reason)
            throws IOException {
        JsonNode answer = explain(options);
        assertThat(answer.get("component").asText()).isEqualTo(component);
        assertThat(answer.get("algorithm").asText()).isEqualTo(algorithm);
        assertThat(answer.get("route").asText() + answer.get("source").asText()).contains(reason);
    }

    @Test
    void simpleObeysTheInnerLevelsAndThenTunedsRules() throws IOException {
        Path tuned = Files.writeString(folder.resolve("tuned.rules"), "1 2 2 2 1 0 0 0 0 4 1 0 1 0 0\n");
        assertThat(steps(explain("--ranks 8 --ppn 2 --size 16K HAN --rules " + tuned)))
                .containsExactly(
                        "1 reduce 2 16384 tuned linear",
                        "1 allreduce 4 16384 tuned basic_linear",
                        "1 bcast 2 16384 tuned basic_linear");
        assertThat(steps(explain("--ranks 8 --ppn 2 --size 32K HAN"))).contains("1 allreduce 4 32768 basic");
    }

    @Test
    void intraBcastSendsOnlyItsFirstPieceWithTuned() throws IOException {
        assertThat(steps(explain("--ranks 8 --ppn 2 --size 200K --collective bcast")))
                .containsExactly(
                        "1 bcast 4 65536 tuned basic_linear",
                        "2 ibcast 4 65536 libnbc",
                        "1 ibcast 4 8192 libnbc",
                        "3 bcast 2 65536 tuned binary_tree",
                        "1 bcast 2 8192 tuned basic_linear");
        assertThat(steps(explain("--ranks 8 --ppn 2 --size 1K --collective bcast --mca coll_han_bcast_up_module 1")))
                .containsExactly("1 bcast 4 1024 adapt", "1 bcast 2 1024 tuned basic_linear");
    }

    @ParameterizedTest
    @CsvSource({"4.1.5,200K,true", "4.1.5,192K,false", "4.1.6,200K,false"})
    void anOldHanOverrunsTheBufferWithAShortLastPiece(String version, String size, boolean warns) throws IOException {
        Result result = run("--ranks 8 --ppn 2 --mca coll_han_priority 50 --size " + size + " --target " + version);
        assertThat(result.out().contains("beyond the end of the buffer")).isEqualTo(warns);
    }

    @Test
    void theTextShowsStepsAndHansSwitchPoints() throws IOException {
        assertThat(run("--ranks 8 --ppn 2 --size 16K HAN").out())
                .contains("4 KiB: recursive_doubling below, han_simple from there")
                .contains("64 KiB: han_simple below, han_intra from there")
                .containsPattern("allreduce +inter_node +4 +16 KiB +tuned rabenseifner +the built-in table");
    }

    @Test
    void checkReadsHanFilesDirectlyAndThroughParameters() throws IOException {
        String head = "1\nbcast\n1\nglobal_communicator\n1\n1\n";
        Path good = Files.writeString(folder.resolve("good.han"), head + "2\n0 han\n65536 tuned\n");
        assertThat(Cli.offline("check --json %s --target 5.0.11", good)
                        .succeeded()
                        .json()
                        .get("findings"))
                .isEmpty();
        Path broken = Files.writeString(folder.resolve("broken.han"), head + "3\n0 han\n65536 tunde\n");
        Path names = Files.writeString(
                folder.resolve("names.conf"), Mca.USE_HAN_RULES + "=1\n" + Mca.HAN_RULES_FILE + "=" + broken + "\n");
        for (Path file : List.of(broken, names)) {
            Result result = Cli.offline("check %s --target 5.0.11", file);
            assertThat(result.code()).isEqualTo(1);
            assertThat(result.out()).contains("'tunde' is no component", "rule 3 of the 3 declared");
        }
    }
}
