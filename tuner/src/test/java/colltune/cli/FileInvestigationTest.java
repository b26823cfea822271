package colltune.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.model.Texts;
import colltune.rules.Shell;
import colltune.testing.Cli;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongToDoubleFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileInvestigationTest {
    @TempDir
    Path folder;

    private static String osu(String title, LongToDoubleFunction factor) {
        return "# OSU MPI " + title + " Latency Test v7.4\n# Datatype: MPI_INT.\n# Size  Avg Latency(us)\n"
                + LongStream.rangeClosed(2, 24)
                        .map(power -> 1L << power)
                        .mapToObj(size -> size + "  "
                                + Texts.decimal((20 + size / 1000.0) * factor.applyAsDouble(size), 2) + "\n")
                        .collect(joining());
    }

    private Result investigate(String text, String options) throws IOException {
        return Cli.offline(
                        "investigate %s --out %s " + options,
                        Files.writeString(folder.resolve("times.txt"), text),
                        folder.resolve("out"))
                .succeeded();
    }

    @Test
    void theClassicReportIsAnswered() throws IOException {
        Result result = investigate(osu("Allreduce", size -> size >= 8 << 20 ? 5 : 1), "--ranks 96 --target 4.1.4");
        assertThat(result.out())
                .contains(
                        "There is a spike at 8 MiB. No switch point explains it: rabenseifner runs on both sides",
                        "from 4.21 ms at 4 MiB to 42.0 ms at 8 MiB",
                        "Two halves would be faster: 8.43 ms together",
                        "Confidence: high",
                        "colltune investigate --collective allreduce --ranks 96 --size 8M\n");
        assertThat(folder.resolve("out/ticket.txt")).hasContent(result.out());
        Cli.offline("report %s --out %s", folder.resolve("out"), folder.resolve("again.html"))
                .succeeded();
        assertThat(folder.resolve("again.html"))
                .hasSameTextualContentAs(folder.resolve("out/report.html"))
                .content()
                .contains("Two halves", "--size 8M");
        // The printed command is valid: it gets as far as looking for Open MPI.
        Cli.offline("%s", Shell.split(result.out().lines().toList().getLast()).subList(1, 8))
                .failed(3, "no Open MPI found");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            Allreduce ~ 4096 ~ 4096 ~ --ranks 8 --target 4.1.4 ~ algorithm ~ at 8 KiB the algorithm changes from recursive_doubling to rabenseifner
            Broadcast ~ 1048576 ~ 16777216 ~ --ranks 16 --target 4.1.4 ~ algorithm ~ from binomial to scatter_allgather
            All-to-All ~ 512 ~ 16777216 ~ --ranks 32 --target 5.0.10 ~ algorithm ~ from modified_bruck to linear
            Allreduce ~ 4 ~ 128 ~ --ranks 64 --algorithm 6 --target 4.1.4 ~ algorithm ~ rabenseifner falls back to basic_linear
            Allreduce ~ 65536 ~ 16777216 ~ --ranks 64 --ppn 1 --target 4.1.4 ~ transport ~ eager limit of TCP
            Allreduce ~ 4096 ~ 4096 ~ --ranks 8 --ppn 4 --mca coll_hcoll_enable 1 ~ unknown ~ coll/hcoll ran
            """)
    void aSpikeIsMatchedWithWhatChangesThere(
            String title, long from, long to, String options, String cause, String says) throws IOException {
        JsonNode spike = investigate(osu(title, size -> size >= from && size <= to ? 4 : 1), "--json " + options)
                .json();
        assertThat(spike.get("headline").asText()).contains(says);
        assertThat(spike.get("cause").asText()).isEqualTo(cause);
    }

    @Test
    void oneMoreRankThatCostsMuchMoreIsFound() throws IOException {
        String out = investigate(
                        "procs,algo,bytes,latency\n126,0,4,5\n127,0,4,5.2\n128,0,4,50\n129,0,4,51\n128,knomial,4,6\n",
                        "--collective bcast --target 4.1.4")
                .out();
        assertThat(out)
                .contains(
                        "a spike on 128 ranks",
                        "from knomial to binary_tree",
                        "knomial radix=4 is 8.33x faster",
                        "--ranks 128");
    }

    @Test
    void aSmoothCurveHasNoSpikeAndNamesTheLiveSearch() throws IOException {
        JsonNode spike = investigate(osu("Reduce", _ -> 1), "--ranks 8 --json").json();
        assertThat(spike.get("reproduced").asBoolean()).isFalse();
        assertThat(spike.get("next").asText()).endsWith("--sizes 4:16M");
    }
}
