package colltune.simulation;

import static colltune.algorithms.Collective.ALLREDUCE;
import static colltune.algorithms.Collective.BCAST;
import static colltune.algorithms.Collective.SCAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.site.Nightly;
import colltune.site.Site;
import colltune.store.Json;
import colltune.store.StoredRules;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a simulated night changes in a site that has rules already, and what it leaves alone. */
class RetuningTest {
    private static final String VERSION = "4.1.4";
    private static final Choice LINEAR = Choice.of(1);
    private static final Choice NONOVERLAPPING = Choice.of(2);
    private static final Choice RING = Choice.of(4);
    private static final Choice RABENSEIFNER = Choice.of(6);

    @TempDir
    Path site;

    private List<Collective> collectives = List.of(ALLREDUCE);
    private List<Integer> ppn = List.of(2);
    private Grid grid = new Grid(256, 4096, Datatype.INT);
    private SimulatedCluster cluster = cluster(0);
    private int nights;

    private static SimulatedCluster cluster(long seed) {
        return new SimulatedCluster(VERSION, 4, 4, Costs.EQUAL, Jitter.SLIGHT, seed);
    }

    /** Every night tunes. */
    private Nightly.Result night(Costs costs, Integer... ranks) throws IOException {
        cluster = cluster(++nights);
        cluster.costs = costs;
        return night(ranks);
    }

    private Nightly.Result night(Integer... ranks) throws IOException {
        SimulatedRun run = new SimulatedRun(cluster, ranks);
        run.collectives = collectives;
        run.ppn = ppn;
        run.grid = grid;
        return run.night(site, 1, nights);
    }

    private RuleTable table(String folder) throws IOException {
        return Json.read(site.resolve("current").resolve(folder).resolve(StoredRules.FILE), StoredRules.class)
                .table();
    }

    private Choice allreduce(String folder, int ranks) throws IOException {
        return table(folder).block(ALLREDUCE, ranks).at(1024);
    }

    private boolean serves(String folder, int hosts, int perHost) throws IOException {
        return Site.read(site).current().audiences().get(folder).fits(hosts, perHost);
    }

    private double trueAllreduce() throws IOException {
        return cluster.truth(
                new Series(ALLREDUCE, new Shape(6, 2)), 1024, new Deployment(table(""), Version.parse(VERSION)));
    }

    /**
     * nonoverlapping is a reduce of 10 us and a bcast of 90 us, which a rule cuts to 20 us. Rabenseifner takes 60 us, and so looks
     * better to anyone who forgets that rule.
     */
    private static Costs withAFastBcast(double rabenseifner) {
        return (call, choice) -> switch (call.collective()) {
            case BCAST -> choice.equals(LINEAR) ? 20 : 90;
            case ALLREDUCE -> choice.equals(NONOVERLAPPING) ? 100 : choice.equals(RABENSEIFNER) ? rabenseifner : 90;
            default -> 10;
        };
    }

    @ParameterizedTest
    @CsvSource({"true, kept", "false, promoted"})
    void aNightThatTunesOnlyAllreduceJudgesItUnderTheDeployedBcastRules(boolean allreduceHasARule, String decision)
            throws IOException {
        collectives = allreduceHasARule ? List.of(ALLREDUCE, BCAST) : List.of(BCAST);
        night(withAFastBcast(90), 6);
        assertThat(trueAllreduce()).isCloseTo(allreduceHasARule ? 30 : 90, within(0.1));
        RuleTable bcast = table("").only(List.of(BCAST));

        collectives = List.of(ALLREDUCE);
        Nightly.Result result = night(withAFastBcast(60), 6);
        assertThat(result.run()).isNotEmpty();
        assertThat(result.decision()).hasToString(decision);
        assertThat(trueAllreduce()).isCloseTo(30, within(0.1));
        assertThat(table("").only(List.of(BCAST))).isEqualTo(bcast);
        assertThat(Site.read(site).history().getLast().speedup()).isBetween(2.8, 3.2);
    }

    @Test
    void otherCollectivesRankCountsAndSizesStayInEverySet() throws IOException {
        collectives = List.of(ALLREDUCE, SCAN);
        ppn = List.of(2, 4);
        Costs costs = (call, choice) -> call.collective() == SCAN && choice.algorithm() == 2
                ? 50
                : call.collective() != ALLREDUCE
                        ? 100
                        : choice.equals(LINEAR)
                                ? 70
                                : choice.equals(RING)
                                        ? 55
                                        : choice.equals(RABENSEIFNER) && cluster.team.ppn() == 2
                                                ? 40
                                                : choice.equals(RABENSEIFNER) ? 150 : 100;
        night(costs, 6, 7);
        List<String> folders = List.of("", "commutative", "ppn-2");
        List<RuleTable> before = List.of(table(""), table("commutative"), table("ppn-2"));
        assertThat(before)
                .extracting(set -> set.block(ALLREDUCE, 6).at(1024))
                .containsExactly(LINEAR, RING, RABENSEIFNER);
        assertThat(before).allMatch(set -> set.hasRules(SCAN, 6) && set.hasRules(ALLREDUCE, 7));

        collectives = List.of(ALLREDUCE);
        grid = new Grid(512, 2048, Datatype.INT);
        night((call, choice) -> choice.equals(NONOVERLAPPING) ? 20 : costs.usec(call, choice), 6);
        for (int i = 0; i < folders.size(); i++) {
            assertThat(table(folders.get(i)))
                    .as(folders.get(i))
                    .isEqualTo(before.get(i)
                            .with(
                                    ALLREDUCE,
                                    6,
                                    7,
                                    before.get(i).block(ALLREDUCE, 6).with(512, 2049, NONOVERLAPPING)));
        }
    }

    @ParameterizedTest
    @CsvSource({"30, 4", "80, 2"})
    void theCommutativeSetFollowsTheTopLevelSetUnlessItsOwnRuleIsFaster(double ring, int algorithm) throws IOException {
        night((_, choice) -> choice.equals(RING) ? ring : 100, 6);
        assertThat(List.of(allreduce("", 6), allreduce("commutative", 6))).containsExactly(Choice.DEFAULT, RING);
        night((_, choice) -> choice.equals(RING) ? ring : choice.equals(NONOVERLAPPING) ? 50 : 100, 6);
        assertThat(List.of(allreduce("", 6), allreduce("commutative", 6)))
                .containsExactly(NONOVERLAPPING, Choice.of(algorithm));
    }

    @Test
    void theCommutativeSetFallsBackOnTheTopLevelRuleWhenItsOwnLoses() throws IOException {
        for (double ring : List.of(30.0, 200.0)) {
            night((_, choice) -> choice.equals(RING) ? ring : choice.equals(LINEAR) ? 50 : 100, 6);
            assertThat(allreduce("commutative", 6)).isEqualTo(ring < 100 ? RING : LINEAR);
        }
    }

    @Test
    void aLayoutsSetGetsNoTopLevelRuleThatWasNeverTimedInItsLayout() throws IOException {
        Costs linearWins = (_, choice) -> choice.equals(LINEAR) ? 50 : 100;
        night(linearWins, 6);
        ppn = List.of(3);
        night(linearWins, 8);
        assertThat(List.of(allreduce("", 8), allreduce("ppn-2", 8))).containsExactly(LINEAR, Choice.DEFAULT);
        RuleTable before = table("ppn-2");
        ppn = List.of(2);
        assertThat(night(linearWins, 6).decision()).hasToString("kept");
        assertThat(table("ppn-2")).isEqualTo(before);
    }

    @Test
    void largerJobsOfATimedLayoutKeepTheirSetWhenAnotherLayoutIsSetAside() throws IOException {
        ppn = List.of(2, 3);
        Costs linearWins = (_, choice) -> choice.equals(LINEAR) ? 50 : 100;
        night(linearWins, 8);
        ppn = List.of(2);
        night(linearWins, 6);
        assertThat(List.of(serves("", 4, 2), serves("", 3, 3), serves("ppn-3", 3, 3)))
                .containsExactly(true, false, true);
    }

    @Test
    void aLayoutThatWasAddedWithoutAPromotionGetsNoUntimedRulesEither() throws IOException {
        Costs linearWins = (_, choice) -> choice.equals(LINEAR) ? 50 : 100;
        night(linearWins, 6);
        ppn = List.of(3);
        assertThat(night(linearWins, 6).decision()).hasToString("kept");
        ppn = List.of(2);
        night((call, choice) -> choice.equals(NONOVERLAPPING) ? 20 : linearWins.usec(call, choice), 6);
        assertThat(List.of(allreduce("", 6), allreduce("ppn-3", 6))).containsExactly(NONOVERLAPPING, LINEAR);
        assertThat(serves("", 2, 3)).isFalse();
    }

    @Test
    void aLayoutInWhichNoRuleWasTimedIsNotServed() throws IOException {
        night((_, choice) -> choice.equals(LINEAR) ? 50 : 100, 6);
        ppn = List.of(3);
        night(Costs.EQUAL, 9);
        assertThat(serves("", 2, 3)).isFalse();
    }

    /** A job of 10 ranks has 3 hosts, like one of 9, so it gets the set although the second night's rank counts end at 9. */
    @ParameterizedTest
    @CsvSource({"100, promoted, 300, 0", "100, promoted, 50, 1", "50, kept, 300, 0", "50, kept, 50, 1"})
    void aNewLayoutGetsAnEarlierNightsRuleOnlyIfItHoldsThere(
            double firstOnNine, String decision, double thenOnTen, int algorithm) throws IOException {
        ppn = List.of(3);
        night((call, choice) -> !choice.equals(LINEAR) ? 100 : call.ranks() == 9 ? firstOnNine : 50, 2, 9, 10);
        ppn = List.of(4);
        Nightly.Result second =
                night((call, choice) -> !choice.equals(LINEAR) ? 100 : call.ranks() == 10 ? thenOnTen : 50, 2, 9);
        assertThat(serves("", 3, 4)).isTrue();
        assertThat(List.of(allreduce("", 9), allreduce("", 10))).containsExactly(LINEAR, Choice.of(algorithm));
        assertThat(second.decision()).hasToString(decision);
    }

    @Test
    void aRuleIsJudgedInTheColumnsOfLargerJobsThatEarlierNightsMeasured() throws IOException {
        Costs costs = (call, choice) ->
                !choice.equals(LINEAR) ? 100 : call.ranks() == 4 && cluster.team.ppn() == 1 ? 300 : 50;
        night(costs, 8);
        night(costs, 4);
        assertThat(List.of(allreduce("", 8), allreduce("", 4))).containsExactly(LINEAR, Choice.DEFAULT);
    }

    @ParameterizedTest
    @CsvSource({"200, 1", "20, 2"})
    void aPredictionReplacesAnEarlierNightsRuleOnlyIfItWinsAtThatRankCount(double onSix, int algorithm)
            throws IOException {
        night((_, choice) -> choice.equals(LINEAR) ? 50 : 100, 6);
        night(
                (call, choice) -> choice.equals(LINEAR)
                        ? 50
                        : !choice.equals(NONOVERLAPPING) ? 100 : call.ranks() == 6 ? onSix : 20,
                4,
                8);
        RuleTable top = table("");
        assertThat(IntStream.rangeClosed(4, 8)
                        .map(ranks -> top.block(ALLREDUCE, ranks).at(1024).algorithm()))
                .containsExactly(2, 2, algorithm, 2, 2);
    }

    @Test
    void aLayoutsSetKeepsItsRadixWhenTheTopLevelSetTakesAnother() throws IOException {
        Choice knomial = Choice.of(7);
        collectives = List.of(BCAST);
        ppn = List.of(2, 4);
        night(
                (_, choice) -> choice.algorithm() != knomial.algorithm()
                        ? 100
                        : cluster.team.ppn() != 2 ? 150 : Parameter.RADIX.of(choice) == 4 ? 50 : 70,
                6);
        RuleTable before = table("ppn-2");
        assertThat(before.choices(BCAST)).containsOnly(knomial.with(Parameter.RADIX, 4));
        night(
                (call, choice) -> choice.algorithm() != knomial.algorithm()
                        ? 100
                        : call.ranks() == 6 ? 50 : Parameter.RADIX.of(choice) == 2 ? 30 : 70,
                5);
        assertThat(table("").choices(BCAST)).containsOnly(knomial.with(Parameter.RADIX, 2));
        assertThat(table("ppn-2").choices(BCAST).filter(choice -> choice.algorithm() == knomial.algorithm()))
                .containsOnly(knomial.with(Parameter.RADIX, 4));
        assertThat(table("ppn-2").block(BCAST, 6)).isEqualTo(before.block(BCAST, 6));
    }

    /** On 3 hosts, han's leaders share tuned's block with a job of 3 ranks on 2 hosts, whose calls han passes on to that block. */
    @Test
    void aWithdrawnRuleLeavesTunedsFileAlthoughHanPassedCallsOnToIt() throws IOException {
        for (double amongLeaders : List.of(50.0, 200.0)) {
            cluster = new SimulatedCluster("5.0.11", 3, 2, Costs.EQUAL, Jitter.SLIGHT, ++nights);
            cluster.costs = (_, choice) -> !choice.equals(LINEAR) ? 100 : cluster.team.ppn() == 1 ? amongLeaders : 50;
            night(6);
        }
        assertThat(Stream.of("00002", "00003")
                        .map(release ->
                                site.resolve("releases").resolve(release).resolve(Deployment.RULES)))
                .extracting(file -> RulesFile.read(file, cluster.version)
                        .table()
                        .block(ALLREDUCE, 3)
                        .at(1024))
                .containsExactly(LINEAR, Choice.DEFAULT);
        assertThat(Site.read(site).history().get(1).reason()).containsOnlyOnce("loses to the default");
    }

    @Test
    void aWithdrawalLeavesNoSliverOfARule() throws IOException {
        night((_, choice) -> choice.equals(LINEAR) ? 50 : 100, 6);
        night(
                (call, choice) -> !choice.equals(LINEAR) ? 100 : call.bytes() > 1500 && call.bytes() < 4096 ? 200 : 50,
                6);
        assertThat(List.of(
                        table("").block(ALLREDUCE, 6).at(512),
                        table("").block(ALLREDUCE, 6).at(4096)))
                .containsExactly(LINEAR, Choice.DEFAULT);
    }

    @Test
    void rulesThatGoWithTheirTransportAreNamed() throws IOException {
        collectives = List.of(ALLREDUCE, SCAN);
        for (double ucc : List.of(200.0, 10.0)) {
            cluster = cluster(++nights);
            cluster.costs = (call, choice) -> choice.algorithm() == (call.collective() == SCAN ? 2 : 1) ? 50 : 100;
            cluster.environment.put("OMPI_MCA_coll_ucc_priority", "100");
            cluster.ucc = call -> call.collective() == ALLREDUCE ? OptionalDouble.of(ucc) : OptionalDouble.empty();
            List<String> withdrawn = night(ucc > 100 ? 6 : 4).withdrawn();
            assertThat(Site.read(site).current().transport().containsKey("coll_ucc_priority"))
                    .isEqualTo(ucc > 100);
            assertThat(withdrawn.stream()
                            .anyMatch(text -> text.contains("allreduce basic_linear on 6 ranks")
                                    && text.contains("other transport")))
                    .isEqualTo(ucc < 100);
        }
        assertThat(table("").steered()).containsExactly(SCAN);
    }
}
