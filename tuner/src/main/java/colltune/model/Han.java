package colltune.model;

import colltune.algorithms.Call;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/** Where coll/han, and not tuned's table, is the default. This is the only definition of that. */
public record Han(Version version, Predicate<Shape> active, Predicate<Shape> even) {
    /** Whether han serves communicators of this shape. */
    public boolean serves(Shape shape) {
        return active.test(shape);
    }

    /** With uneven hosts, it hands most collectives back. */
    public boolean owns(Series series) {
        return serves(series.shape()) && series.collective().isTakenByHan(version, even.test(series.shape()));
    }

    public Call call(Series series, long bytes, Datatype type) {
        return series.call(version, bytes, type).underHan(owns(series));
    }

    /** han works on a communicator that spans hosts and has more than one rank on some. */
    public static boolean fits(int ranks, int mostOnOneHost) {
        return mostOnOneHost > 1 && mostOnOneHost < ranks;
    }

    /** For shapes that fill each host before the next. */
    public static Han of(Platform platform, ToIntFunction<Shape> mostOnOneHost) {
        return new Han(
                platform.version(),
                shape -> platform.hanOutranksTuned() && fits(shape.ranks(), mostOnOneHost.applyAsInt(shape)),
                shape -> shape.ranks() % Math.max(1, mostOnOneHost.applyAsInt(shape)) == 0);
    }
}
