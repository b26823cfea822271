package colltune.tune;

import colltune.algorithms.Collective;
import colltune.execute.Testbed;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.stats.Budgets;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Shares a time budget among the steps of a run. It drops the rank counts that the budget is too short for, and gives
 * each step a deadline, in seconds since the command began. Without a budget every deadline is infinite.
 *
 * <p>The constructor throws if the budget is too short for any rank count. So a run and a night also make a schedule
 * just to test a budget, before they write anything. The estimates rest on how long the launches so far took to start.
 */
public final class Schedule {

    private final Testbed testbed;
    private final Settings settings;
    private final List<Shape> jobs = new ArrayList<>();
    private final Set<Integer> skipped = new TreeSet<>();

    public Schedule(Testbed testbed, Settings settings) {
        this(testbed, settings, 1);
    }

    /**
     * Plans a run that may use {@code share} of the whole budget. Starting from the largest rank count, it keeps each
     * count that there is time both to measure and to verify. Throws if no rank count fits.
     */
    public Schedule(Testbed testbed, Settings whole, double share) {
        this.testbed = testbed;
        this.settings = whole.withBudget(share * whole.budget());
        double cheapest = Double.POSITIVE_INFINITY;
        for (int ranks : settings.rankCounts().reversed()) {
            List<Shape> own = settings.shapes().stream()
                    .filter(shape -> shape.ranks() == ranks)
                    .toList();
            List<Shape> more = Stream.concat(own.stream(), jobs.stream()).toList();
            // Count the launches of the search and of the verification, and one more for the legal calls and the check
            // of small jobs.
            double needed = testbed.executor().now()
                    + reserve(more)
                    + (Thresholds.FEW_LAUNCHES + Thresholds.LEAST_LAUNCHES + 1) * launchSeconds(more);
            cheapest = Math.min(cheapest, needed);
            if (needed <= settings.budget()) {
                jobs.addAll(0, own);
            } else {
                skipped.add(ranks);
            }
        }
        if (jobs.isEmpty()) {
            throw Failure.usage("a budget of " + Texts.decimal(whole.budget(), 0)
                    + " s is too short to verify anything, so no rules are written. The fewest ranks need about "
                    + Texts.decimal(Math.ceil(cheapest * 1.2 / share), 0) + " s");
        }
    }

    /** Returns the user's shapes that the budget allows. A shape is a rank count with the most ranks on one host. */
    List<Shape> jobs() {
        return jobs;
    }

    /** Returns the rank counts that the budget is too short for. */
    Set<Integer> skipped() {
        return skipped;
    }

    /** The deadline of a step that may take this share of the time that is left before the closing launches. */
    double deadline(double share) {
        double now = testbed.executor().now();
        return now + share * (settings.budget() - reserve(jobs) - now);
    }

    /**
     * Returns the deadline of the closing launches, which time the final rules. It leaves time to write the files, for
     * one launch of the proof, and for a second launch if there are guarded rules.
     */
    double closingDeadline(boolean guardedRules) {
        return settings.budget() - Budgets.WRITING_SECONDS - (guardedRules ? 2 : 1) * launchSeconds(jobs);
    }

    /** Returns the fewest seconds in which rules can be verified. The search must leave that much time. */
    double leastToVerify() {
        return Thresholds.LEAST_LAUNCHES * launchSeconds(jobs);
    }

    /**
     * Returns the fewest seconds for one round of launches that times these shapes: the start of each job, plus a
     * little for each shape and each group of collectives that are timed together.
     */
    private double launchSeconds(List<Shape> some) {
        return testbed.jobs().of(some).keySet().stream()
                        .mapToDouble(testbed.executor()::overhead)
                        .sum()
                + Budgets.SHAPE_SECONDS
                        * some.size()
                        * Collective.stages(testbed.platform().version(), settings.collectives())
                                .size();
    }

    /** Returns the seconds to keep back at the end: for one closing launch, the proof, and writing the files. */
    private double reserve(List<Shape> some) {
        return Budgets.WRITING_SECONDS + 2 * launchSeconds(some);
    }
}
