package colltune.execute;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.Mapping;
import colltune.model.Shape;
import colltune.probe.CoreLimit;
import colltune.probe.Report;
import colltune.probe.Team;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
                        machineOfHost.apply("h" + rank / 2),
                        List.of()))
                .toList());
    }

    private static Placement on(String hosts) {
        return new Placement(IntStream.range(0, hosts.length())
                .mapToObj(rank -> new Report.Rank(
                        rank, hosts.length(), hosts.substring(rank, rank + 1), new BitSet(), 0, "", "", "", List.of()))
                .toList());
    }

    /** Each letter is the host of a rank. */
    @ParameterizedTest
    @CsvSource({
        "aaaabb, 4+2, true, BLOCK",
        "aaabbb, 3+3, false, BLOCK",
        "aabbbb, 2+4, false, BLOCK",
        "ababaa, 4+2, true, CYCLIC",
        "abcdef, 6x1, false,"
    })
    void everyHostMustHaveItsShareOfSixRanksAtFourAHost(String hosts, String counts, boolean fills, Mapping mapping) {
        assertThat(on(hosts).counts()).isEqualTo(counts);
        assertThat(on(hosts).fills(new Shape(6, 4))).isEqualTo(fills);
        assertThat(on(hosts).mapping()).isEqualTo(Optional.ofNullable(mapping));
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
