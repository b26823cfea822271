package colltune.site;

import colltune.algorithms.Collective;
import colltune.model.Series;
import colltune.store.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The part of the due series that one night takes on. It is all of them, unless the night before ran out of time. To try
 * the same again would end the same way, so the night takes as many as it can expect to finish.
 *
 * @param queue all series that are due, those that have waited longest first
 * @param seconds the time that the night has for tuning and judging
 */
record Portion(List<Series> queue, List<Series> taken, double seconds) {
    /** After a portion that was cut short, each series gets this many times as long. */
    private static final double AFTER_A_CUT = 2;

    /** A run keeps time back for its later steps, so it finishes only if it is given more than it will use. */
    private static final double HEADROOM = 1.5;

    /** Takes whole collectives if it can, since rules for the rank counts in between come only from counts that are tuned together. */
    static Portion of(List<Series> queue, double seconds, double secondsPerSeries) {
        long most = secondsPerSeries > 0 ? Math.round(seconds / secondsPerSeries) : queue.size();
        List<Series> collectives = firstGroups(queue, Series::collective, most);
        return new Portion(
                queue, firstGroups(collectives, series -> series.shape().ranks(), most), seconds);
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

    List<Collective> collectives() {
        return taken.stream().map(Series::collective).distinct().sorted().toList();
    }

    boolean hasRankCount(int ranks) {
        return taken.stream().anyMatch(series -> series.shape().ranks() == ranks);
    }

    /**
     * What is left after the night. What was cut short goes last, so a series that no night can finish holds up no other.
     *
     * @param cutShort the rank counts that the time was too short for
     * @param used the seconds that tuning and judging took
     * @param allTimed whether the night timed all deployed rules
     */
    Event.Shortfall shortfall(Set<Integer> cutShort, double used, boolean allTimed) {
        List<String> unfinished = Stream.concat(
                        queue.stream().filter(series -> !taken.contains(series)),
                        taken.stream()
                                .filter(series ->
                                        cutShort.contains(series.shape().ranks())))
                .map(String::valueOf)
                .toList();
        double needed = cutShort.isEmpty() ? Math.min(seconds, HEADROOM * used) : AFTER_A_CUT * seconds;
        return new Event.Shortfall(
                !unfinished.isEmpty() || !allTimed,
                unfinished,
                unfinished.isEmpty() || taken.isEmpty() ? 0 : needed / taken.size());
    }
}
