package colltune.decide;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.model.Candidate;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.model.Workload;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EvidenceTest {
    @ParameterizedTest
    @CsvSource({"1.12, true", "0.95, false"})
    void fasterNeighboursDoNotExcuseASizeThatIsSlowerInEveryLaunch(double third, boolean slower) {
        Series series = new Series(Collective.ALLREDUCE, new Shape(8, 0));
        Candidate linear = Candidate.of(Choice.of(1));
        Map<Long, List<Double>> ratios = Map.of(
                4080L, List.of(0.9, 0.6, 1.0), 7676L, List.of(1.14, 1.13, third), 10_300L, List.of(0.6, 0.9, 0.7));
        Journal journal = new Journal();
        for (int launch = 0; launch < 3; launch++) {
            for (long size : List.of(4080L, 7676L, 10_300L)) {
                Point point = Point.of(series, Style.PLAIN, size);
                journal.add(new Observation("verify", point, Candidate.DEFAULT, launch, Status.OK, 100), Datatype.INT);
                journal.add(
                        new Observation(
                                "verify",
                                point,
                                linear,
                                launch,
                                Status.OK,
                                100 * ratios.get(size).get(launch)),
                        Datatype.INT);
            }
        }
        Evidence evidence =
                new Evidence(journal.curves("verify", Workload.plain(series)).orElseThrow(), List.of());
        assertThat(evidence.looksSlower(7676, linear)).isEqualTo(slower);
    }
}
