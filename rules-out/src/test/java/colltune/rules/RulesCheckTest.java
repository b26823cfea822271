package colltune.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RulesCheckTest {
    /** In these texts, | stands for a line break. */
    private static List<Finding> check(String text, String version, Assumption... assumed) {
        Version target = Version.parse(version);
        return RulesCheck.check(RulesFile.parse(text.replace('|', '\n'), target), target, Set.of(assumed));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            1|2|1|4|3|0 3 0 0|64 1 0 0 ~ 4.1.4 ~ 7 ~ the file ends before the size of rule 3
            1|2|1|4|1|8 3 0 0 ~ 4.1.4 ~ 6 ~ must start at 0 bytes
            1|2|1|4|1|0 3 0 0|64 1 0 0 ~ 4.1.4 ~ 7 ~ the rest of the file is ignored
            1|2|1|4|2|0 3 0 0|8K 1 0 0 ~ 4.1.4 ~ 7 ~ is read as 8
            1|2|1|4|2|0 3 0 0|0100 1 0 0 ~ 4.1.4 ~ 7 ~ is read as 64
            1|2|1|4|3|0 3 0 0|512 1 0 0|64 6 0 0 ~ 4.1.4 ~ 8 ~ unsorted
            1|2|1|4|2|0 3 0 0 0|64 1 0 0 0 ~ 5.0.11 ~ 6 ~ needs the header rule-file-version-2
            1|2|1|4|1|0 3 0 -1 ~ 4.1.4 ~ 6 ~ negative
            // made 2025|1|2|1|4|1|0 3 0 0 ~ 4.1.4 ~ 1 ~ starts a comment
            rule-file-version-2|1|2|1|4|1|0 3 0 0 0 ~ 4.1.4 ~ 1 ~ too new
            rule-file-version-3|1|2|1|4|1|0 3 0 0 0 ~ 5.0.11 ~ 1 ~ too new
            |rule-file-version-2|1|2|1|4|1|0 3 0 0 0 ~ 5.0.11 ~ 2 ~ very first bytes
            1|allreduce|1|2|1|1|2|0 han|4096 tuned ~ 5.0.11 ~ 8 ~ coll/han rules file
            1|2|2000000000|4 ~ 4.1.4 ~ 3 ~ limit of 100000
            1|2|1|4|1|0 7 0 0 ~ 5.0.11 ~ 6 ~ unknown algorithm 7
            1|2|1|4|1|0 4 0 0 ~ 4.1.4 ~ 6 ~ corrupts non-commutative
            1|11|1|4|1|0 5 0 0 ~ 4.1.4 ~ 6 ~ corrupts non-commutative
            1|7|1|4|1|0 3 0 8192 ~ 4.1.4 ~ 6 ~ splits the buffer
            1|15|1|4|2|0 1 0 0|64 2 0 0 ~ 4.1.4 ~ 4 ~ look up different sizes
            1|6|1|2|1|0 5 0 0 ~ 4.1.4 ~ 6 ~ beyond two ranks
            1|2|2|4|1|0 3 0 0|8|1|0 1 0 0 ~ 6.0 ~ 4 ~ exclusive upper bound
            {"collectives": {}} ~ 5.0.11 ~ 1 ~ need Open MPI 6
            {"collectives": {|"reducescatter": []}} ~ 6.0 ~ 2 ~ is no collective
            {"collectives": {"allreduce": [{"rules": [|{"alg": "fastest"}]}]}} ~ 6.0 ~ 2 ~ the rule is ignored
            {"collectives": {"allreduce": [|{"comm_size_max": "inf", "rules": []}]}} ~ 6.0 ~ 2 ~ overflows
            {"collectives": {"allgather": [{"rules": [|{"alg": 2}]}]}} ~ 6.0 ~ 2 ~ radix
            {"collectives": {|"allreduce" []}} ~ 6.0 ~ 2 ~ not valid JSON
            """)
    void errorsNameTheirLineAndCause(String text, String version, int line, String cause) {
        assertThat(check(text, version))
                .anyMatch(found -> found.severity() == Finding.Severity.ERROR
                        && found.line() == line
                        && found.message().contains(cause));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            1|2|1|64|1|0 3 0 0 ~ covers 2 ranks and more
            1|2|1|2|1|0 0 8 0 ~ wrong column
            1|2|1|2|1|0 3 0 4096 ~ segsize 4096 has no effect
            1|2|2|1|1|0 0 0 0|16|2|0 6 0 0|8 0 0 0 ~ always falls back to basic_linear
            1|7|1|2|1|0 2 0 0 ~ one chain
            1|10|1|2|1|0 1 0 0 ~ does not implement
            """)
    void warningsLeaveTheFileUsable(String text, String cause) {
        assertThat(check(text, "4.1.4"))
                .noneMatch(found -> found.severity() == Finding.Severity.ERROR)
                .anyMatch(found -> found.message().contains(cause));
    }

    @Test
    void assumptionsAndFencesLiftErrors() {
        assertThat(check("1|2|3|1|1|0 0 0 0|4|1|0 4 0 0|5|1|0 0 0 0", "4.1.4", Assumption.COMMUTATIVE))
                .isEmpty();
        assertThat(check("1|6|2|2|1|0 5 0 0|3|1|0 0 0 0", "4.1.4")).isEmpty();
    }

    @Test
    void windowsLineEndsAByteOrderMarkAndOneLineReadAlike() {
        Version target = Version.parse("4.1.4");
        RuleTable clean =
                RulesFile.parse("1\n2\n1\n4\n2\n0 3 0 0\n64 1 0 0\n", target).table();
        assertThat(clean.block(Collective.ALLREDUCE, 2).at(64)).isEqualTo(Choice.of(1));
        for (String text : List.of(
                "\u00ef\u00bb\u00bf1\r\n2\r\n1\r\n4\r\n2\r\n0 3 0 0 # 7\r\n\r\n64\t1,0,0",
                "1 2 1 4 2 0 3 0 0 0x40 1 0 0")) {
            assertThat(RulesFile.parse(text, target))
                    .satisfies(file -> assertThat(file.findings()).isEmpty())
                    .extracting(RulesFile::table)
                    .isEqualTo(clean);
        }
    }

    @Test
    void aHugeFileIsRefusedUnread(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("huge.rules");
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            channel.write(ByteBuffer.allocate(1), 1L << 31);
        }
        assertThatThrownBy(() -> RulesFile.read(file, Version.parse("4.1.4")))
                .hasMessageContaining("over the limit of 4 MiB");
    }

    @Property(seed = "2", tries = 3000)
    void noDamageMakesAParserThrow(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        RuleTable table = ConversionTest.randomTable(random);
        StringBuilder text = new StringBuilder(List.of(
                        ClassicWriter.write(table, true),
                        ClassicWriter.write(table, false),
                        JsonRulesWriter.write(_ -> table),
                        "coll_tuned_use_dynamic_rules=1\n--mca coll_tuned_bcast_algorithm 2\ncoll_tuned_dynamic_rules_filename = /none\n")
                .get(random.nextInt(4)));
        List<String> junk = List.of(
                "",
                "-",
                "0x",
                "9999999999999999999999",
                "4294967297",
                "\"",
                "{",
                "]",
                "null",
                "\"inf\"",
                "#",
                "\n",
                "\0",
                "\u00ff",
                " 0 ",
                "-1",
                "1e9",
                "=");
        for (int i = random.nextInt(1, 5); i > 0; i--) {
            int at = random.nextInt(text.length() + 1);
            text.replace(at, at + random.nextInt(3), junk.get(random.nextInt(junk.size())));
        }
        for (String version : List.of("4.0.7", "4.1.4", "5.0.11", "6.0")) {
            Version target = Version.parse(version);
            RulesFile file = RulesFile.parse(text.toString(), target);
            assertThat(file.dropped() && !Finding.anyError(RulesCheck.check(file, target, Set.of())))
                    .as("dropped without an error")
                    .isFalse();
            assertThat(RulesCheck.check(file, target, Set.of())).allMatch(finding -> finding.line() > 0);
            assertThat(file.table().isEmpty() || !file.dropped()).isTrue();
            assertThat(McaCheck.check(McaFile.parse(text.toString(), true), target, Set.of()))
                    .noneMatch(finding -> finding.message().isBlank());
        }
    }
}
