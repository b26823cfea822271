package colltune.execute;

import colltune.algorithms.Call;
import colltune.algorithms.Collective;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.McaSet;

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

    /** Whether han, not tuned, is the default for the collectives that it implements. */
    public boolean underHan(Shape shape) {
        return platform.hanOutranksTuned()
                && (shape.ppn() > 0
                        ? shape.ppn() > 1 && shape.ranks() > shape.ppn()
                        : survey.first(shape.ranks()).hierarchical());
    }

    public boolean underHan(Series series) {
        return series.collective().has(Collective.Trait.HAN) && underHan(series.shape());
    }

    public Call call(Series series, long bytes) {
        return series.call(platform.version(), bytes, runner.type());
    }
}
