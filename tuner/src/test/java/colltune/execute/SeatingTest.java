package colltune.execute;

import static org.assertj.core.api.Assertions.assertThat;

import colltune.model.Shape;
import colltune.probe.Task;
import colltune.probe.Team;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SeatingTest {
    private static List<Integer> members(Team team) {
        return IntStream.range(0, 64).filter(team::has).boxed().toList();
    }

    @Test
    void teamsInCompanyShareNoHostAndKeepTheirLayouts() {
        Seating seating = Seating.of(
                new Shape(16, 4),
                Stream.of(new Shape(3, 2), new Shape(16, 4), new Shape(2, 1), new Shape(2, 4))
                        .map(shape -> new Work(shape, new Task.PingPong(1, 8), true))
                        .toList());
        assertThat(seating.parts().stream().map(part -> part.turn() + ":" + members(part.team())))
                .containsExactly("0:[0, 4]", "1:[0, 1, 4]", "1:[8, 9]", "2:" + members(Team.leading(16)));
    }

    @Test
    void aShapeGoesIntoTheLargestJobThatHasItsLayout() {
        List<Shape> shapes = List.of(
                new Shape(4, 1), new Shape(4, 4), new Shape(3, 1), new Shape(10, 4), new Shape(6, 0), new Shape(2, 0));
        assertThat(JobPacking.on(4, 16).of(shapes))
                .containsExactly(
                        Map.entry(new Shape(10, 4), List.of(new Shape(10, 4), new Shape(4, 4), new Shape(3, 1))),
                        Map.entry(new Shape(6, 0), List.of(new Shape(6, 0), new Shape(2, 0))),
                        Map.entry(new Shape(4, 1), List.of(new Shape(4, 1))));
        assertThat(new JobPacking(false, 4, List.of(), (_, _) -> true).of(shapes))
                .hasSameSizeAs(shapes);
    }
}
