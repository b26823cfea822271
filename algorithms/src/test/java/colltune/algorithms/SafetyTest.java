package colltune.algorithms;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SafetyTest {
    @ParameterizedTest
    @CsvSource({
        "alltoall,3,4.1.4,true", "alltoall,3,4.1.8,true", "alltoall,3,5.0.0,false", "alltoall,2,4.1.4,false",
        "alltoallv,1,4.1.5,false", "alltoallv,1,4.1.6,true", "alltoallv,1,5.0.2,true", "alltoallv,1,5.0.3,false",
        "allgather,7,5.0.11,true", "allgatherv,6,5.0.11,true", "gather,2,5.0.11,true", "gather,3,5.0.11,false"
    })
    void noAssumptionLiftsAFaultOfARelease(String collective, int algorithm, String version, boolean faulty) {
        assertThat(Safety.objection(
                                Version.parse(version),
                                Collective.parse(collective),
                                Choice.of(algorithm),
                                Set.copyOf(Assumption.promises()))
                        .isPresent())
                .isEqualTo(faulty);
    }

    @ParameterizedTest
    @CsvSource({"allgather,1,false", "allgather,7,false", "allgatherv,6,true", "gather,2,true"})
    void theGuardLiftsOnlyTheFaultsThatItMends(String collective, int algorithm, boolean faulty) {
        assertThat(Safety.objection(
                                Version.parse("5.0.11"),
                                Collective.parse(collective),
                                Choice.of(algorithm),
                                Set.of(Assumption.values()))
                        .isPresent())
                .isEqualTo(faulty);
    }

    @Test
    void everyAlltoallRuleNeedsUniformCalls() {
        assertThat(Safety.objection(Version.parse("5.0.11"), Collective.ALLTOALL, Choice.of(2), Set.of()))
                .get()
                .asString()
                .contains("--assume uniform-calls");
        assertThat(Catalog.needsAsRule(Collective.ALLTOALL, Choice.of(2))).containsExactly(Assumption.UNIFORM_CALLS);
    }

    @Test
    void ringsConditionNamesTheLowerBound() {
        assertThat(Safety.objection(Version.parse("5.0.11"), Collective.ALLREDUCE, Choice.of(4), Set.of()))
                .get()
                .asString()
                .contains("lower bound is 0");
    }
}
