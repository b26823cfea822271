package colltune.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Deployment;
import colltune.tune.Sets;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which sets are written beside the top-level one, and what they hold, on the simulated cluster. */
class SimulatedSetsTest {
    private static final Choice LINEAR = Choice.of(1);
    private static final Choice RING = Choice.of(4);
    private static final long BYTES = 1000;

    /** The time of one choice, in a communicator of some shape. All others take 100 us. */
    private interface Time {
        double usec(Shape communicator);
    }

    private static SimulatedCluster fourHosts(String version, int slots, Choice odd, Time time) {
        SimulatedCluster cluster = new SimulatedCluster(version, 4, slots, Costs.EQUAL, Jitter.SLIGHT, 1);
        cluster.costs = (call, choice) ->
                call.collective() == Collective.ALLREDUCE && choice.equals(odd) ? time.usec(cluster.team) : 100;
        return cluster;
    }

    private static SimulatedRun run(SimulatedCluster cluster, Integer... ranks) {
        SimulatedRun run = new SimulatedRun(cluster, ranks);
        run.grid = new Grid(4, 64 << 10, Datatype.INT);
        return run;
    }

    private static Series allreduce(int ranks, int ppn) {
        return new Series(Collective.ALLREDUCE, new Shape(ranks, ppn));
    }

    private static Choice at(Deployment set, int ranks) {
        return set.table().block(Collective.ALLREDUCE, ranks).at(BYTES);
    }

    /** A job on 4 hosts with 8 ranks each also has communicators of 4 ranks with a host each. */
    @ParameterizedTest
    @ValueSource(strings = {"4.1.4", "5.0.11"})
    void aLayoutsSetGetsNoRuleThatLosesOnTheColumnsOfItsJobs(String version) {
        SimulatedCluster cluster = fourHosts(version, 8, LINEAR, team -> team.ppn() == 1 ? 300 : 50);
        Sets sets = run(cluster, 4, 8, 32).run().sets();
        Series column = allreduce(4, 1);
        assertThat(Stream.concat(Stream.of(sets.top()), sets.optIn().values().stream()))
                .allSatisfy(set -> {
                    assertThat(cluster.truth(column, BYTES, set)).isEqualTo(100);
                    assertThat(at(set, 8)).isEqualTo(LINEAR);
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"4.1.4", "5.0.11"})
    void aLayoutsSetGetsARuleThatLosesOnlyInLayoutsThatItDoesNotServe(String version) {
        SimulatedCluster cluster = fourHosts(version, 2, LINEAR, team -> team.ppn() == 1 ? 50 : 300);
        Sets sets = run(cluster, 2, 4, 8).run().sets();
        assertThat(sets.optIn()).containsOnlyKeys("commutative", "ppn-1", "guarded", "guarded/ppn-1");
        for (int ranks : List.of(2, 3, 4)) {
            assertThat(cluster.truth(allreduce(ranks, 1), BYTES, sets.optIn().get("ppn-1")))
                    .isEqualTo(50);
            assertThat(cluster.truth(allreduce(ranks, 2), BYTES, sets.top())).isLessThanOrEqualTo(100);
        }
    }

    @Test
    void anOptInSetGetsRulesForTheRankCountsInBetween() {
        SimulatedCluster cluster =
                new SimulatedCluster((_, choice) -> choice.equals(RING) ? 50 : 100, Jitter.SLIGHT, 1);
        Sets sets = run(cluster, 8, 16).run().sets();
        Deployment commutative = sets.optIn().get("commutative");
        assertThat(sets.top().table().isEmpty()).isTrue();
        assertThat(IntStream.rangeClosed(2, 20)
                        .filter(ranks -> at(commutative, ranks).equals(RING)))
                .containsExactly(8, 9, 10, 11, 12, 13, 14, 15, 16);
    }

    @Test
    void aChoiceThatNeedsBothAConditionAndALayoutGoesToTheSetForBoth() {
        SimulatedCluster cluster = fourHosts("4.1.4", 4, RING, team -> team.ppn() == 1 ? 50 : 200);
        Sets sets = run(cluster, 4).run().sets();
        assertThat(sets.optIn()).containsOnlyKeys("commutative", "commutative/ppn-1", "guarded", "guarded/ppn-1");
        assertThat(Stream.of(
                                sets.top(),
                                sets.optIn().get("commutative"),
                                sets.optIn().get("commutative/ppn-1"))
                        .map(set -> at(set, 4)))
                .containsExactly(Choice.DEFAULT, Choice.DEFAULT, RING);
    }

    @ParameterizedTest
    @ValueSource(doubles = {50, 100})
    void whereAllLayoutsAgreeNoneGetsASetOfItsOwn(double linear) {
        SimulatedRun run = run(fourHosts("4.1.4", 4, LINEAR, _ -> linear), 2, 4, 8);
        run.ppn = List.of(1, 2, 4);
        Sets sets = run.run().sets();
        assertThat(at(sets.top(), 4)).isEqualTo(linear < 100 ? LINEAR : Choice.DEFAULT);
        assertThat(sets.optIn()).containsOnlyKeys("commutative", "guarded");
    }
}
