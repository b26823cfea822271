package colltune.site;

import static colltune.algorithms.Collective.ALLREDUCE;
import static colltune.algorithms.Collective.ALLTOALL;
import static colltune.algorithms.Collective.BCAST;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.decide.Audit;
import colltune.decide.RuleChange;
import colltune.model.Grid;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Verdict;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What is left of the deployed sets when rules lose, break or are unsafe. */
class WithdrawalTest {
    private static final Version VERSION = Version.parse("4.1.4");
    private static final Choice LINEAR = Choice.of(1);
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
        SortedMap<String, Deployment> all = new TreeMap<>(Map.of("", set));
        own.forEach((folder, table) -> all.put(folder, set.with(top.overlay(table))));
        return new ReleaseSets(all, Map.of());
    }

    private static Series series(Collective collective, int ranks) {
        return new Series(collective, new Shape(ranks, 0));
    }

    /** Linear, in a rule from one size to below another, takes twice as long or breaks at all its sizes. */
    private static Audit.Finding finding(String folder, Series series, long from, long to, Verdict verdict) {
        Steps.Step<Choice> sizes = new Steps.Step<>(from, to, LINEAR);
        Estimate twice = new Estimate(Math.log(2), 0.01, 10, 3);
        return new Audit.Finding(
                folder,
                new RuleChange(series.call(VERSION, 0, Datatype.INT), sizes, true),
                verdict,
                series,
                twice,
                Point.of(series, Style.PLAIN, from),
                twice,
                List.of(sizes));
    }

    @Test
    void aLoserGoesOnlyFromTheSetsAndTheSizesThatWereTimed() {
        RuleTable own = rule(ALLREDUCE, 4, 128, 257, RING);
        ReleaseSets deployed =
                sets(rule(ALLREDUCE, 4, 4, 4097, LINEAR), Map.of("commutative", own, "ppn-2", RuleTable.EMPTY));
        Series four = series(ALLREDUCE, 4);
        Withdrawal after = Withdrawal.ofLosers(
                deployed,
                List.of(finding("", four, 4, 4097, Verdict.LOSES), finding("commutative", four, 4, 128, Verdict.LOSES)),
                new Grid(4, 256, Datatype.INT),
                Set.of(four));
        RuleTable rest = rule(ALLREDUCE, 4, 257, 4097, LINEAR);
        assertThat(after.sets().top().table()).isEqualTo(rest);
        assertThat(after.sets().get("commutative").table()).isEqualTo(all(rest, own));
        assertThat(after.sets().get("ppn-2")).isEqualTo(deployed.get("ppn-2"));
        assertThat(after.removed()).singleElement().asString().contains("basic_linear", "2.00x as long");
    }

    /** Open MPI looks an alltoall up by the size of all 4 blocks. */
    @Test
    void sizesAreOneRanksBlockWhateverOpenMpiLooksUp() {
        Series four = series(ALLTOALL, 4);
        assertThat(Withdrawal.ofLosers(
                                sets(rule(ALLTOALL, 4, 16, 4000, LINEAR), Map.of()),
                                List.of(finding("", four, 4, 1000, Verdict.LOSES)),
                                new Grid(100, 1000, Datatype.INT),
                                Set.of(four))
                        .sets())
                .isEqualTo(sets(rule(ALLTOALL, 4, 16, 400, LINEAR), Map.of()));
    }

    @Test
    void aPredictedRuleGoesWithTheMeasuredOneThatItCameFrom() {
        Withdrawal after = Withdrawal.ofLosers(
                sets(RuleTable.EMPTY.with(ALLREDUCE, 4, 7, RuleTable.FENCE.with(64, 257, LINEAR)), Map.of()),
                List.of(finding("", series(ALLREDUCE, 6), 64, 257, Verdict.LOSES)),
                new Grid(64, 256, Datatype.INT),
                Set.of(series(ALLREDUCE, 4), series(ALLREDUCE, 6)));
        assertThat(after.sets()).isEqualTo(sets(rule(ALLREDUCE, 4, 64, 257, LINEAR), Map.of()));
        assertThat(after.removed()).hasSize(2).last().asString().contains("on 5 ranks", "predicted");
    }

    @Test
    void anAlgorithmThatBrokeGoesFromEverySetSizeAndRankCount() {
        RuleTable others = all(rule(ALLREDUCE, 8, 4096, 8192, Choice.of(6)), rule(BCAST, 4, 4, 257, LINEAR));
        ReleaseSets deployed = sets(
                all(others, rule(ALLREDUCE, 4, 4, 257, LINEAR), rule(ALLREDUCE, 8, 1024, 4096, LINEAR)),
                Map.of("commutative", rule(ALLREDUCE, 2, 4, 65, LINEAR)));
        assertThat(Withdrawal.ofLosers(
                                deployed,
                                List.of(finding("", series(ALLREDUCE, 4), 4, 257, Verdict.BROKEN)),
                                new Grid(4, 64, Datatype.INT),
                                Set.of())
                        .sets())
                .isEqualTo(sets(others, Map.of("commutative", RuleTable.EMPTY)));
    }

    @Test
    void unsafeRulesGoByWhatEachSetAssumes() {
        RuleTable ring = rule(ALLREDUCE, 4, 4096, 65537, RING);
        RuleTable pairwise = rule(ALLTOALL, 4, 16, 1025, Choice.of(2));
        ReleaseSets deployed = sets(
                all(ring, pairwise, rule(ALLTOALL, 8, 32, 1025, Choice.of(3))), Map.of("commutative", RuleTable.EMPTY));
        Withdrawal plain = Withdrawal.ofUnsafe(deployed, Set.of());
        assertThat(plain.sets()).isEqualTo(sets(RuleTable.EMPTY, Map.of("commutative", ring)));
        assertThat(plain.removed())
                .hasSize(3)
                .anyMatch(text -> text.contains("modified_bruck on 8 ranks (in the top-level set, commutative/)"));
        assertThat(Withdrawal.ofUnsafe(deployed, Set.of(Assumption.UNIFORM_CALLS))
                        .sets())
                .isEqualTo(sets(pairwise, Map.of("commutative", ring)));
    }
}
