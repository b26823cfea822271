package colltune.compare;

import colltune.decide.WallTimes;
import colltune.model.Failure;
import colltune.model.Progress;
import colltune.model.Texts;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.store.Comparison;
import colltune.store.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/** Compares two setups by the wall time of a user's job, in the order A B B A, so that a drift favours neither. */
public final class WholeJob {
    /** Runs the job, for real or in a simulation. */
    public interface Timer {
        /** The seconds of one run; nothing if it was stopped at the limit. Throws if it fails. */
        OptionalDouble time(Setup setup, double limit) throws IOException;

        /** In seconds since the command began. */
        double now();

        /** The launch line as it may be shown. */
        String command();

        String installation(Setup setup);
    }

    private WholeJob() {}

    public static Comparison compare(Setup a, Setup b, Timer timer, double deadline, Progress progress)
            throws IOException {
        int leastRuns = 2 * Thresholds.LEAST_LAUNCHES;
        progress.step("a first run, which only warms the caches", 0);
        // Twice its share of the time, as a cold run is slower.
        if (timer.time(a, 2 * (deadline - timer.now()) / (leastRuns + 1)).isEmpty()) {
            throw tooShort();
        }
        WallTimes times = new WallTimes(new ArrayList<>(), new ArrayList<>());
        double lastPair = 0;
        while (!times.isSettled() && timer.now() + lastPair < deadline) {
            int pair = times.pairs();
            double start = timer.now();
            progress.step(
                    "pair " + (pair + 1) + " of at most " + WallTimes.MOST_PAIRS, (double) pair / WallTimes.MOST_PAIRS);
            for (boolean first : pair % 2 == 0 ? List.of(true, false) : List.of(false, true)) {
                if (timer.now() < deadline) {
                    timer.time(first ? a : b, deadline - timer.now()).ifPresent((first ? times.a() : times.b())::add);
                }
            }
            if (times.pairs() == pair) {
                break;
            }
            lastPair = timer.now() - start;
        }
        if (times.pairs() < Thresholds.LEAST_LAUNCHES) {
            throw tooShort();
        }
        Estimate estimate = times.estimate();
        return new Comparison(
                Json.FORMAT,
                times.verdict().toString(),
                Texts.rounded(estimate.speedup()),
                Texts.rounded(estimate.speedupLow()),
                Texts.rounded(estimate.speedupHigh()),
                times.isSettled(),
                a.describe(timer.installation(a)),
                b.describe(timer.installation(b)),
                timer.command(),
                List.of(),
                List.of(),
                IntStream.range(0, times.pairs())
                        .mapToObj(i -> new Comparison.Pair(
                                Texts.rounded(times.a().get(i)),
                                Texts.rounded(times.b().get(i))))
                        .toList(),
                List.of());
    }

    private static Failure tooShort() {
        return Failure.usage("the budget is too short: a verdict needs " + (2 * Thresholds.LEAST_LAUNCHES + 1)
                + " runs of the job. Give more time, or a smaller input");
    }
}
