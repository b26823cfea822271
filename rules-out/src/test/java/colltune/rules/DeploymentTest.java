package colltune.rules;

import static colltune.algorithms.Collective.ALLREDUCE;
import static colltune.algorithms.Collective.BCAST;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DeploymentTest {
    private static final Version FIVE = Version.parse("5.0.11");
    private static final Path FOLDER = Path.of("/site");

    private static Call call(Collective collective, int ranks, long bytes) {
        return new Call(FIVE, collective, ranks, bytes, Datatype.CHAR, true);
    }

    private static RuleTable underHan(Collective collective, int ranks, Choice choice) {
        return RuleTable.EMPTY.withBySize(
                call(collective, ranks, 0).in(Owner.HAN), RuleTable.FENCE.with(64, 129, choice));
    }

    private static HanRules han(Deployment set) {
        HanFile file = HanFile.parse(set.ruleFiles().get(Deployment.HAN_RULES), FIVE);
        assertThat(file.findings()).isEmpty();
        return file.rules();
    }

    private static RuleTable tuned(Deployment set) {
        return RulesFile.parse(set.ruleFiles().get(Deployment.RULES), FIVE).table();
    }

    @Test
    void itCarriesJustWhatWasMeasured() {
        Deployment set = new Deployment(
                underHan(BCAST, 8, new Choice(7, 0, 0, 0, 8))
                        .with(Collective.ALLTOALL, 8, 9, RuleTable.FENCE.with(64, 129, new Choice(4, 0, 0, 2, 0))),
                FIVE);
        assertThat(set.parameters(FOLDER).values())
                .containsOnlyKeys(
                        Mca.USE_RULES,
                        Mca.RULES_FILE,
                        Mca.USE_HAN_RULES,
                        Mca.HAN_RULES_FILE,
                        "coll_tuned_bcast_algorithm_knomial_radix")
                .containsEntry("coll_tuned_bcast_algorithm_knomial_radix", "8");
        assertThat(set.ruleFiles().get(Deployment.RULES))
                .startsWith("rule-file-version-2\n")
                .contains("64 4 0 0 2", "64 7 0 0 0");
        assertThat(Stream.of(
                                call(BCAST, 8, 64),
                                call(BCAST, 8, 128),
                                call(BCAST, 8, 63),
                                call(BCAST, 8, 129),
                                call(BCAST, 7, 64),
                                call(BCAST, 9, 64))
                        .map(call -> han(set).lookup(
                                        BCAST, HanRules.Level.GLOBAL_COMMUNICATOR, call.ranks(), call.bytes())
                                .component()))
                .containsExactly("tuned", "tuned", "han", "han", "han", "han");
    }

    @Test
    void hansOwnChoicesNeedNoBlockInTunedsFileAndNoDeprecatedVariable() {
        Deployment set = new Deployment(
                underHan(Collective.GATHER, 8, HanChoices.INTRA)
                        .overlay(underHan(Collective.SCATTER, 8, HanChoices.TABLE))
                        .overlay(underHan(ALLREDUCE, 8, new Choice(HanChoices.INTRA.algorithm(), 1, 8192, 0, 0))),
                FIVE);
        assertThat(tuned(set)).isEqualTo(RuleTable.EMPTY);
        assertThat(set.ruleFiles().get(Deployment.HAN_RULES)).contains("64 han @intra", "64 tuned");
        assertThat(set.variables().values())
                .isEqualTo(Map.of(
                        "coll_han_allreduce_segsize",
                        "8192",
                        "coll_han_allreduce_up_module",
                        "1",
                        "coll_han_allreduce_low_module",
                        "0"));
    }

    @Test
    void noNumberOfLeadersOfSimpleReachesARing() {
        Deployment set = new Deployment(
                RuleTable.EMPTY
                        .with(
                                ALLREDUCE,
                                Owner.HAN,
                                Steps.of(RuleTable.FENCE).with(4100, 4101, Steps.of(HanChoices.SIMPLE)))
                        .with(ALLREDUCE, 2, 3, RuleTable.FENCE.with(4096, 6000, Choice.of(3))),
                FIVE);
        HanRules han = han(set);
        RuleTable tuned = tuned(set);
        for (int leaders = 2; leaders < 4100; leaders += 1 + leaders / 9) {
            for (long bytes = 1; bytes < 1 << 20; bytes += 1 + bytes / 9) {
                Call step = call(ALLREDUCE, leaders, bytes);
                if (!han.lookup(ALLREDUCE, HanRules.Level.INTER_NODE, leaders, bytes)
                        .component()
                        .equals("basic")) {
                    Choice runs = tuned.lookup(step).isDefault() ? BuiltInTable.effective(step) : tuned.lookup(step);
                    assertThat(runs.algorithm()).as("%s", step).isNotIn(4, 5);
                }
            }
        }
        assertThat(LongStream.of(4, 1000, 5000, 7000)
                        .mapToObj(bytes -> han.lookup(ALLREDUCE, HanRules.Level.INTER_NODE, 2, bytes)
                                .component()))
                .containsExactly("tuned", "tuned", "tuned", "basic");
    }

    @Test
    void theSitesRulesStayWhereOursDoNotReplaceThem() {
        RuleTable theirs = RuleTable.EMPTY
                .with(BCAST, 0, Steps.END, Steps.of(Choice.of(3)))
                .with(ALLREDUCE, 4, 9, Steps.of(Choice.of(6)));
        HanRules hanRules = HanFile.parse("1 reduce 1 2 1 1 1 0 adapt", FIVE).rules();
        RuleTable ours = RuleTable.EMPTY.with(
                ALLREDUCE, 4, 5, RuleTable.FENCE.with(8, 16, Choice.of(1)).with(16, 32, HanChoices.TABLE));
        Deployment set = new Deployment(ours, FIVE, new SiteRules(theirs, hanRules, Map.of(), false), McaSet.EMPTY);
        assertThat(Stream.of(
                                call(BCAST, 99, 5),
                                call(ALLREDUCE, 4, 4),
                                call(ALLREDUCE, 4, 8),
                                call(ALLREDUCE, 4, 16),
                                call(ALLREDUCE, 5, 8))
                        .map(call -> tuned(set).lookup(call).algorithm()))
                .containsExactly(3, 6, 1, 0, 6);
        assertThat(han(set).lookup(Collective.REDUCE, HanRules.Level.GLOBAL_COMMUNICATOR, 64, 8)
                        .component())
                .isEqualTo("adapt");
        assertThat(set.usage(FOLDER)).startsWith("mpirun --tune");
    }

    @Test
    void aForcedAlgorithmBecomesRulesWhereItWouldBeatOurs() {
        SiteRules site = new SiteRules(
                RuleTable.EMPTY,
                HanRules.EMPTY,
                Map.of(ALLREDUCE, Choice.of(6), BCAST, Choice.of(3), Collective.REDUCE, Choice.DEFAULT),
                true);
        Deployment set =
                new Deployment(RuleTable.EMPTY.with(ALLREDUCE, 4, 5, Steps.of(Choice.of(1))), FIVE, site, McaSet.EMPTY);
        assertThat(Stream.of(ALLREDUCE, BCAST, Collective.REDUCE)
                        .map(each -> set.parameters(FOLDER).get(Mca.forcedAlgorithm(each))))
                .containsExactly("0", "3", "0");
        assertThat(Stream.of(4, 5)
                        .map(ranks ->
                                tuned(set).lookup(call(ALLREDUCE, ranks, 8)).algorithm()))
                .containsExactly(1, 6);
        assertThat(set.usage(FOLDER)).isEqualTo(". /site/env.sh");
    }
}
