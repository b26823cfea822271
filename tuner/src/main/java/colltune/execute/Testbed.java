package colltune.execute;

import colltune.algorithms.Call;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Han;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.McaSet;
import java.util.List;

/**
 * A cluster that is ready for measuring.
 *
 * @param base the parameters of every launch: those that neutralise inherited rules, and a chosen transport
 * @param survey where the largest launch put its ranks
 */
public record Testbed(Runner runner, Platform platform, McaSet base, Placement survey) {
    public Testbed with(McaSet more) {
        return new Testbed(runner, platform, base.with(more), survey);
    }

    /** A shape that leaves its layout to the launcher is placed as the first ranks of the survey were. */
    public Han han() {
        return Han.of(
                platform.hanOutranksTuned(),
                shape -> shape.ppn() > 0
                        ? shape.ppn()
                        : survey.hosts().size() == 1
                                ? shape.ranks()
                                : survey.first(shape.ranks()).mostOnOneHost());
    }

    /** For a run of these shapes, as far as the hosts that are left can hold them. */
    public Conditions conditions(Grid grid, List<Shape> shapes) {
        return new Conditions(
                platform, grid, han(), shapes.stream().filter(runner::fits).toList(), survey.mostOnOneHost());
    }

    public Call call(Series series, long bytes) {
        return series.call(platform.version(), bytes, runner.type());
    }
}
