package colltune.execute;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.probe.CoreLimit;
import colltune.probe.Report;
import colltune.probe.Team;
import java.util.BitSet;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlacementTest {
    /** Three hosts of two ranks, each of which may use cores 0 and 1 of its machine. */
    private static Placement threeHosts(UnaryOperator<String> machineOfHost) {
        return new Placement(IntStream.range(0, 6)
                .mapToObj(rank -> new Report.Rank(
                        rank,
                        6,
                        "h" + rank / 2,
                        BitSet.valueOf(new long[] {3}),
                        0,
                        "",
                        "",
                        machineOfHost.apply("h" + rank / 2)))
                .toList());
    }

    @Test
    void hostsOfTheirOwnShareNoCores() {
        assertThat(threeHosts(host -> host).cores()).isEqualTo(CoreLimit.NONE);
    }

    @Test
    void hostsOfOneMachineShareItsCores() {
        CoreLimit cores = threeHosts(_ -> "one").cores();
        assertThat(cores.areSharedIn(new Team(0, 6, 2, 2))).isTrue();
        assertThat(cores.areSharedIn(new Team(0, 3, 1, 2))).isTrue();
        assertThat(cores.areSharedIn(new Team(0, 2, 1, 2))).isFalse();
        assertThat(cores.areSharedIn(Team.leading(2))).isFalse();
    }
}
