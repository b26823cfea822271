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

/**
 * Compares two setups by the wall time of a user's job, for {@code colltune compare A B -- COMMAND}. This tells the
 * user whether a set or another installation speeds up a real program. The result goes into the command's report.
 *
 * <p>After one run that only warms the caches, the job runs in pairs in the order A B B A, so that a steady drift
 * favours neither setup. The runs stop after 6, 12 or 24 pairs, as soon as the result is settled. A deadline may stop
 * them sooner, but fewer than 3 pairs give an error instead of a verdict.
 */
public final class WholeJob {
    /** Runs the job, for real or in a simulation. */
    public interface Timer {
        /**
         * Runs the job once, and returns its seconds. Empty if the run was stopped at the limit. Throws if the run
         * fails.
         */
        OptionalDouble time(Setup setup, double limit) throws IOException;

        /**
         * Like {@link #time}, for the first run, whose time does not count. Throws if the job would override the
         * setups.
         */
        default OptionalDouble warmUp(Setup setup, double limit) throws IOException {
            return time(setup, limit);
        }

        /** Returns the clock, in seconds since colltune began. */
        double now();

        /** Returns the job's command line, with secrets hidden. */
        String command();

        String installation(Setup setup);
    }

    private WholeJob() {}

    public static Comparison compare(Setup a, Setup b, Timer timer, double deadline, Progress progress)
            throws IOException {
        int leastRuns = 2 * Thresholds.LEAST_LAUNCHES;
        progress.step("a first run, which only warms the caches");
        // The first run gets twice its share of the time, as a cold run is slower.
        double longest = timer.warmUp(a, 2 * (deadline - timer.now()) / (leastRuns + 1))
                .orElseThrow(
                        () -> tooShort("The first run, under " + a.name() + ", was stopped. Unless it hung, give"));
        WallTimes times = new WallTimes(new ArrayList<>(), new ArrayList<>());
        // A run starts only with time left to become overdue, so the end of the budget can never hide a hang.
        while (!times.isSettled() && timer.now() + longest + overdue(longest) < deadline) {
            int pair = times.pairs();
            progress.step("pair " + (pair + 1) + " of at most " + WallTimes.MOST_PAIRS);
            for (boolean first : pair % 2 == 0 ? List.of(true, false) : List.of(false, true)) {
                if (timer.now() + overdue(longest) < deadline) {
                    double seconds = timeOrFail(timer, first ? a : b, pair + 1, longest, deadline);
                    (first ? times.a() : times.b()).add(seconds);
                    longest = Math.max(longest, seconds);
                }
            }
            if (times.pairs() == pair) {
                break;
            }
            // From here on, the cold first run no longer sets the scale.
            longest = times.longest();
        }
        if (times.pairs() < Thresholds.LEAST_LAUNCHES) {
            throw tooShort("Give");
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

    /**
     * Returns the seconds after which a run is overdue, which means plainly slower than the longest run so far. The 2
     * extra seconds allow for the noise of short jobs.
     */
    private static double overdue(double longest) {
        return 2 * longest + 2;
    }

    /**
     * Times one run, and throws if the run has to be stopped. A side may just be slow, so the limit is five times the
     * overdue time, as far as the budget allows.
     */
    private static double timeOrFail(Timer timer, Setup setup, int number, double longest, double deadline)
            throws IOException {
        double limit = Math.min(5 * overdue(longest), deadline - timer.now());
        return timer.time(setup, limit)
                .orElseThrow(() -> Failure.check("under " + setup.name() + ", run " + number
                        + " of the job was stopped after " + Texts.time(1e6 * limit)
                        + ", while earlier runs took at most "
                        + Texts.time(1e6 * longest)
                        + ". The job hangs under this setup, is far slower, or waited in a queue"));
    }

    private static Failure tooShort(String lead) {
        return Failure.usage("the budget is too short: a verdict needs " + (2 * Thresholds.LEAST_LAUNCHES + 1)
                + " runs of the job, and time for one more. " + lead + " more time, or a smaller input");
    }
}
