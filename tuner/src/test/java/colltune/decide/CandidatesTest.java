package colltune.decide;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Parameter;
import colltune.algorithms.Version;
import colltune.model.Platform;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CandidatesTest {
    @ParameterizedTest
    @CsvSource({"65536, 16384, 262144", "32768, 16384, 65536", "2097152, 1048576, 0"})
    void aSegmentSizeHasTheNearestRungsAsNeighbours(int size, int below, int above) {
        Version version = Version.parse("4.1.6");
        Call call = new Call(version, Collective.ALLREDUCE, 8, 1 << 20, Datatype.INT, true);
        Choice segmentedRing = Choice.of(5).with(Parameter.SEGSIZE, size);
        assertThat(Candidates.neighbours(Platform.assumed(version), call, segmentedRing))
                .extracting(Parameter.SEGSIZE::of)
                .containsExactly(below, above);
    }
}
