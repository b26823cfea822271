package colltune.execute;

import colltune.algorithms.Call;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Han;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.McaSet;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/**
 * A cluster that is ready for measuring.
 *
 * @param base the parameters of every launch: those that neutralise inherited rules, and a chosen transport
 * @param survey where the largest launch put its ranks
 * @param sideBySide whether teams on separate hosts may work at once
 */
public record Testbed(Runner runner, Platform platform, McaSet base, Placement survey, boolean sideBySide) {
    public Testbed(Runner runner, Platform platform, McaSet base, Placement survey) {
        this(runner, platform, base, survey, false);
    }

    public Testbed with(McaSet more) {
        return new Testbed(runner, platform, base.with(more), survey, sideBySide);
    }

    public Testbed withSideBySide(boolean allowed) {
        return new Testbed(runner, platform, base, survey, allowed);
    }

    public Jobs jobs() {
        return runner.jobs(survey);
    }

    public Han han() {
        return Han.of(platform.hanOutranksTuned(), perHost());
    }

    /** A shape that leaves its layout to the launcher is placed as the first ranks of the survey were. */
    private ToIntFunction<Shape> perHost() {
        Map<String, Integer> seen = new HashMap<>();
        int[] most = survey.ranks().stream()
                .mapToInt(rank -> seen.merge(rank.host(), 1, Integer::sum))
                .toArray();
        Arrays.parallelPrefix(most, Math::max);
        return shape -> shape.ppn() > 0
                ? Math.min(shape.ppn(), shape.ranks())
                : seen.size() == 1 ? shape.ranks() : most[Math.min(shape.ranks(), most.length) - 1];
    }

    /** For a run of these shapes, as far as the hosts that are left can hold them. */
    public Conditions conditions(Grid grid, List<Shape> shapes) {
        return new Conditions(
                platform, grid, han(), shapes.stream().filter(runner::fits).toList(), perHost(), 0);
    }

    public Call call(Series series, long bytes) {
        return series.call(platform.version(), bytes, runner.type());
    }
}
