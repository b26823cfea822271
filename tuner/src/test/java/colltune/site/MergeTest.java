package colltune.site;

import static colltune.algorithms.Collective.ALLREDUCE;
import static colltune.algorithms.Collective.ALLTOALL;
import static colltune.algorithms.Collective.BARRIER;
import static colltune.algorithms.Collective.BCAST;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.SiteRules;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the next release holds, given the deployed sets and what a night found. */
class MergeTest {
    private static final Version VERSION = Version.parse("4.1.4");
    private static final Choice OLD = Choice.of(1);
    private static final Choice NEW = Choice.of(2);
    private static final Choice RING = Choice.of(4);

    private static RuleTable rule(Collective collective, int ranks, long from, long to, Choice choice) {
        return RuleTable.EMPTY.with(collective, ranks, ranks + 1L, RuleTable.FENCE.with(from, to, choice));
    }

    private static RuleTable all(RuleTable... tables) {
        return Stream.of(tables).reduce(RuleTable.EMPTY, RuleTable::overlay);
    }

    /** Each opt-in set is the top-level one plus its own rules. */
    private static ReleaseSets sets(RuleTable top, Map<String, RuleTable> own) {
        Deployment set = new Deployment(top, VERSION);
        SortedMap<String, Deployment> optIn = new TreeMap<>();
        own.forEach((folder, table) -> optIn.put(folder, set.with(top.overlay(table))));
        return new ReleaseSets(set, optIn);
    }

    private static ReleaseSets sets(RuleTable top) {
        return sets(top, Map.of());
    }

    private static Merge.Result promote(
            ReleaseSets deployed,
            ReleaseSets tonight,
            List<Merge.Range> judged,
            Set<Series> earlier,
            Map<Collective, Set<Integer>> predicted) {
        return Merge.promote(deployed, tonight, judged, earlier, predicted, (_, _) -> true);
    }

    private static Merge.Range range(Collective collective, int ranks, int ppn, long from, long to) {
        return new Merge.Range(new Series(collective, new Shape(ranks, ppn)), from, to);
    }

    @Test
    void aPromotionKeepsOtherSizesRankCountsAndCollectivesInEverySet() {
        RuleTable others = all(rule(ALLREDUCE, 3, 4, 4097, OLD), rule(BCAST, 2, 4, 4097, OLD));
        RuleTable before = all(others, rule(ALLREDUCE, 2, 4, 4097, OLD));
        RuleTable own = rule(ALLREDUCE, 2, 8192, 65537, RING);
        RuleTable tonight = all(rule(ALLREDUCE, 2, 64, 129, NEW), rule(ALLREDUCE, 4, 64, 129, NEW));

        Merge.Result result = promote(
                sets(before, Map.of("commutative", own)),
                sets(tonight, Map.of("commutative", RuleTable.EMPTY)),
                List.of(range(ALLREDUCE, 2, 0, 64, 257), range(ALLREDUCE, 4, 0, 64, 257)),
                Set.of(new Series(ALLREDUCE, new Shape(3, 0))),
                Map.of());

        RuleTable after = all(others, tonight, rule(ALLREDUCE, 2, 4, 64, OLD), rule(ALLREDUCE, 2, 257, 4097, OLD));
        assertThat(result.sets()).isEqualTo(sets(after, Map.of("commutative", own)));
        assertThat(result.removed()).isEmpty();
    }

    @Test
    void rangesAreInBlocksWhateverOpenMpiLooksUp() {
        Merge.Result result = promote(
                sets(all(rule(ALLTOALL, 4, 16, 4000, OLD), rule(BARRIER, 4, 0, Steps.END, OLD))),
                sets(RuleTable.EMPTY),
                List.of(range(ALLTOALL, 4, 0, 100, 1000), range(BARRIER, 4, 0, 0, 1)),
                Set.of(),
                Map.of());
        assertThat(result.sets()).isEqualTo(sets(rule(ALLTOALL, 4, 16, 400, OLD)));
    }

    @Test
    void aLayoutThatWasNotMeasuredKeepsItsSet() {
        RuleTable own = rule(ALLREDUCE, 4, 64, 129, Choice.of(3));
        ReleaseSets deployed = sets(rule(ALLREDUCE, 4, 4, 257, OLD), Map.of("ppn-2", own, "ppn-4", own));
        RuleTable tonight = rule(ALLREDUCE, 4, 4, 257, NEW);
        ReleaseSets after = promote(
                        deployed, sets(tonight), List.of(range(ALLREDUCE, 4, 4, 4, 257)), Set.of(), Map.of())
                .sets();
        assertThat(after.optIn()).containsOnlyKeys("ppn-2", "ppn-4");
        assertThat(after.get("ppn-2")).isEqualTo(deployed.get("ppn-2"));
        assertThat(after.get("ppn-4").table()).isEqualTo(tonight);
    }

    @Test
    void hanStillPassesOnTheRulesThatStay() {
        ReleaseSets deployed = sets(all(rule(ALLREDUCE, 4, 4, 257, OLD), rule(ALLREDUCE, 8, 4, 257, OLD)))
                .map((_, set) -> set.with(RuleTable.of(true, set.table().collectives())));
        Merge.Result result = promote(
                deployed,
                sets(rule(ALLREDUCE, 4, 4, 257, NEW)),
                List.of(range(ALLREDUCE, 4, 4, 4, 257)),
                Set.of(),
                Map.of());
        assertThat(result.sets().top().table().ofHan())
                .isEqualTo(rule(ALLREDUCE, 8, 4, 257, OLD).collectives());
    }

    @Test
    void aRuleThatNeedsAnotherRadixGoesAndIsNamed() {
        Choice knomial = Choice.of(7);
        RuleTable tonight = rule(BCAST, 4, 4, 257, knomial.with(Parameter.RADIX, 8));
        RuleTable stays = rule(BCAST, 6, 4, 257, OLD);
        Merge.Result result = promote(
                sets(all(stays, rule(BCAST, 8, 4, 257, knomial.with(Parameter.RADIX, 2)))),
                sets(tonight),
                List.of(range(BCAST, 4, 0, 4, 257)),
                Set.of(),
                Map.of());
        assertThat(result.sets()).isEqualTo(sets(all(stays, tonight)));
        assertThat(result.removed()).singleElement().asString().contains("bcast knomial", "8 ranks", "MCA variable");
    }

    @Test
    void rulesOfAnotherTransportGoAndAreNamed() {
        ReleaseSets tonight = sets(rule(ALLREDUCE, 2, 4, 257, NEW))
                .map((_, set) -> new Deployment(set.table(), VERSION, SiteRules.NONE, McaSet.EMPTY.with("pml", "ob1")));
        Merge.Result result = promote(
                sets(rule(BCAST, 2, 4, 257, OLD), Map.of("ppn-2", RuleTable.EMPTY)),
                tonight,
                List.of(range(ALLREDUCE, 2, 0, 4, 257)),
                Set.of(),
                Map.of());
        assertThat(result.sets().all().values()).hasSize(2).containsOnly(tonight.top());
        assertThat(result.removed()).singleElement().asString().contains("bcast", "top-level set, ppn-2/", "transport");
    }

    @Test
    void aPredictedRuleGoesWithTheMeasuredOnesThatItCameFrom() {
        ReleaseSets deployed = sets(RuleTable.EMPTY.with(ALLREDUCE, 4, 7, RuleTable.FENCE.with(64, 257, OLD)));
        List<Merge.Range> judged = List.of(range(ALLREDUCE, 4, 0, 64, 257), range(ALLREDUCE, 6, 0, 64, 257));
        RuleTable four = rule(ALLREDUCE, 4, 64, 257, OLD);
        for (Merge.Result result : List.of(
                promote(deployed, sets(four), judged, Set.of(), Map.of()),
                Merge.withdraw(
                        deployed,
                        List.of(new Merge.Loss(judged.getLast(), OLD)),
                        Set.of(judged.getFirst().series(), judged.getLast().series())))) {
            assertThat(result.sets()).isEqualTo(sets(four));
            assertThat(result.removed()).singleElement().asString().contains("on 5 ranks", "predicted");
        }
        assertThat(promote(deployed, sets(all(four, rule(ALLREDUCE, 6, 64, 257, OLD))), judged, Set.of(), Map.of())
                        .sets())
                .isEqualTo(deployed);
    }

    @Test
    void tonightsPredictionsReplaceEarlierOnesButNotWhatAnEarlierNightMeasured() {
        ReleaseSets deployed = sets(RuleTable.EMPTY.with(ALLREDUCE, 4, 9, RuleTable.FENCE.with(64, 257, OLD)));
        RuleTable ends = all(rule(ALLREDUCE, 4, 64, 257, OLD), rule(ALLREDUCE, 8, 64, 257, OLD));
        RuleTable after = promote(
                        deployed,
                        sets(ends.with(ALLREDUCE, 5, 7, RuleTable.FENCE.with(64, 257, NEW))),
                        List.of(range(ALLREDUCE, 4, 2, 64, 257), range(ALLREDUCE, 8, 2, 64, 257)),
                        Set.of(Series.parse(new Series(ALLREDUCE, new Shape(6, 2)).toString())),
                        Map.of(ALLREDUCE, Set.of(5, 6, 7)))
                .sets()
                .top()
                .table();
        assertThat(Stream.of(5, 6, 7).map(ranks -> after.block(ALLREDUCE, ranks).at(100)))
                .containsExactly(NEW, OLD, Choice.DEFAULT);
    }

    @Test
    void aWithdrawalTakesOnlyTheLoserAndOnlyWhereItLost() {
        RuleTable own = rule(ALLREDUCE, 4, 128, 257, RING);
        ReleaseSets deployed =
                sets(rule(ALLREDUCE, 4, 4, 4097, OLD), Map.of("commutative", own, "ppn-2", RuleTable.EMPTY));
        Merge.Range lost = range(ALLREDUCE, 4, 4, 4, 257);
        ReleaseSets after = Merge.withdraw(deployed, List.of(new Merge.Loss(lost, OLD)), Set.of())
                .sets();
        RuleTable rest = rule(ALLREDUCE, 4, 257, 4097, OLD);
        assertThat(after.top().table()).isEqualTo(rest);
        assertThat(after.get("commutative").table()).isEqualTo(all(rest, own));
        assertThat(after.get("ppn-2")).isEqualTo(deployed.get("ppn-2"));
    }

    @Test
    void unsafeRulesGoByWhatEachSetAssumes() {
        RuleTable ring = rule(ALLREDUCE, 4, 4096, 65537, RING);
        RuleTable pairwise = rule(ALLTOALL, 4, 16, 1025, Choice.of(2));
        ReleaseSets deployed = sets(
                all(ring, pairwise, rule(ALLTOALL, 8, 32, 1025, Choice.of(3))), Map.of("commutative", RuleTable.EMPTY));

        Merge.Result plain = Merge.bar(deployed, new Unsafe(VERSION, Set.of()));
        assertThat(plain.sets()).isEqualTo(sets(RuleTable.EMPTY, Map.of("commutative", ring)));
        assertThat(plain.removed())
                .hasSize(3)
                .anyMatch(text -> text.contains("modified_bruck on 8 ranks (in the top-level set, commutative/)"));
        assertThat(Merge.bar(deployed, new Unsafe(VERSION, Set.of(Assumption.UNIFORM_CALLS)))
                        .sets())
                .isEqualTo(sets(pairwise, Map.of("commutative", ring)));
    }
}
