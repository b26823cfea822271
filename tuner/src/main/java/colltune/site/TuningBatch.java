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
 * The part of the due series that one night takes on. It is all of them, unless the night before ran out of time. To try
 * the same again would end the same way, so the night takes as many as it can expect to finish.
 *
 * @param queue all series that are due, those that have waited longest first
 * @param night the settings of the whole night
 * @param begun the second of the night at which tuning begins
 */
record TuningBatch(List<Series> queue, List<Series> taken, Settings night, double begun) {

    /** Takes nothing if timing the deployed rules has left too little of the night. It tells {@code progress} why it takes a collective. */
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

    /** The first group, and as many further ones as keep the number of series within the limit. */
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

    /** Those of the run that tunes it. */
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
     * What is left after the night. What was cut short goes last, so a series that no night can finish holds up no other.
     *
     * @param cutShort the rank counts that the time was too short for
     * @param ended the second of the night at which tuning and judging were over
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
        double needed = cutShort.isEmpty()
                ? Math.min(seconds, Budgets.HEADROOM * (ended - begun))
                : Budgets.AFTER_A_CUT * seconds;
        return new Event.Shortfall(
                !unfinished.isEmpty() || !allTimed,
                unfinished,
                unfinished.isEmpty() || taken.isEmpty() ? 0 : needed / taken.size());
    }
}
