package colltune.decide;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Version;
import colltune.model.Candidate;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.rules.RuleTable;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** tuned has one list of rules for each rank count, which the calls that han passes on share with all others. */
class PolicyTest {
    private static final Version VERSION = Version.parse("5.0.11");
    private static final Call UNDER_HAN = new Call(VERSION, Collective.ALLREDUCE, 8, 0, Datatype.INT, true, Owner.HAN);
    private static final RuleTable HAND_OVER =
            RuleTable.EMPTY.withBySize(UNDER_HAN, RuleTable.FENCE.with(64, 129, Choice.of(3)));

    private static RuleTable conformed(int hosts, RuleTable table) {
        return new Policy(
                        Platform.assumed(VERSION),
                        new Journal(),
                        new SetPlan(SetPlan.TOP, Set.of(), 0, hosts, 2),
                        _ -> false)
                .conform(table);
    }

    private static RuleTable inTuned(int algorithm) {
        return RuleTable.EMPTY.with(Collective.ALLREDUCE, 8, 9, RuleTable.FENCE.with(100, 200, Choice.of(algorithm)));
    }

    @Test
    void aHandOverGoesWhereTunedsBlockNamesAnotherAlgorithm() {
        assertThat(conformed(4, HAND_OVER.overlay(inTuned(4))))
                .isEqualTo(inTuned(4).withBySize(UNDER_HAN, RuleTable.FENCE.with(64, 100, Choice.of(3))));
    }

    /** On 8 ranks the built-in table picks rabenseifner for large messages, and another algorithm for small ones. */
    @Test
    void noRuleLeadsToABarredAlgorithmThroughTheBuiltInTable() {
        Journal journal = new Journal();
        journal.add(
                new Observation(
                        Observation.SEARCH,
                        Point.of(new Series(Collective.ALLREDUCE, new Shape(8, 2)), Style.PLAIN, 0),
                        Candidate.of(Choice.of(6)),
                        0,
                        Status.WRONG,
                        Double.NaN),
                Datatype.INT);
        Policy policy =
                new Policy(Platform.assumed(VERSION), journal, new SetPlan(SetPlan.TOP, Set.of(), 0, 8, 2), _ -> false);
        RuleTable table = RuleTable.EMPTY.withBySize(UNDER_HAN, RuleTable.FENCE.with(1024, 1 << 20, HanChoices.TABLE));
        assertThat(conformed(8, table).lookup(UNDER_HAN.withBytes(65536))).isEqualTo(HanChoices.TABLE);
        assertThat(policy.withoutBarred(table).lookup(UNDER_HAN.withBytes(65536)))
                .isEqualTo(Choice.DEFAULT);
        assertThat(policy.withoutBarred(table).lookup(UNDER_HAN.withBytes(1024)))
                .isEqualTo(HanChoices.TABLE);
    }

    /** On 8 hosts, han's leaders have 8 ranks too. */
    @Test
    void whereTheLeadersShareTheBlockAHandOverStaysOnlyOnTheirOwnRule() {
        assertThat(conformed(8, HAND_OVER.overlay(inTuned(3))))
                .isEqualTo(inTuned(3).withBySize(UNDER_HAN, RuleTable.FENCE.with(100, 129, Choice.of(3))));
    }
}
