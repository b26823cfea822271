package colltune.rules;

import static colltune.algorithms.Collective.BCAST;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The two lists that tuned has under Open MPI 6. */
class RulesByLayoutTest {
    private static final Version SIX = Version.parse("6.0.0");
    private static final List<Owner> LISTS = List.of(Owner.TUNED_ON_ONE_HOST, Owner.TUNED_ACROSS_HOSTS);

    private static Call call(int ranks, Owner owner) {
        return new Call(SIX, BCAST, ranks, 0, Datatype.INT, true, owner);
    }

    @Test
    void aChangeReachesJustItsListsAndTheFileSaysTheSame() {
        Random random = new Random(1);
        RuleTable table = RuleTable.EMPTY;
        Map<Call, Steps<Choice>> expected = new HashMap<>();
        for (int change = 0; change < 200; change++) {
            Owner owner = List.of(Owner.TUNED, Owner.TUNED_ON_ONE_HOST, Owner.TUNED_ACROSS_HOSTS)
                    .get(random.nextInt(3));
            int ranks = random.nextInt(2, 6);
            Steps<Choice> block = RuleTable.FENCE.with(0, 64, Choice.of(random.nextInt(2)));
            table = table.withBySize(call(ranks, owner), block);
            (owner == Owner.TUNED ? LISTS : List.of(owner)).forEach(list -> expected.put(call(ranks, list), block));

            RuleTable read = RulesFile.parse(JsonRulesWriter.write(table), SIX).table();
            assertThat(read).isEqualTo(table);
            assertThat(RuleTable.EMPTY.overlay(table).part(List.of(BCAST), List.of(2, 3, 4, 5)))
                    .isEqualTo(table);
            assertThat(expected)
                    .allSatisfy((call, own) -> assertThat(read.bySize(call)).isEqualTo(own));
        }
    }

    @Test
    void theGuardDoesNotMakeASegmentedBroadcastOfTwoRanksSafe() {
        for (int ranks : List.of(2, 3)) {
            RuleTable table = RuleTable.EMPTY.with(
                    BCAST, ranks, ranks + 1, Steps.of(Choice.of(3).with(Parameter.SEGSIZE, 1024)));
            assertThat(Finding.anyError(RulesCheck.check(
                            RulesFile.parse(JsonRulesWriter.write(table), SIX), SIX, EnumSet.allOf(Assumption.class))))
                    .isEqualTo(ranks == 2);
        }
    }

    @Test
    void aRuleForHansLeadersDoesNotMakeItsStepWithinAHostSafe() {
        RuleTable simple = RuleTable.EMPTY.withBySize(call(64, Owner.HAN), Steps.of(HanChoices.SIMPLE));
        int ranks = IntStream.range(2, 32)
                .filter(each -> !SafeSteps.substituted(call(each, Owner.TUNED)).equals(Steps.of(false)))
                .findFirst()
                .orElseThrow();
        long bytes = SafeSteps.substituted(call(ranks, Owner.TUNED)).steps().stream()
                .filter(Steps.Step::value)
                .findFirst()
                .orElseThrow()
                .from();
        HanRules han = new Deployment(
                        simple.withBySize(call(ranks, Owner.TUNED_ACROSS_HOSTS), Steps.of(Choice.of(1))), SIX)
                .contents()
                .han();
        assertThat(Stream.of(HanRules.Level.INTER_NODE, HanRules.Level.INTRA_NODE)
                        .map(level -> han.lookup(BCAST, level, ranks, bytes).component()))
                .containsExactly("", "basic");
    }
}
