package colltune.model;

import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * What decisions need to know about a run.
 *
 * @param shapes those that it measures
 * @param mostOnOneHost in any of them
 */
public record Conditions(Platform platform, Grid grid, Han han, List<Shape> shapes, int mostOnOneHost) {
    public Call call(Series series, long bytes) {
        return series.call(platform.version(), bytes, grid.type());
    }

    /** The launch that a workload runs in. Groups need a job of the same layout that holds two of them, and may have none. */
    public Optional<Shape> launch(Workload workload) {
        Shape shape = workload.series().shape();
        return workload.style() != Style.GROUPS
                ? Optional.of(shape)
                : shapes.stream()
                        .filter(other -> other.ppn() == shape.ppn() && other.ranks() >= 2 * shape.ranks())
                        .min(Comparator.naturalOrder());
    }

    /** The styles other than plain that can be timed at a size. */
    public List<Style> styles(Series series, long bytes) {
        return Style.others(series.collective(), series.shape().ranks(), bytes).stream()
                .filter(style -> launch(new Workload(series, style)).isPresent())
                .toList();
    }

    /** Whether a choice is known to be just what the default runs. */
    public boolean isDefault(Series series, long bytes, Choice choice) {
        return choice.isDefault()
                || (!han.owns(series)
                        && BuiltInTable.effective(call(series, bytes))
                                .filter(choice::equals)
                                .isPresent());
    }
}
