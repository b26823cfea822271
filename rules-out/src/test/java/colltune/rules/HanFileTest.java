package colltune.rules;

import static colltune.algorithms.Collective.ALLREDUCE;
import static colltune.algorithms.Collective.BCAST;
import static colltune.rules.HanRules.Level.GLOBAL_COMMUNICATOR;
import static colltune.rules.HanRules.Level.INTER_NODE;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Version;
import colltune.rules.HanRules.Entry;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HanFileTest {
    private static final Version FIVE = Version.parse("5.0.11");
    private static final String SOUND = """
            # 2 levels of 1 collective
            1
            allreduce
            2 # levels
            global_communicator
            3
            1 1
              0 han
            8 4
              0 tuned
              4096 han @simple # 7
              65536 han @1
              1000000 han @default
            9 0
            1 1
            1 1
              0 basic
            """;

    private static Entry bcast(HanFile file, int ranks, long bytes) {
        return file.rules().lookup(BCAST, GLOBAL_COMMUNICATOR, ranks, bytes);
    }

    @ParameterizedTest
    @CsvSource({
        "7,4096,han,''",
        "8,4095,tuned,''",
        "8,4096,han,simple",
        "8,65536,han,intra",
        "8,1000000,han,''",
        "9,0,'',''"
    })
    void readsComponentsAndAlgorithms(int ranks, long bytes, String component, String algorithm) {
        for (String text : List.of(SOUND, SOUND.replace("\n", "\r\n"))) {
            HanFile file = HanFile.parse(text, FIVE);
            assertThat(file.findings()).isEmpty();
            assertThat(file.rules().lookup(ALLREDUCE, GLOBAL_COMMUNICATOR, ranks, bytes))
                    .isEqualTo(new Entry(component, algorithm));
            assertThat(file.rules().lookup(ALLREDUCE, INTER_NODE, ranks, bytes)).isEqualTo(Entry.of("basic"));
        }
    }

    @Test
    void looksUpFromTheEnd() {
        HanFile file = HanFile.parse("1 bcast 1 2 3  1 3 1 han 900 basic 100 tuned  16 1 0 adapt  8 1 0 basic", FIVE);
        assertThat(bcast(file, 4, 0)).isEqualTo(Entry.NONE);
        assertThat(bcast(file, 4, 1000)).isEqualTo(Entry.of("tuned"));
        assertThat(bcast(file, 16, 0)).isEqualTo(Entry.of("basic"));
        assertThat(file.findings())
                .hasSize(2)
                .allMatch(finding -> finding.message().contains("unsorted"));
    }

    @Test
    void aRepeatedCollectiveReplacesEveryLevel() {
        HanFile file = HanFile.parse("2 bcast 1 2 1 1 1 0 tuned  7 1 1 1 1 1 0 basic", FIVE);
        assertThat(bcast(file, 4, 0)).isEqualTo(Entry.NONE);
        assertThat(file.rules().lookup(BCAST, INTER_NODE, 4, 0)).isEqualTo(Entry.of("basic"));
    }

    @Test
    void rankCountsMayBeOctalButSizesAreDecimal() {
        HanFile file = HanFile.parse("1 bcast 1 2 2 1 0 010 2 0 han 010 tuned", FIVE);
        assertThat(bcast(file, 8, 9)).isEqualTo(Entry.of("han"));
        assertThat(bcast(file, 8, 10)).isEqualTo(Entry.of("tuned"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            5.0 | true  | 0                                            | number of collectives is 0
            5.0 | true  | 1 Bcast 1 2 1 1 1 0 han                      | 'Bcast' is no collective
            5.0 | true  | 1 bcast 1 global 1 1 1 0 han                 | 'global' is no level
            5.0 | true  | 1 bcast 1 2 1 8 1 0 han                      | must start at 1 rank
            5.0 | true  | 1 bcast 1 2 1 1 1 2 han                      | must start at 0 bytes
            5.0 | true  | 1 bcast 1 2 1 1 1 0 3                        | not given by name
            5.0 | true  | 1 bcast 1 2 1 1 2 0 han 64K tuned            | whole number of bytes
            5.0 | true  | 1 bcast 1 2 1 1 1 0 han@simple               | put a space
            5.0 | true  | 1 bcast 1 2 1 1 1 0 han @reproducible        | no bcast algorithm
            5.0 | true  | 1 bcast 1 2 1 1 1 0 han @3                   | no bcast algorithm
            5.0 | true  | 1 bcast 1 0 1 1 1 0 xhc                      | no component
            5.0 | true  | 1 alltoall 1 2 1 1 1 0 han @smsc             | crashes
            4.0 | true  | 1 bcast 1 2 1 1 1 0 han                      | needs Open MPI 4.1
            4.1 | false | 1 bcast 1 global_communicator 1 1 1 0 tuned  | skips the name of a level
            4.1 | false | 1 bcast 1 2 1 1 1 0 han @simple              | only from Open MPI 5.0
            5.0 | false | 1 bcast 1 2 1 1 1 0 tuned @binomial          | only han takes one
            5.0 | false | 1 bcast 1 2 1 1 1 0 han 64 tuned             | rest of the file is ignored
            5.0 | false | 1 bcast 1 2 1 1 2 0 han [ 8 16 ] 64 tuned    | does not use them
            5.0 | true  | 1 2 1 8 1 0 3 0 0                            | is a coll/tuned rules file
            4.1 | false | 1 allreduce 1 2 1 1 1 0 tuned                | the call crashes
            4.1 | false | 1 bcast 1 1 1 1 1 0 basic                    | only from Open MPI 5.0
            5.0 | false | 1 scan 1 2 1 1 1 0 tuned                     | no effect
            5.0 | false | 1 bcast 1 inter_node 1 1 1 0 han             | cannot run its own inter_node step
            5.0 | false | 1 bcast 1 inter_node 1 1 1 0 libnbc          | no blocking bcast
            """)
    void namesEachMistake(String version, boolean dropped, String text, String message) {
        HanFile file = HanFile.parse(text, Version.parse(version));
        assertThat(file.dropped()).isEqualTo(dropped);
        assertThat(file.findings()).anyMatch(finding -> finding.message().contains(message));
    }

    @Test
    void sixKnowsMore() {
        String text = "3 alltoall 1 2 1 1 1 0 han @smsc gatherv 1 2 1 1 1 0 han @intra bcast 1 0 1 1 1 0 xhc";
        HanFile file = HanFile.parse(text, Version.parse("6.0"));
        assertThat(file.findings()).isEmpty();
        assertThat(file.rules().sections()).hasSize(2);
    }

    @Test
    void goesOnPastAnUnknownComponent() {
        HanFile file = HanFile.parse("1\nbcast\n1\nglobal_communicator\n1\n1\n3\n0 han\n65536 tunde\n", FIVE);
        assertThat(file.rules()).isEqualTo(HanRules.EMPTY);
        assertThat(file.findings()).extracting(Finding::line).containsExactly(9, 9);
        assertThat(file.findings().getFirst().message()).contains("'tunde'");
        assertThat(file.findings().getLast().message()).contains("rule 3 of the 3 declared on line 7");
    }

    @Test
    void recognisesOnlyHanFiles() {
        assertThat(HanFile.recognises(SOUND)).isTrue();
        assertThat(HanFile.recognises("1 7 1 2 1 1 1 0 tuned")).isTrue();
        assertThat(HanFile.recognises("1 2 1 8 1 0 3 0 0 # 0 tuned")).isFalse();
        assertThat(HanFile.recognises("coll_han_bcast_dynamic_inter_node_module=3\n"))
                .isFalse();
        assertThat(HanFile.recognises("")).isFalse();
    }

    @Provide
    Arbitrary<String> soup() {
        return Arbitraries.of(
                        "1",
                        "1",
                        "1",
                        "2",
                        "0",
                        "-1",
                        "-",
                        "0x",
                        "99999999999999999999",
                        "bcast",
                        "han",
                        "@",
                        "[",
                        "]",
                        "#",
                        "\n")
                .list()
                .ofMaxSize(16)
                .map(words -> "1 bcast 1 2 " + String.join(" ", words));
    }

    @Property
    void aDroppedFileAlwaysSaysWhy(@ForAll("soup") String text) {
        HanFile file = HanFile.parse(text, FIVE);
        assertThat(!file.dropped() || Finding.anyError(file.findings())).isTrue();
    }
}
