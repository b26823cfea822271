package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Mca;
import colltune.algorithms.Steps;
import colltune.decide.Deployed;
import colltune.decide.SetPlan;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.report.Reach;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.store.RunFolder;
import colltune.store.Summary;
import colltune.testing.Cli;
import colltune.tune.Session;
import colltune.tune.Sets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** han's own choices, a site's rules and rival components, on the simulated cluster. */
class SimulatedHanTest {
    private static final Choice LINEAR = Choice.of(1);
    private static final Choice DOUBLING = Choice.of(3);
    private static final Shape EIGHT = new Shape(8, 2);

    @TempDir
    Path folder;

    private Grid grid = new Grid(4, 1 << 20, Datatype.INT);

    private static SimulatedCluster fourHosts(Costs costs) {
        return new SimulatedCluster("5.0.11", 4, 2, costs, Jitter.SLIGHT, 1);
    }

    private Session.Outcome tune(SimulatedCluster cluster, Collective... collectives) throws IOException {
        SimulatedRun run = new SimulatedRun(cluster, 8);
        run.collectives = List.of(collectives);
        run.grid = grid;
        try (RunFolder out = RunFolder.open(folder.resolve("run"), false);
                Session session = new Session(cluster.machine(), run.settings(), out, _ -> false, 1, Progress.SILENT)) {
            return session.tune(out, run.settings(), Deployed.NOTHING);
        }
    }

    private static Choice at(SimulatedCluster cluster, Deployment set, Collective collective, Shape shape, long bytes) {
        return set.table().lookup(cluster.call(new Series(collective, shape), bytes, Datatype.INT));
    }

    @Test
    void simpleIsJudgedWithTheLeadersRuleThatMakesItWin() throws IOException {
        // The leaders' Allreduce is 180 of simple's 200 us. With linear there, simple takes 60 us.
        SimulatedCluster cluster = fourHosts((call, choice) -> call.ranks() == 2
                ? 10
                : call.ranks() == 4
                        ? (choice.equals(LINEAR) ? 40 : 180)
                        : choice.equals(HanChoices.SIMPLE) ? 200 : choice.equals(DOUBLING) ? 100 : 120);
        Session.Outcome outcome = tune(cluster, Collective.ALLREDUCE);
        assertThat(at(cluster, outcome.sets().top(), Collective.ALLREDUCE, new Shape(4, 1), 1000))
                .isEqualTo(LINEAR);
        assertThat(at(cluster, outcome.sets().top(), Collective.ALLREDUCE, EIGHT, 1000))
                .isEqualTo(HanChoices.SIMPLE);
        assertThat(outcome.summary().speedup()).isBetween(1.9, 2.1);
    }

    @Test
    void theLeadersTableNamesBasicWhereSimpleKeepsThemFromAnUnsafeRing() throws IOException {
        // On 3 ranks, the built-in table has recursive doubling below 4 KiB and a ring from there to 8 KiB.
        SimulatedCluster cluster = new SimulatedCluster(
                "5.0.11",
                3,
                2,
                (call, choice) -> call.ranks() < 6 ? 10 : choice.equals(HanChoices.SIMPLE) ? 50 : 200,
                Jitter.SLIGHT,
                1);
        SimulatedRun run = new SimulatedRun(cluster, 6);
        run.grid = new Grid(1024, 7 << 10, Datatype.INT);
        assertThat(run.into(folder).results())
                .filteredOn(result ->
                        result.step() && result.series().equals(new Series(Collective.ALLREDUCE, new Shape(3, 1))))
                .flatExtracting(Summary.Result::ranges)
                .extracting(Summary.Range::from, Summary.Range::before)
                .containsExactly(tuple(1024L, "recursive_doubling"), tuple(4096L, "ring (coll/basic in han_simple)"));
    }

    @Test
    void theGuardedSetTakesSimpleWhereItsOwnRuleForTheLeadersMakesItWin() throws IOException {
        // The leaders' Allreduce is 180 of simple's 200 us. With a ring there, simple takes 60 us.
        SimulatedCluster cluster = fourHosts((call, choice) -> call.ranks() == 2
                ? 10
                : call.ranks() == 4
                        ? (choice.algorithm() == 4 ? 40 : 180)
                        : choice.equals(HanChoices.SIMPLE) ? 200 : choice.equals(DOUBLING) ? 100 : 200);
        grid = new Grid(64, 2048, Datatype.INT);
        Sets sets = tune(cluster, Collective.ALLREDUCE).sets();
        assertThat(Stream.of(sets.top(), sets.optIn().get(SetPlan.GUARDED))
                        .map(set -> at(cluster, set, Collective.ALLREDUCE, EIGHT, 1000)))
                .containsExactly(DOUBLING, HanChoices.SIMPLE);
    }

    @Test
    void whatHansDefaultGainsThroughItsStepsCountsInTheSpeedup() throws IOException {
        // The leaders' bcast is 90 of han's 120 us, and a rule takes 60 us off that.
        SimulatedCluster cluster = fourHosts((call, choice) -> call.ranks() == 2
                ? 30
                : call.ranks() == 4
                        ? (choice.equals(BuiltInTable.effective(call)) ? 90 : 30)
                        : HanChoices.isOwn(choice) ? 120 : 300);
        // The leaders pass on any further segment with calls that no rule reaches.
        grid = new Grid(4, 64 << 10, Datatype.INT);
        Summary summary = tune(cluster, Collective.BCAST).summary();
        assertThat(summary.ruleList()).isNotEmpty().noneMatch(Summary.Rule::underHan);
        assertThat(summary.speedup()).isBetween(1.9, 2.1);
        assertThat(summary.notes()).anyMatch(note -> note.startsWith("The smaller communicators inside these jobs"));
        assertThat(Reach.lines(summary)).anyMatch(line -> line.startsWith("Larger communicators can change too"));
    }

    @Test
    void aStepsRuleThatIsShortenedAtTheEndLeavesTheOtherStepsRuleWhole() {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", 2, 8, Costs.EQUAL, Jitter.SLIGHT, 1);
        cluster.costs = (call, choice) -> {
            if (call.ranks() != 8 || call.collective() == Collective.ALLREDUCE) {
                return HanChoices.isOwn(choice) ? 200 : call.ranks() > 8 || choice.algorithm() == 2 ? 900 : 10;
            }
            boolean turnsSlow = call.collective() == Collective.REDUCE && call.bytes() / 4096 == 1;
            return choice.equals(BuiltInTable.effective(call))
                    ? 90
                    : turnsSlow && SimulatedTuningTest.closing(cluster) ? 300 : 30;
        };
        SimulatedRun run = new SimulatedRun(cluster, 16);
        run.collectives = List.of(Collective.ALLREDUCE, Collective.BCAST, Collective.REDUCE);
        run.grid = new Grid(64, 32 << 10, Datatype.INT);
        Deployment set = run.run().sets().top();
        Shape host = new Shape(8, 8);
        assertThat(Stream.of(256, 6000, 20000)
                        .map(size ->
                                at(cluster, set, Collective.BCAST, host, size).isDefault()))
                .containsOnly(false);
        assertThat(Stream.of(256, 6000, 20000)
                        .map(size ->
                                at(cluster, set, Collective.REDUCE, host, size).isDefault()))
                .containsExactly(false, true, false);
    }

    @Test
    void aRunAgainstASitesRulesSaysSoAndIsNotFittedAgain() throws IOException {
        SimulatedCluster cluster = fourHosts((_, choice) -> choice.equals(HanChoices.INTRA) ? 50 : 100);
        cluster.environment.put("OMPI_MCA_" + Mca.USE_HAN_RULES, "1");
        cluster.environment.put(
                "OMPI_MCA_" + Mca.HAN_RULES_FILE,
                Files.writeString(folder.resolve("site.han"), "1 reduce 1 global_communicator 1 1 1 0 han @simple")
                        .toString());
        Summary summary = tune(cluster, Collective.ALLREDUCE).summary();
        assertThat(summary.baseline()).isEqualTo("the site's own rules");
        assertThat(summary.notes()).anyMatch(note -> note.startsWith("A han rule of the site is unsafe: reduce"));
        Cli.offline("fit %s --out %s", folder.resolve("run"), folder.resolve("fit"))
                .failed(2, "the site's own rules");
    }

    @Test
    void aLeadersRuleThatLosesOnTheColumnsOfAJobIsNotWritten() throws IOException {
        SimulatedCluster cluster = fourHosts((call, choice) -> call.ranks() == 4 && choice.equals(LINEAR) ? 50 : 100);
        cluster.styles =
                (call, choice, style) -> style == Style.COLUMNS && choice.equals(LINEAR) && call.bytes() > 9000 ? 4 : 1;
        Deployment top = tune(cluster, Collective.ALLREDUCE).sets().top();
        assertThat(Stream.of(1000, 100_000)
                        .map(bytes -> at(cluster, top, Collective.ALLREDUCE, new Shape(4, 1), bytes)))
                .containsExactly(LINEAR, Choice.DEFAULT);
    }

    @Test
    void aRuleForOneHostIsNotRacedAgainstHanInGroupsThatItDoesNotSteer() throws IOException {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", 2, 4, Costs.EQUAL, Jitter.SLIGHT, 1);
        cluster.costs = (call, choice) -> HanChoices.isOwn(choice) ? 20 : choice.equals(LINEAR) ? 50 : 100;
        assertThat(at(cluster, tune(cluster, Collective.BCAST).sets().top(), Collective.BCAST, new Shape(4, 4), 1000))
                .isEqualTo(LINEAR);
    }

    @Test
    void aLeadersRuleThatLosesOnOneHostIsNotWritten() throws IOException {
        SimulatedCluster cluster = new SimulatedCluster("5.0.11", 2, 4, Costs.EQUAL, Jitter.SLIGHT, 1);
        cluster.costs = (call, choice) ->
                call.ranks() == 2 && choice.equals(LINEAR) ? (cluster.team.ppn() == 1 ? 40 : 130) : 100;
        assertThat(tune(cluster, Collective.ALLREDUCE).sets().top().table()).isEqualTo(RuleTable.EMPTY);
    }

    @ParameterizedTest
    @CsvSource({"0,0,16384", "500000,2000000,", "16384,20000,"})
    void anotherSegmentSizeIsTakenOnlyIfItLosesNowhere(long from, long to, String taken) throws IOException {
        SimulatedCluster cluster = fourHosts(
                (call, choice) -> !HanChoices.isOwn(choice) || choice.segsize() != 16 << 10 || call.bytes() <= 16 << 10
                        ? 100
                        : call.bytes() > from && call.bytes() < to ? 130 : 50);
        assertThat(tune(cluster, Collective.ALLREDUCE).sets().top().variables().get("coll_han_allreduce_segsize"))
                .isEqualTo(Objects.toString(taken, ""));
    }

    @Test
    void simpleReduceIsLeftToTheSetThatAssumesLowerBoundsOfZero() throws IOException {
        SimulatedCluster cluster = fourHosts((_, choice) -> choice.equals(HanChoices.SIMPLE) ? 50 : 100);
        Sets sets = tune(cluster, Collective.REDUCE).sets();
        assertThat(Stream.of(sets.top(), sets.optIn().get(SetPlan.COMMUTATIVE))
                        .map(set -> at(cluster, set, Collective.REDUCE, EIGHT, 1000)))
                .containsExactly(Choice.DEFAULT, HanChoices.SIMPLE);
    }

    @Test
    void aSitesRulesAreTheDefaultAndStayUnlessBeaten() throws IOException {
        SimulatedCluster cluster = new SimulatedCluster(
                "4.1.4",
                1,
                8,
                (call, choice) ->
                        choice.equals(LINEAR) ? 50 : choice.algorithm() == 4 ? 20 : choice.algorithm() == 2 ? 300 : 100,
                Jitter.SLIGHT,
                1);
        Path rules = Files.writeString(folder.resolve("site.rules"), "2  2 1 1 2 0 2 0 0 4096 4 0 0  7 1 1 1 0 3 0 0");
        cluster.environment.putAll(
                Map.of("OMPI_MCA_" + Mca.USE_RULES, "1", "OMPI_MCA_" + Mca.RULES_FILE, rules.toString()));
        Summary summary = tune(cluster, Collective.ALLREDUCE).summary();
        RuleTable written = RulesFile.read(folder.resolve("run/tuned.rules"), cluster.version)
                .table();
        assertThat(Stream.of(
                        written.block(Collective.ALLREDUCE, 8).at(1000),
                        written.block(Collective.ALLREDUCE, 8).at(9000),
                        written.block(Collective.ALLREDUCE, 9).at(1000),
                        written.block(Collective.BCAST, 8).at(9)))
                .extracting(Choice::algorithm)
                .containsExactly(1, 4, 2, 3);
        assertThat(summary.results().getFirst().ranges().getFirst().speedup()).isBetween(5.7, 6.3);
        assertThat(summary.notes()).anyMatch(note -> note.contains("unsafe") && note.contains("ring"));
        assertThat(summary.deploy()).endsWith("env.sh");
    }

    @ParameterizedTest
    @CsvSource({"200,100,true,", "60,100,false,allreduce of", "200,50,false,barrier"})
    void aRivalIsSwitchedOffOnlyIfNothingThatItServesLoses(double allreduce, double barrier, boolean off, String reason)
            throws IOException {
        SimulatedCluster cluster = new SimulatedCluster(
                "5.0.11",
                1,
                8,
                (call, choice) -> call.collective() == Collective.ALLREDUCE && choice.equals(LINEAR) ? 80 : 100,
                Jitter.SLIGHT,
                1);
        cluster.environment.put("OMPI_MCA_coll_ucc_priority", "100");
        cluster.ucc = call -> call.collective() == Collective.ALLREDUCE
                ? OptionalDouble.of(allreduce)
                : call.collective() == Collective.BARRIER ? OptionalDouble.of(barrier) : OptionalDouble.empty();
        Session.Outcome outcome = tune(cluster, Collective.ALLREDUCE);
        assertThat(outcome.summary().rivals()).singleElement().satisfies(rival -> {
            assertThat(rival.switchedOff()).isEqualTo(off);
            assertThat(rival.collectives()).containsExactly("allreduce", "barrier");
            assertThat(rival.speedup()).isBetween(0.9 * allreduce / 80, 1.1 * allreduce / 80);
            assertThat(rival.reason()).contains(Objects.toString(reason, ""));
        });
        assertThat(outcome.sets().top().table().isEmpty()).isEqualTo(!off);
        assertThat(outcome.sets().top().transport().get("coll_ucc_priority")).isEqualTo(off ? "29" : "");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whereTheLeadersWouldReachARingATieBecomesARuleIfSimpleIsUsed(boolean simpleWins) throws IOException {
        SimulatedCluster cluster = new SimulatedCluster(
                "5.0.11",
                2,
                4,
                // Without a rule, coll/basic stands in for the ring.
                (_, choice) -> simpleWins && choice.equals(HanChoices.SIMPLE)
                        ? 50
                        : choice.equals(HanChoices.BASIC) ? 200 : 100,
                Jitter.SLIGHT,
                1);
        Steps<Choice> leaders =
                tune(cluster, Collective.ALLREDUCE).sets().top().table().block(Collective.ALLREDUCE, 2);
        assertThat(HanChoices.isNumbered(leaders.at(40_000))).isEqualTo(simpleWins);
        assertThat(leaders.at(1000)).isEqualTo(Choice.DEFAULT);
    }

    /** A job of two minutes leaves a budget of 105 s. */
    @ParameterizedTest
    @ValueSource(doubles = {1, 4})
    void hansStepsShareTheLaunchesOfTheirJobSoSlowStartsLeaveTimeForThem(double startSeconds) {
        SimulatedCluster cluster = fourHosts((call, choice) -> call.ranks() == 2 && choice.equals(LINEAR) ? 50 : 100);
        cluster.startSeconds = startSeconds;
        SimulatedRun run = new SimulatedRun(cluster, 4);
        run.budget = 105;
        SimulatedRun.Outcome outcome = run.run();
        assertThat(outcome.sets().parts()).containsExactlyInAnyOrder(new Shape(2, 1), new Shape(2, 2));
        assertThat(outcome.block(2).at(1000)).isEqualTo(LINEAR);
        assertThat(outcome.sets().complete()).isTrue();
        assertThat(cluster.now()).isLessThan(run.budget);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aRunOnFourHostsOfTwoRanksTakesAtMost16Launches(long seed) throws IOException {
        SimulatedCluster cluster =
                new SimulatedCluster("5.0.11", 4, 2, new Costs.Network(2, 3e-4, 1 << 14), Jitter.TEN_PERCENT, seed);
        Summary summary = tune(cluster, Collective.ALLREDUCE).summary();
        assertThat(summary.ruleList()).anyMatch(Summary.Rule::underHan);
        assertThat(cluster.launches).hasSizeLessThanOrEqualTo(16);
    }
}
