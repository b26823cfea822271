package colltune.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.store.RunFolder;
import colltune.testing.Cli;
import colltune.testing.Result;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

class FitTest {
    private static final String HEADER = "collective,ranks,bytes,algorithm,usec\n";

    @TempDir
    Path folder;

    private int runs;

    /** Made-up times on 8 ranks: from 8 KiB to 32 KiB recursive doubling wins, and from 64 KiB ring does. */
    private static String times(int ranks, String more) {
        StringBuilder csv = new StringBuilder();
        for (long size = 1024; size <= 262144; size *= 2) {
            double usec = 1000.5 + size / 128.0;
            for (Map.Entry<String, Double> time : new TreeMap<>(Map.of(
                            "default",
                            1.0,
                            "recursive_doubling",
                            size < 8192 ? 1 : size <= 32768 ? 0.5 : 2,
                            "ring",
                            size < 65536 ? 3 : 0.5))
                    .entrySet()) {
                csv.append("allreduce," + ranks + "," + size + "," + time.getKey() + ","
                        + Texts.decimal(usec * time.getValue(), 2) + more + "\n");
            }
        }
        return csv.toString();
    }

    private Result fit(byte[] csv) throws IOException {
        return Cli.offline(
                "fit %s --target 4.1.4 --json --out %s",
                Files.write(folder.resolve("times.csv"), csv), folder.resolve("run" + ++runs));
    }

    private Result fit(String csv) throws IOException {
        return fit(csv.getBytes(UTF_8));
    }

    private RuleTable table(String set) throws IOException {
        return RulesFile.read(
                        folder.resolve("run" + runs).resolve(set).resolve(Deployment.RULES), Version.parse("4.1.4"))
                .table();
    }

    private List<Integer> choices(String set, int ranks, long... sizes) throws IOException {
        Steps<Choice> block = table(set).block(Collective.ALLREDUCE, ranks);
        return Arrays.stream(sizes).mapToObj(size -> block.at(size).algorithm()).toList();
    }

    @Test
    void rankCountsShareAWarningOnlyIfItIsTrueOfEach() throws IOException {
        assertThat(fit(HEADER + """
                        allreduce,4,64,default,20
                        allreduce,8,64,default,20
                        allreduce,16,64,default,20
                        allreduce,16,128,default,20
                        allreduce,16,128,basic_linear,90
                        """).succeeded().json().get("warnings").toString())
                .contains(
                        "4 ranks: no other algorithm was measured",
                        "Likewise in allreduce, 8 ranks.",
                        "16 ranks: other algorithms were measured at only 1 of 2");
    }

    @Test
    void aRankCountWithoutTheDefaultGetsOneWarning() throws IOException {
        assertThat(fit(HEADER + times(8, "") + "allreduce,16,4,basic_linear,5\n")
                        .succeeded()
                        .json()
                        .get("warnings")
                        .toString())
                .contains("Times for the default are missing for allreduce, 16 ranks")
                .doesNotContain("The run ended");
    }

    @Test
    void rulesAreSafeFencedAndMarkedAsNotVerified() throws IOException {
        assertThat(fit(HEADER + times(8, "")).succeeded().json().get("verified").asBoolean())
                .isFalse();
        assertThat(choices("", 8, 0, 8188, 8192, 32768, 65536, 262144)).containsExactly(0, 0, 3, 3, 0, 0);
        assertThat(choices("commutative", 8, 8192, 65536, 262144, 262148)).containsExactly(3, 4, 4, 0);
        assertThat(table("commutative").blocks(Collective.ALLREDUCE).switches()).containsExactly(8L, 9L);
    }

    @Test
    void aRuleReachesUpToTheDefaultsOwnSwitchPoint() throws IOException {
        fit(HEADER
                        + "allreduce,200,131072,default,300\nallreduce,200,131072,6,150\nallreduce,200,1048576,default,900\nallreduce,200,1048576,6,900\n")
                .succeeded();
        assertThat(choices("", 200, 131068, 131072, 262140, 262144)).containsExactly(0, 6, 6, 0);
    }

    @Test
    void aSingleLaunchNeedsAWiderMargin() throws IOException {
        String once = LongStream.of(16384, 32768, 65536)
                .mapToObj(size -> "allreduce,8," + size + ",0,100\nallreduce,8," + size + ",3,91\n")
                .collect(joining());
        fit(HEADER + once).succeeded();
        assertThat(table("").isEmpty()).isTrue();
        fit(HEADER + once.repeat(4)).succeeded();
        assertThat(choices("", 8, 32768)).containsExactly(3);
    }

    @Test
    void aRuleMustAlsoHoldForWideElements() throws IOException {
        // With 16-byte elements, rabenseifner on 8 ranks falls back to linear below 128 bytes.
        fit(HEADER
                        + LongStream.of(32, 64, 128, 256)
                                .mapToObj(size -> "allreduce,8,%d,0,10\nallreduce,8,%d,6,5\nallreduce,8,%d,1,30\n"
                                        .formatted(size, size, size))
                                .collect(joining()))
                .succeeded();
        assertThat(choices("", 8, 32, 64, 124, 128, 256)).containsExactly(0, 0, 0, 6, 6);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            recursive_doubling ~ 200 ~ The default is already best
            ring ~ 50 ~ guarded/ adds 1 rule
            rabenseifner ~ 100 ~ than the one that the default should run itself
            """)
    void theDefaultIsBestOnlyIfRivalsWereMeasuredAndLost(String rival, int usec, String says) throws IOException {
        String csv = LongStream.of(16384, 32768, 65536)
                .mapToObj(size -> "allreduce,8,%d,0,100\nallreduce,8,%d,%s,%d\n".formatted(size, size, rival, usec))
                .collect(joining());
        String out = Cli.offline(
                        "fit %s --target 4.1.4 --out %s",
                        Files.writeString(folder.resolve("times.csv"), HEADER + csv), folder.resolve("run"))
                .succeeded()
                .out();
        assertThat(out).contains(says);
        assertThat(out.contains("already best")).isEqualTo(usec > 100);
    }

    @ParameterizedTest
    @FieldSource("colltune.algorithms.Collective#BLOCKING")
    void theSummaryNamesWhatTheDefaultRuns(Collective collective) throws IOException {
        long size = collective.has(Collective.Trait.NO_DATA) ? 0 : 4096;
        String before = fit(HEADER + collective + ",8," + size + ",0,10\n")
                .succeeded()
                .json()
                .at("/results/0/ranges/0/before")
                .asText();
        assertThat(Cli.offline("explain --json --ranks 8 --size 4K --collective %s --target 4.1.4", collective)
                        .json()
                        .get("effective_algorithm")
                        .asText())
                .isEqualTo(before);
    }

    @Test
    void aCrashOfTheDefaultIsTold() throws IOException {
        assertThat(fit(HEADER.strip() + ",status\nbcast,4,8,0,5,ok\nbcast,4,16,0,,crashed\n")
                        .succeeded()
                        .out())
                .contains("the default itself crashed at 16 B");
    }

    @Test
    void layoutsAreNeverPooled() throws IOException {
        fit(HEADER.strip() + ",ppn\n" + times(8, ",1")
                        + times(8, ",4").replaceAll("recursive_doubling,[\\d.]+", "recursive_doubling,9999"))
                .succeeded();
        assertThat(List.of(choices("", 8, 16384), choices("ppn-1", 8, 16384))).containsExactly(List.of(0), List.of(3));
        // It would only repeat the top-level set.
        assertThat(folder.resolve("run1/ppn-4")).doesNotExist();
    }

    @Test
    void theWorstPointIsTheSizeAtWhichARuleGainsLeast() throws IOException {
        fit(HEADER.strip() + ",ppn\n" + """
                allreduce,8,16384,0,100,4
                allreduce,8,16384,3,50,4
                allreduce,8,32768,0,200,4
                allreduce,8,32768,3,125,4
                allreduce,8,65536,0,400,4
                allreduce,8,65536,3,200,4
                """).succeeded();
        assertThat(storedSummary().get("worst_point")).isEqualTo(new ObjectMapper().readTree("""
                {"collective": "allreduce", "ranks": 8, "ppn": 4, "bytes": 32768, "style": "plain", "rule": 1, "speedup": 1.6, "default_usec": 200.0}
                """));
    }

    @Test
    void withNoRuleThereIsNoWorstPoint() throws IOException {
        fit(HEADER + "allreduce,8,16384,0,100\nallreduce,8,16384,3,200\n").succeeded();
        assertThat(storedSummary().get("rules").asInt()).isZero();
        assertThat(storedSummary().has("worst_point")).isFalse();
        Cli.offline("report %s --out %s", folder.resolve("run1"), folder.resolve("page.html"))
                .succeeded();
    }

    private JsonNode storedSummary() throws IOException {
        return new ObjectMapper()
                .readTree(
                        folder.resolve("run" + runs).resolve(RunFolder.SUMMARY).toFile());
    }

    @Test
    void otherNamesOfColumnsAreReadAndUnknownOnesAreNamed() throws IOException {
        Result result = fit(HEADER.strip()
                        + ",Nodes,Segment Size,operator\nreduce,8,1048576,0,900,2,,me\nreduce,8,1048576,6,300,2,65536,me\nreduce,8,1048576,8,100,2,,me\n")
                .succeeded();
        assertThat(table("").block(Collective.REDUCE, 8).at(1 << 20))
                .isEqualTo(Choice.of(6).with(Parameter.SEGSIZE, 65536));
        assertThat(result.json().at("/results/0/ppn").asInt()).isEqualTo(4);
        assertThat(result.out()).contains("count as repeats: operator", "knomial, which Open MPI 4.1.4 does not have");
    }

    @Test
    void anAlgorithmThatWasWrongAnywhereIsUsedNowhere() throws IOException {
        Result result = fit(HEADER.strip() + ",status\n" + times(8, ",ok")
                        + "allreduce,4,64,recursive_doubling,,wrong\n")
                .succeeded();
        assertThat(result.out()).contains("gave a wrong result");
        assertThat(table("").isEmpty()).isTrue();
    }

    @Test
    void sizeRulesForGatherNeedTheGuardOrUniformCalls() throws IOException {
        String csv = HEADER + "gather,4,100,0,10\ngather,4,100,1,5\ngather,4,200,0,10\ngather,4,200,1,5\n";
        assertThat(fit(csv).succeeded().json().at("/extras/1/deploy").asText()).endsWith("guarded/start-rank PROGRAM");
        assertThat(table("guarded").hasRules(Collective.GATHER, 4)).isTrue();
        assertThat(table("").isEmpty()).isTrue();
        Cli.offline(
                        "fit %s --target 4.1.4 --assume uniform-calls --out %s",
                        folder.resolve("times.csv"), folder.resolve("run" + ++runs))
                .succeeded();
        assertThat(table("").block(Collective.GATHER, 4).switches()).containsExactly(400L, 804L);
    }

    @Test
    void spreadsheetFilesGiveTheSameRules() throws IOException {
        String clean = HEADER + times(8, "");
        fit(clean).succeeded();
        RuleTable expected = table("commutative");
        String german = clean.replace(',', ';').replace('.', ',');
        for (byte[] variant : List.of(
                ("\ufeff" + clean.replace("\n", "\r\n")).getBytes(UTF_8),
                german.getBytes(UTF_8),
                ("sep=;\nNight's times;;;;\n\n"
                                + german.toUpperCase(Locale.ROOT).replace("\n", "\n;;;;\n"))
                        .getBytes(UTF_8),
                ("\ufeff" + clean.replace(',', '\t')).getBytes(StandardCharsets.UTF_16LE),
                ("Zeiten f\u00fcr heute\r" + clean.replace('\n', '\r')).getBytes(ISO_8859_1),
                clean.replaceAll("[^,\n]+", "\"$0\"")
                        .replaceAll("(\\d)(\\d{3})([.\"])", "$1,$2$3")
                        .getBytes(UTF_8),
                (clean.replace(",", " , ") + HEADER).getBytes(UTF_8))) {
            fit(variant).succeeded();
            assertThat(table("commutative")).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            collective,ranks,bytes,algorithm|allreduce,8,4,0 ~ lacks the column usec
            H|allreduce,8,4,basic_linear,5 ~ times for the default are missing
            H ~ no measurements
            H|allreduce,8,4,fastest,5 ~ 'fastest', which is no allreduce algorithm
            title|H||allreduce,8,4,0,-5 ~ times.csv:4: '-5' is not a time
            H|allreduce,8,4,0,5,25 ~ unquoted decimal comma
            H|allreduce,8,4,0,"1,250" ~ ambiguous
            H|allreduce,8,1.05E+06,0,5 ~ a spreadsheet has rounded it
            H,statistic|allreduce,8,4,0,5,max|allreduce,8,4,1,5,avg ~ cannot be compared
            H,mca_set|allreduce,8,4,0,5,a|allreduce,8,4,1,5,b ~ Fit each set by itself
            """)
    void badInputNamesItsCauseAndLeavesNothing(String text, String cause) throws IOException {
        fit(text.replace("H", HEADER.strip()).replace('|', '\n')).failed(2, cause);
        assertThat(folder.resolve("run" + runs)).doesNotExist();
    }

    @Test
    void aFinishedFolderIsNeverWrittenAgainAndANewerFormatIsRefused() throws IOException {
        fit(HEADER + times(8, "")).succeeded();
        Path run = folder.resolve("run1");
        Cli.offline("fit %s --out %s", run, run).failed(2, "finished run");
        Files.writeString(
                run.resolve("run.json"),
                Files.readString(run.resolve("run.json")).replace("\"format\" : 2", "\"format\" : 3"));
        Cli.offline("fit %s --out %s", run, folder.resolve("again")).failed(2, "newer");
    }

    @Test
    void fourteenCollectivesAtTwentyRankCountsMakeOneModestPage() throws IOException {
        fit(HEADER
                        + Collective.BLOCKING.stream()
                                .flatMap(collective -> IntStream.rangeClosed(2, 21)
                                        .boxed()
                                        .flatMap(ranks -> IntStream.rangeClosed(2, 24)
                                                .boxed()
                                                .flatMap(power -> IntStream.range(0, 3)
                                                        .mapToObj(id -> "%s,%d,%d,%d,%d\n"
                                                                .formatted(
                                                                        collective,
                                                                        ranks,
                                                                        1 << power,
                                                                        id,
                                                                        10 + power * (1 + (id + 1) % 3))))))
                                .collect(joining()))
                .succeeded();
        assertThat(Files.readString(folder.resolve("run1/report.html")))
                .contains("scatter, 21 ranks")
                .hasSizeLessThan(3 << 20);
    }
}
