package colltune.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class McaCheckTest {
    @TempDir
    Path folder;

    private List<Finding> check(String text, String version) throws IOException {
        Path rules = Files.writeString(folder.resolve("good.rules"), "1 2 1 1 1 0 3 0 0\n");
        Path ring = Files.writeString(folder.resolve("ring.rules"), "1 2 1 2 1 0 4 0 0\n");
        String expanded = text.replace("ON", Mca.USE_RULES + "=1")
                .replace("FILE", Mca.RULES_FILE)
                .replace("GOOD", rules.toString())
                .replace("RING", ring.toString())
                .replace("CR", "\r")
                .replace('|', '\n');
        assertThat(McaFile.recognises(expanded)).isTrue();
        Version target = Version.parse(version);
        return McaCheck.check(McaFile.parse(expanded, target.atLeast(5, 0)), target, Set.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '~', textBlock = """
            FILE=GOOD| ~ 4.1.4 ~ ERROR ~ no effect without coll_tuned_use_dynamic_rules
            ON|FILE=/nowhere| ~ 4.1.4 ~ ERROR ~ does not exist
            ON|FILE=RING| ~ 4.1.4 ~ ERROR ~ ring.rules:1: allreduce ring silently corrupts
            ON|FILE=GOOD|coll_tuned_allreduce_algorithm=3| ~ 5.0.11 ~ ERROR ~ forced algorithm beats the rules file
            ON|FILE=GOOD|coll_tuned_allreduce_algorithm=3| ~ 4.1.4 ~ WARNING ~ rules file beats the forced algorithm
            ON|--mca coll_tuned_allreduce_algorithm ring| ~ 4.1.4 ~ ERROR ~ corrupts
            ON|FILE=GOOD|coll=^tuned| ~ 4.1.4 ~ ERROR ~ leaves out tuned
            coll_han_priority = 100| ~ 4.1.4 ~ WARNING ~ outranks tuned
            coll_tuned_bcast_algorithm_segmentsize=8192| ~ 4.1.4 ~ WARNING ~ has no effect
            btl = self| ~ 5.0.11 ~ WARNING ~ aborts
            coll_tuned_allreduce_algoritm=3| ~ 4.1.4 ~ WARNING ~ misspelt
            OMPI_MCA_btl=self| ~ 4.1.4 ~ ERROR ~ sets nothing
            -mca btl self| ~ 5.0.11 ~ ERROR ~ aborts
            btl=self|btl=tcp| ~ 5.0.11 ~ ERROR ~ aborts
            btl=self ~ 5.0.11 ~ ERROR ~ loses the last character
            btl=selfCR| ~ 4.1.4 ~ ERROR ~ carriage return
            btl=self # why| ~ 4.1.4 ~ ERROR ~ the comment becomes part
            """)
    void findingsNameTheCause(String text, String version, Finding.Severity severity, String cause) throws IOException {
        assertThat(check(text, version))
                .anyMatch(finding ->
                        finding.severity() == severity && finding.message().contains(cause));
    }

    @Test
    void aPlainSetIsClean() throws IOException {
        assertThat(check("# comment||ON|FILE=GOOD|btl = self,vader|", "4.1.4")).isEmpty();
    }

    /** With safe steps for han, the site's forced algorithms, one of han's variables and a rival that lost. */
    @ParameterizedTest
    @CsvSource({"5.0.3", "5.0.11", "6.0"})
    void aSetOfOursUnderHanIsClean(String version) throws IOException {
        Version target = Version.parse(version);
        Steps<Choice> rules = RuleTable.FENCE
                .with(0, 4096, HanChoices.SIMPLE)
                .with(4096, 65536, Choice.of(6))
                .with(65536, 1 << 20, HanChoices.INTRA.with(Parameter.HAN_SEGSIZE, 1 << 18));
        Deployment set = new Deployment(
                RuleTable.EMPTY.with(
                        Collective.ALLREDUCE,
                        Owner.HAN,
                        Steps.of(RuleTable.FENCE).with(512, 513, rules)),
                target,
                new SiteRules(
                        RuleTable.EMPTY,
                        HanRules.EMPTY,
                        Map.of(Collective.ALLREDUCE, Choice.of(3), Collective.BARRIER, Choice.of(4)),
                        false),
                McaSet.EMPTY.with("coll_ucc_priority", "29"));
        for (Map.Entry<String, String> file : set.ruleFiles().entrySet()) {
            Files.writeString(folder.resolve(file.getKey()), file.getValue());
        }
        String parameters = set.parameterFile(folder);
        assertThat(parameters).contains("allreduce_algorithm=0", "allreduce_up_module=0", "coll_ucc_priority=29");
        assertThat(McaCheck.check(McaFile.parse(parameters, true), target, Set.of()))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"5.0.3", "5.0.11"})
    void theSafeStepsOfHanAreClean(String version) {
        Version target = Version.parse(version);
        RuleTable safeSteps = SafeSteps.of(
                        Map.of(Collective.ALLREDUCE, Steps.of(Steps.of(false)).with(2, 8193, Steps.of(true))),
                        RuleTable.EMPTY,
                        target)
                .tuned();
        assertThat(safeSteps.block(Collective.ALLREDUCE, 5).at(0)).isEqualTo(Choice.of(3));
        assertThat(RulesCheck.check(RulesFile.parse(ClassicWriter.write(safeSteps, target), target), target, Set.of()))
                .isEmpty();
    }

    @Test
    void aLineBreakCannotGetIntoAFile() {
        assertThatThrownBy(() -> McaSet.loading(Path.of("/a\npml=ucx"))).hasMessageContaining("line break");
    }

    @Property(seed = "4", tries = 300)
    void quotedWordsSplitBackIntoThemselves(@ForAll List<String> words) {
        assertThat(Shell.split(Shell.join(words))).isEqualTo(words);
    }
}
