package colltune.cli;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.testing.Cli;
import colltune.testing.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What check and explain say about non-blocking collectives, with no MPI. */
class LibnbcTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            coll_libnbc_iallreduce_algorithm=ring ~ 1 ~ iallreduce ring silently corrupts non-commutative
            coll_libnbc_ireduce_algorithm=3 ~ 1 ~ crashes when a datatype's lower bound is not 0
            coll_libnbc_ibcast_algorithm=9 ~ 1 ~ unknown algorithm '9' for ibcast
            coll_libnbc_ibcast_skip_dt_decision=0 ~ 1 ~ lets libnbc choose chain
            coll_libnbc_iallreduce_algoritm=1 ~ 0 ~ The nearest is coll_libnbc_iallreduce_algorithm
            coll_libnbc_iscan_algorithm=2 ~ 0 ~ 0 errors, 0 warnings
            coll_tuned_gatherv_algorithm=1 ~ 0 ~ Open MPI offers no choice of algorithm for gatherv
            coll_libnbc_ialltoall_algorithm=1 ~ 0 ~ Open MPI offers no choice of algorithm for ialltoall
            coll_tuned_iallreduce_algorithm=1 ~ 0 ~ is coll_libnbc_iallreduce_algorithm
            """)
    void checkKnowsItsVariables(String line, int code, String finding) throws IOException {
        Result result =
                Cli.offline("check %s --target 5.0.11", Files.writeString(folder.resolve("own.conf"), line + "\n"));
        assertThat(result.out()).contains(finding);
        assertThat(result.code()).isEqualTo(code);
    }

    @ParameterizedTest
    @CsvSource({
        "iallreduce --ranks 8 --size 64K, rabenseifner",
        "iallreduce --ranks 8 --size 65532, binomial",
        "iallreduce --ranks 3 --size 1M, binomial",
        "iallreduce --ranks 8 --size 1M --non-commutative, binomial",
        "iallreduce --ranks 8 --size 28 --mca coll_libnbc_iallreduce_algorithm 3, ring",
        "ireduce --ranks 2 --size 1M, chain",
        "ireduce --ranks 3 --size 8, rabenseifner",
        "ibcast --ranks 4 --size 1M, linear",
        "ibcast --ranks 5 --size 1M, binomial",
        "iallgather --ranks 6 --size 8 --mca coll_libnbc_iallgather_algorithm 2, linear"
    })
    void explainNamesWhatRuns(String call, String algorithm) throws IOException {
        assertThat(Cli.offline("explain --json --target 5.0.11 --collective " + call)
                        .succeeded()
                        .json()
                        .get("effective_algorithm")
                        .asText())
                .isEqualTo(algorithm);
    }

    @Test
    void aFitSaysHowLittleItsVariableRestsOn() throws IOException {
        StringBuilder table = new StringBuilder("collective,ranks,ppn,bytes,algorithm,usec,launch\n");
        IntStream.rangeClosed(1, 5)
                .forEach(launch -> table.append(
                        "iallreduce,8,8,65536,default,100.%1$d,%1$d\niallreduce,8,8,65536,recursive_doubling,50.%1$d,%1$d\n"
                                .formatted(launch)));
        assertThat(Cli.offline(
                                "fit %s --target 5.0.11 --out %s",
                                Files.writeString(folder.resolve("times.csv"), table), folder.resolve("fit"))
                        .succeeded()
                        .out())
                .contains("holds at all sizes and rank counts, but was judged only from 64 KiB to 64 KiB");
    }

    @Test
    void theTableNamesWhatACallInPlaceRuns() {
        assertThat(Cli.offline("explain --target 5.0.11 --collective iallreduce --ranks 8")
                        .succeeded()
                        .out())
                .contains("rabenseifner", "A call in place runs binomial");
    }

    @Test
    void explainSaysWhereThereIsNoChoice() {
        assertThat(Cli.offline("explain --target 5.0.11 --collective MPI_Scatterv --ranks 4")
                        .err())
                .contains("Open MPI offers no choice of algorithm for scatterv");
    }
}
