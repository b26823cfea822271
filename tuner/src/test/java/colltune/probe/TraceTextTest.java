package colltune.probe;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The lines are what a build of Open MPI 6.0.0a1 printed. */
class TraceTextTest {
    private static final String NO_RULE =
            "[h1:31540] coll:tuned:dynamic For bcast with msg_size=4: no matching rule, using fixed defaults.\n";
    private static final String KNOMIAL = """
            [h1:31540] coll:tuned:dynamic For bcast with msg_size=400: selected rule number 1:
            [h1:31540] \t\t\tmsg_size 18:8188 -> knomial ( 7).  Params: topo in/out  0, segsize     0, max_requests    0
            """;

    @Test
    void tunedNamesTheRuleOfTheCallItself() {
        assertThat(Stream.of(
                                KNOMIAL,
                                NO_RULE,
                                NO_RULE + KNOMIAL,
                                "",
                                "[h1:31540] coll:tuned:component_open: done!\n" + KNOMIAL)
                        .map(printed -> TraceText.algorithm(Owner.TUNED, Collective.BCAST, printed)))
                .containsExactly(7, -1, -1, -1, 7);
        assertThat(TraceText.algorithm(Owner.TUNED, Collective.ALLREDUCE, KNOMIAL))
                .isEqualTo(-1);
    }

    @Test
    void hanNamesItsOwnAlgorithm() {
        String printed = """
                [h1:31634] coll:han:get_algorithm bcast size:4 algorithm:0 default
                [h1:31634] coll:han:get_algorithm allreduce size:400 algorithm:2 simple
                """;
        assertThat(Stream.of(Collective.BCAST, Collective.ALLREDUCE, Collective.REDUCE)
                        .map(each -> TraceText.algorithm(Owner.HAN, each, printed)))
                .containsExactly(0, 2, -1);
    }
}
