package colltune.rules;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a set with han's own algorithms makes of a site's rules. */
class SetUnderHanTest {
    private static final Version VERSION = Version.parse("5.0.11");

    private static RuleTable simpleUpTo(Collective collective, long bytes) {
        return RuleTable.EMPTY.with(
                collective,
                Owner.HAN,
                Steps.of(RuleTable.FENCE).with(6, 7, RuleTable.FENCE.with(0, bytes, HanChoices.SIMPLE)));
    }

    private static SiteRules siteWith(String hanFile) {
        return new SiteRules(RuleTable.EMPTY, HanFile.parse(hanFile, VERSION).rules(), Map.of(), false);
    }

    /** The component of the step among three leaders, for whom tuned's table names a ring at 32 and at 128 KiB. */
    private static String leaders(Deployment set, long bytes) {
        return HanFile.parse(set.ruleFiles().get(Deployment.HAN_RULES), VERSION)
                .rules()
                .lookup(Collective.ALLREDUCE, HanRules.Level.INTER_NODE, 3, bytes)
                .component();
    }

    @Test
    void aSafeStepBeatsASitesEntryAndReachesNoFurtherThanOurRule() {
        Deployment set = new Deployment(
                simpleUpTo(Collective.ALLREDUCE, 64 << 10),
                VERSION,
                siteWith("1 allreduce 1 inter_node 1 1 1 0 tuned"),
                McaSet.EMPTY);
        assertThat(List.of(leaders(set, 32 << 10), leaders(set, 128 << 10))).containsExactly("basic", "tuned");
    }

    @Test
    void aSitesOwnSimpleIsTimedAsItRuns() {
        Deployment today = new Deployment(
                RuleTable.EMPTY,
                VERSION,
                siteWith("1 allreduce 1 global_communicator 1 1 2 0 han 65536 han @simple"),
                McaSet.EMPTY);
        List<Collective> tuned = List.of(Collective.ALLREDUCE);
        Deployment measuring = today.forForcing(tuned, Owner.HAN, tuned);
        assertThat(List.of(leaders(measuring, 32 << 10), leaders(measuring, 128 << 10)))
                .containsExactly("basic", "tuned");
        assertThat(today.forForcing(tuned, Owner.HAN, List.of()).ruleFiles()).doesNotContainKey(Deployment.HAN_RULES);
    }

    @Test
    void aForcedAlgorithmStaysAVariableWhereOnlyHanGetsARule() {
        Deployment set = new Deployment(
                simpleUpTo(Collective.ALLGATHER, 4096),
                VERSION,
                new SiteRules(RuleTable.EMPTY, HanRules.EMPTY, Map.of(Collective.ALLGATHER, Choice.of(4)), false),
                McaSet.EMPTY);
        assertThat(set.parameters(Path.of("set")).get(Mca.forcedAlgorithm(Collective.ALLGATHER)))
                .isEqualTo("4");
        assertThat(RulesFile.parse(set.ruleFiles().get(Deployment.RULES), VERSION)
                        .table()
                        .collectives())
                .isEmpty();
    }
}
