package colltune.site;

import colltune.algorithms.Collective;
import colltune.decide.Audit;
import colltune.model.Series;
import colltune.store.Event;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Decides which collectives a night must tune again. */
final class Agenda {
    private Agenda() {}

    /**
     * Each such collective, with the reason.
     *
     * @param nights the finished ones on this installation and with tonight's settings, oldest first
     * @param baseline the default's times tonight
     * @param suspects the deployed rules that lost tonight
     */
    static SortedMap<Collective, String> of(
            List<Series> wanted,
            List<Event> nights,
            Map<String, Map<Long, Double>> baseline,
            List<Audit.Finding> suspects,
            int retuneAfter) {
        SortedMap<Collective, String> agenda = new TreeMap<>();
        for (Series series : wanted) {
            reason(series, nights, baseline, retuneAfter)
                    .ifPresent(reason -> agenda.putIfAbsent(series.collective(), reason));
            if (suspects.stream().anyMatch(finding -> finding.rule().collective() == series.collective())) {
                agenda.putIfAbsent(series.collective(), "a deployed rule lost");
            }
        }
        return agenda;
    }

    /**
     * The series to tune for these collectives, those that have waited longest first. A collective is tuned whole, unless
     * the last night got through a part of it.
     */
    static List<Series> queue(
            Set<Collective> collectives,
            List<Series> wanted,
            List<Event> nights,
            Map<String, Map<Long, Double>> baseline,
            int retuneAfter) {
        List<Series> waiting = waiting(nights).stream().filter(wanted::contains).toList();
        return Stream.concat(
                        waiting.stream(),
                        wanted.stream()
                                .filter(series -> collectives.contains(series.collective()))
                                .filter(series ->
                                        waiting.stream().noneMatch(other -> other.collective() == series.collective())
                                                || reason(series, nights, baseline, retuneAfter)
                                                        .isPresent()))
                .distinct()
                .toList();
    }

    /** The series that the last night left unfinished. */
    static List<Series> waiting(List<Event> nights) {
        return nights.isEmpty()
                ? List.of()
                : nights.getLast().shortfall().unfinished().stream()
                        .map(Series::parse)
                        .toList();
    }

    private static Optional<String> reason(
            Series series, List<Event> nights, Map<String, Map<Long, Double>> baseline, int retuneAfter) {
        if (waiting(nights).contains(series)) {
            return Optional.of("the last night left it unfinished");
        }
        String key = series.toString();
        Optional<Event> tuned = nights.reversed().stream()
                .limit(retuneAfter - 1L)
                .filter(night -> night.tuned().contains(key))
                .findFirst();
        if (tuned.isEmpty()) {
            return Optional.of(
                    nights.stream().anyMatch(night -> night.tuned().contains(key))
                            ? "its rules are stale"
                            : series.shape() + " has not been tuned like this");
        }
        if (nights.getLast().unsettled().contains(series.collective().toString())) {
            return Optional.of("the last night left its new rules unsettled");
        }
        Map<Long, Double> tonight = baseline.getOrDefault(key, Map.of());
        // Another latency or bandwidth shows up to an end of the sizes. A difference between them may be one night's
        // luck.
        return Drift.difference(List.of(tuned.get().baseline().getOrDefault(key, Map.of())), tonight)
                .filter(stretch -> stretch.from() == Collections.min(tonight.keySet())
                        || stretch.to() == Collections.max(tonight.keySet()))
                .map(stretch -> "on " + series.shape() + ", " + stretch + " than when it was tuned")
                .or(() -> Drift.between(nights, Map.of(key, tonight)).stream().findFirst());
    }
}
