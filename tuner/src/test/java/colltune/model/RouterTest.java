package colltune.model;

import static colltune.algorithms.Collective.ALLREDUCE;
import static colltune.algorithms.Collective.BCAST;
import static colltune.algorithms.Collective.REDUCE;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.rules.RuleTable;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RouterTest {
    private static final Platform FOUR = Platform.assumed(Version.parse("4.1.6"));
    private static final Platform FIVE = Platform.assumed(Version.parse("5.0.11"));
    private static final Layout FOUR_BY_EIGHT = Layout.filling(32, 8);
    private static final Choice LINEAR = Choice.of(1);
    private static final Choice NONOVERLAPPING = Choice.of(2);
    private static final Choice RECURSIVE_DOUBLING = Choice.of(3);
    private static final Choice RABENSEIFNER = Choice.of(6);
    private static final Choice PIPELINE = Choice.of(3);

    /** For all sizes below 8 KiB. */
    private static RuleTable rule(Owner owner, Collective collective, int ranks, Choice choice) {
        return RuleTable.EMPTY.with(
                collective,
                owner,
                Steps.of(RuleTable.FENCE).with(ranks, ranks + 1L, RuleTable.FENCE.with(0, 8192, choice)));
    }

    private static Route allreduce(Platform platform, RuleTable table, Layout layout, long bytes) {
        return new LoadedSet(platform, platform.unchanged().with(table))
                .router()
                .route(ALLREDUCE, layout, bytes, Datatype.INT);
    }

    /** Each call as "times x component collective of bytes on hosts x ranks a host". */
    private static Stream<String> calls(Route route) {
        return route.calls()
                .map(each -> "%d x %s %s of %d on %d x %d"
                        .formatted(
                                each.times(),
                                each.component(),
                                each.call().collective(),
                                each.call().bytes(),
                                each.layout().hosts(),
                                each.layout().perHost()));
    }

    @Test
    void hansSimpleAllreduceHasAStepAmongTheLeadersBetweenTwoWithinEachHost() {
        Route route = allreduce(FIVE, rule(Owner.HAN, ALLREDUCE, 32, HanChoices.SIMPLE), FOUR_BY_EIGHT, 1024);
        assertThat(route.choice()).isEqualTo(HanChoices.SIMPLE);
        assertThat(calls(route))
                .containsExactly(
                        "1 x han allreduce of 1024 on 4 x 8",
                        "1 x tuned reduce of 1024 on 1 x 8",
                        "1 x tuned allreduce of 1024 on 4 x 1",
                        "1 x tuned bcast of 1024 on 1 x 8");
        assertThat(route.steps().get(1).choice()).isEqualTo(RECURSIVE_DOUBLING);
    }

    @Test
    void aRuleForFourRanksReachesOneHostAColumnAndTheLeadersButNotHansPipeline() {
        RuleTable four = rule(Owner.TUNED, ALLREDUCE, 4, LINEAR);
        RuleTable withSimple = four.overlay(rule(Owner.HAN, ALLREDUCE, 32, HanChoices.SIMPLE));
        assertThat(Stream.of(
                                allreduce(FIVE, four, Layout.oneHost(4), 1024),
                                allreduce(FIVE, four, Layout.filling(4, 1), 1024),
                                allreduce(FIVE, withSimple, FOUR_BY_EIGHT, 1024)
                                        .steps()
                                        .get(1))
                        .map(Route::choice))
                .containsOnly(LINEAR);
        assertThat(allreduce(FIVE, four, FOUR_BY_EIGHT, 1024))
                .isEqualTo(allreduce(FIVE, RuleTable.EMPTY, FOUR_BY_EIGHT, 1024));
    }

    /** The built-in table has a ring for 2 ranks from 4 KiB, and a ring breaks legal calls. */
    @Test
    void leadersThatWouldGetARingAreHandedToBasic() {
        assertThat(calls(allreduce(
                        FIVE, rule(Owner.HAN, ALLREDUCE, 16, HanChoices.SIMPLE), Layout.filling(16, 8), 4096)))
                .contains("1 x basic allreduce of 4096 on 2 x 1");
    }

    /** 200,000 bytes are three pieces of 64 KiB and a short one. */
    @Test
    void byDefaultHanSendsPiecesThroughAPipeline() {
        assertThat(calls(allreduce(FIVE, RuleTable.EMPTY, FOUR_BY_EIGHT, 200_000)))
                .containsExactly(
                        "1 x han allreduce of 200000 on 4 x 8",
                        "3 x tuned reduce of 65536 on 1 x 8",
                        "3 x libnbc ireduce of 65536 on 4 x 1",
                        "3 x libnbc ibcast of 65536 on 4 x 1",
                        "3 x tuned bcast of 65536 on 1 x 8");
    }

    @Test
    void nonoverlappingCallsReduceAndBcastUnderTheirOwnRules() {
        RuleTable table = rule(Owner.TUNED, ALLREDUCE, 8, NONOVERLAPPING)
                .overlay(rule(Owner.TUNED, REDUCE, 8, LINEAR))
                .overlay(rule(Owner.TUNED, BCAST, 8, PIPELINE));
        Route route = allreduce(FOUR, table, Layout.oneHost(8), 1024);
        assertThat(route.steps().stream()
                        .map(step ->
                                List.of(step.call().collective(), step.call().bytes(), step.choice())))
                .containsExactlyInAnyOrder(List.of(REDUCE, 1024L, LINEAR), List.of(BCAST, 1024L, PIPELINE));
        Route beyondTheRule = allreduce(FOUR, table, Layout.oneHost(8), 8192);
        assertThat(beyondTheRule.choice()).isEqualTo(RABENSEIFNER);
        assertThat(beyondTheRule.steps()).isEmpty();
    }

    @Test
    void aBcastRuleChangesTheCodeOfJustTheAllreducesThatCallBcast() {
        RuleTable bcast = rule(Owner.TUNED, BCAST, 8, PIPELINE);
        RuleTable nonoverlapping = rule(Owner.TUNED, ALLREDUCE, 8, NONOVERLAPPING);
        Route before = allreduce(FOUR, nonoverlapping, Layout.oneHost(8), 1024);
        Route after = allreduce(FOUR, nonoverlapping.overlay(bcast), Layout.oneHost(8), 1024);
        assertThat(after.ownCode(Style.PLAIN)).isEqualTo(before.ownCode(Style.PLAIN));
        assertThat(after.code(Style.PLAIN))
                .isNotEqualTo(before.code(Style.PLAIN))
                .contains(PIPELINE);
        assertThat(allreduce(FOUR, bcast, Layout.oneHost(8), 1024).code(Style.PLAIN))
                .containsExactly(RECURSIVE_DOUBLING);
        // han's last step is a bcast among the 8 ranks of a host.
        assertThat(allreduce(FIVE, bcast, FOUR_BY_EIGHT, 1024).steps().getLast().choice())
                .isEqualTo(PIPELINE);
    }

    /** With fewer elements than ranks, rabenseifner falls back to linear. 64 bytes are 16 ints, 8 doubles or 4 long doubles. */
    @Test
    void theCodeIsWhatRunsAfterFallbacksInEachCallingStyle() {
        Route route = allreduce(FOUR, rule(Owner.TUNED, ALLREDUCE, 8, RABENSEIFNER), Layout.oneHost(8), 64);
        assertThat(route.code(Style.PLAIN)).containsExactly(RABENSEIFNER);
        assertThat(route.code(Style.COSTLY)).contains(LINEAR);
    }

    @Test
    void onUnevenHostsHanKeepsAllreduceButHandsBcastBackToTuned() {
        Layout uneven = Layout.filling(7, 4);
        assertThat(uneven).isEqualTo(new Layout(7, 2, 4));
        RuleTable table = rule(Owner.TUNED, BCAST, 7, PIPELINE).overlay(rule(Owner.TUNED, BCAST, 8, PIPELINE));
        Router router = new LoadedSet(FIVE, FIVE.unchanged().with(table)).router();
        Route bcast = router.route(BCAST, uneven, 1024, Datatype.INT);
        assertThat(calls(bcast)).containsExactly("1 x tuned bcast of 1024 on 2 x 4");
        assertThat(bcast.choice()).isEqualTo(PIPELINE);
        assertThat(router.route(BCAST, Layout.filling(8, 4), 1024, Datatype.INT).component())
                .isEqualTo("han");
        // The steps within a host are those of the fullest one.
        assertThat(calls(router.route(ALLREDUCE, uneven, 1024, Datatype.INT)))
                .startsWith("1 x han allreduce of 1024 on 2 x 4", "1 x tuned reduce of 1024 on 1 x 4");
    }

    @Test
    void beforeVersionFiveTunedOutranksHan() {
        assertThat(calls(allreduce(FOUR, RuleTable.EMPTY, FOUR_BY_EIGHT, 1024)))
                .containsExactly("1 x tuned allreduce of 1024 on 4 x 8");
    }
}
