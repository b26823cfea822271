package colltune.site;

import colltune.algorithms.Collective;
import colltune.execute.Testbed;
import colltune.model.Failure;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.stats.Budgets;
import colltune.store.Event;
import colltune.tune.Schedule;
import colltune.tune.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The series that one night tunes, out of those that are due. Normally it tunes all of them. If the night before ran
 * out of time, trying them all again would end the same way, so the night takes only as many as it can expect to
 * finish. The batch is chosen after the check of the deployed rules. It gives the settings of the night's run, and
 * afterwards says which series are left for the next nights.
 *
 * @param queue all series that are due, those that have waited longest first
 * @param taken the series that tonight tunes
 * @param night the settings of the whole night
 * @param begun when tuning begins, in seconds from the start of the night
 */
record TuningBatch(List<Series> queue, List<Series> taken, Settings night, double begun) {

    /**
     * Chooses tonight's series, and tells {@code progress} why each collective is tuned. It takes no series if checking
     * the deployed rules has left too little of the budget.
     */
    static TuningBatch of(
            TuningQueue queue, DeployedRuleCheck check, Testbed testbed, Settings night, Progress progress) {
        SequencedMap<Series, String> reasons = queue.due(check.baseline(), check.losing());
        List<Series> due = List.copyOf(reasons.keySet());
        double now = testbed.executor().now();
        TuningBatch nothing = new TuningBatch(due, List.of(), night, now);
        if (due.isEmpty()) {
            return nothing;
        }
        double secondsPerSeries = queue.past().shortfall().secondsPerSeries();
        long most = secondsPerSeries > 0 ? Math.round((night.budget() - now) / secondsPerSeries) : due.size();
        // Whole collectives are best, since rules are predicted only between rank counts that are tuned together.
        List<Series> taken = firstGroups(
                firstGroups(due, Series::collective, most),
                series -> series.shape().ranks(),
                most);
        // Another transport would replace the rules of every collective, so exploring tunes them all.
        TuningBatch batch = night.explore()
                ? new TuningBatch(queue.wanted(), queue.wanted(), night, now)
                : new TuningBatch(due, taken, night, now);
        try {
            var _ = new Schedule(testbed, batch.settings());
        } catch (Failure _) {
            return nothing;
        }
        for (Collective collective : batch.settings().collectives()) {
            progress.note("tuning " + collective + ", because "
                    + due.stream()
                            .filter(series -> series.collective() == collective)
                            .findFirst()
                            .map(reasons::get)
                            .orElse("--explore tunes every collective"));
        }
        return batch;
    }

    /**
     * Groups the series by a key, and returns as many whole groups from the front as hold at most {@code most} series.
     * The first group is always taken, whatever its length.
     */
    private static List<Series> firstGroups(List<Series> all, Function<Series, Object> group, long most) {
        List<Series> taken = new ArrayList<>();
        for (Object key : all.stream().map(group).distinct().toList()) {
            List<Series> members =
                    all.stream().filter(each -> group.apply(each).equals(key)).toList();
            if (!taken.isEmpty() && taken.size() + members.size() > most) {
                break;
            }
            taken.addAll(members);
        }
        return taken;
    }

    /**
     * Returns the settings for the run that tunes this batch. The run's budget leaves time for publishing and proving
     * the release and, with {@code --explore}, for comparing a new transport with the deployed one.
     */
    Settings settings() {
        return night.only(
                        taken.stream()
                                .map(Series::collective)
                                .distinct()
                                .sorted()
                                .toList(),
                        night.shapes().stream()
                                .filter(shape -> taken.stream()
                                        .anyMatch(series -> series.shape().ranks() == shape.ranks()))
                                .toList())
                .withBudget(begun
                        + (night.explore() ? Budgets.NIGHT_TUNED : Budgets.NIGHT_JUDGED) * (night.budget() - begun));
    }

    /**
     * Returns the work that is left for the next nights. A series that was cut short goes to the end of the queue, so a
     * series that no night can finish holds up no other.
     *
     * @param cutShort the rank counts that the time was too short for
     * @param ended when tuning and judging ended, in seconds from the start of the night
     * @param allTimed whether the night timed all deployed rules
     */
    Event.Shortfall shortfall(Set<Integer> cutShort, double ended, boolean allTimed) {
        List<String> unfinished = Stream.concat(
                        queue.stream().filter(series -> !taken.contains(series)),
                        taken.stream()
                                .filter(series ->
                                        cutShort.contains(series.shape().ranks())))
                .map(String::valueOf)
                .toList();
        double seconds = night.budget() - begun;
        // The time that the next night should allow for as many series as tonight took: a little more than tonight used
        // or, if tonight was cut short, a multiple of all that it had.
        double needed = cutShort.isEmpty()
                ? Math.min(seconds, Budgets.HEADROOM * (ended - begun))
                : Budgets.AFTER_A_CUT * seconds;
        return new Event.Shortfall(
                !unfinished.isEmpty() || !allTimed,
                unfinished,
                unfinished.isEmpty() || taken.isEmpty() ? 0 : needed / taken.size());
    }
}
