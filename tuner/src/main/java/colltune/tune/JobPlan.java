package colltune.tune;

import colltune.execute.Executor;
import colltune.model.JobMix;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.scheduler.Allocation;
import colltune.stats.Budgets;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Chooses the layouts and rank counts that a run measures from the cluster's real jobs, as given by {@code --jobs}. It
 * runs before any launch of {@code tune} or {@code nightly}, unless {@code --ranks}, {@code --ppn} or {@code --profile}
 * already says what to measure.
 *
 * <p>A plan serves a job if the job's ranks per host and its rank count both lie within the ranges that the plan
 * measures. That is enough because a set also goes to the layouts in between, and the rank counts in between get
 * predicted rules.
 *
 * <p>The plan grows by one job shape at a time, always by the shape that adds the most core-hours. For example, if most
 * work is on 4 whole nodes and a little is spread over 5 to 16, the plan takes 4 nodes first and then 16.
 *
 * @param ppn the ranks per host of each layout to measure
 * @param ranks the rank counts to measure
 */
public record JobPlan(SortedSet<Integer> ppn, NavigableSet<Integer> ranks) {
    /**
     * The limit on a plan's layouts. Each layout is timed at every rank count and gets three sets to judge. With ten
     * layouts, the judging alone takes over ten minutes.
     */
    private static final int MOST_LAYOUTS = 4;

    /** Makes a run's settings from its layouts, its rank counts and its budget. */
    public interface Options {
        Settings of(Layouts layouts, List<Integer> rankCounts, double budget);
    }

    /**
     * Returns the settings of the widest plan that a typical cluster finishes within the budget. This cluster's
     * measured speed is not used, so that the same command gives the same plan each night, and when a run is resumed.
     *
     * @param usual the layouts that a run would have without the jobs
     */
    public static Settings settings(JobMix jobs, Layouts usual, Platform platform, double budget, Options options) {
        JobPlan plan = of(
                jobs,
                usual,
                wider -> !Double.isFinite(budget)
                        || Forecast.of(wider.settings(usual, Executor.NO_DEADLINE, options), platform)
                                        .seconds()
                                <= Budgets.NIGHT_TUNED * budget);
        return plan.settings(usual, budget, options).with(jobs);
    }

    /**
     * Grows a plan while it stays affordable. The first job shape is taken whatever it costs. The plan gets no more
     * rank counts than a run without {@code --jobs} has.
     */
    private static JobPlan of(JobMix jobs, Layouts usual, Predicate<JobPlan> affordable) {
        Allocation allocation = usual.allocation();
        // A job that is too large for these hosts counts as the nearest job that fits.
        Map<Shape, Double> work = new LinkedHashMap<>();
        for (JobMix.Use use : jobs.uses()) {
            int perHost = Math.min(use.ppn(), allocation.perHost());
            int hosts = Math.min(Math.min(use.hosts(), allocation.hosts()), Shape.MAX_RANKS / perHost);
            // Ranks on a single host are the same in every layout, so they need no layout but that of whole nodes.
            Shape job = new Shape(Math.max(2, hosts * perHost), hosts == 1 ? allocation.perHost() : perHost);
            work.merge(job, use.coreHours(), Double::sum);
        }
        int most = usual.defaultRanks().size();
        JobPlan plan = new JobPlan(new TreeSet<>(), new TreeSet<>());
        Set<Shape> open = new LinkedHashSet<>(work.keySet());
        for (int tries = 2 * most; tries > 0 && !open.isEmpty(); tries--) {
            Shape best = plan.mostUseful(open, work);
            JobPlan wider = plan.with(best);
            open.remove(best);
            if (plan.ranks.isEmpty() || (wider.ranks.size() <= most && affordable.test(wider))) {
                plan = wider;
                open.removeIf(job -> wider.measures(job) || wider.with(job).ppn.size() > MOST_LAYOUTS);
            }
        }
        return plan;
    }

    /**
     * Returns the job shape that adds the most core-hours to the plan. A shape counts with its own core-hours, plus
     * those of all unserved jobs that the plan would then serve too.
     */
    private Shape mostUseful(Set<Shape> open, Map<Shape, Double> work) {
        List<Shape> unserved =
                work.keySet().stream().filter(job -> !serves(job)).toList();
        Map<Shape, Double> gains = new LinkedHashMap<>();
        for (Shape job : open) {
            JobPlan wider = with(job);
            gains.put(
                    job,
                    Stream.concat(Stream.of(job), unserved.stream().filter(wider::serves))
                            .distinct()
                            .mapToDouble(each -> work.getOrDefault(each, 0.0))
                            .sum());
        }
        return Collections.max(gains.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    private JobPlan with(Shape job) {
        JobPlan wider = new JobPlan(new TreeSet<>(ppn), new TreeSet<>(ranks));
        wider.ppn.add(job.ppn());
        wider.ranks.add(job.ranks());
        return wider;
    }

    private boolean measures(Shape job) {
        return ppn.contains(job.ppn()) && ranks.contains(job.ranks());
    }

    private boolean serves(Shape job) {
        return !ppn.isEmpty()
                && ppn.first() <= job.ppn()
                && job.ppn() <= ppn.last()
                && ranks.first() <= job.ranks()
                && job.ranks() <= ranks.last();
    }

    /**
     * Returns the settings for this plan. On a single host, or with a user's own mapping, the usual layouts stay and
     * only the rank counts come from the plan.
     */
    private Settings settings(Layouts usual, double budget, Options options) {
        Layouts layouts = usual.allocation().hosts() == 1 || usual.mapped()
                ? usual
                : new Layouts(usual.allocation(), List.copyOf(ppn), false, usual.oversubscribe());
        return options.of(layouts, List.copyOf(ranks), budget);
    }
}
