package colltune.site;

import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Collective;
import colltune.decide.Audit;
import colltune.model.Series;
import colltune.store.Event;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Decides which series a night should tune, and why. A series is one collective at one rank count and layout, such as
 * Allreduce on 16 ranks with 4 per host. It is due if it was not tuned with tonight's settings in the last
 * {@code retuneAfter} nights, if the default has drifted, if a deployed rule has lost, or if an earlier night's work on
 * it was left open. {@link TuningBatch} then decides how many series fit into the night. If none is due, the night
 * makes no run.
 *
 * @param wanted the series that the night's options ask for, less those that tonight's hosts cannot or must not tune
 * @param retuneAfter after how many nights a series is tuned again although nothing has changed
 */
record TuningQueue(List<Series> wanted, PastNights past, int retuneAfter) {
    /**
     * Returns each series that is due with the reason. The series that the last night left unfinished come first. If
     * one series of a collective is due, all its series are. The exception is a collective that the last night left
     * unfinished: each of its finished series is due only if there is a reason to tune that very series.
     *
     * @param baseline the default's times tonight
     * @param losing the deployed rules that lost tonight
     */
    SequencedMap<Series, String> due(Map<String, Map<Long, Double>> baseline, List<Audit.Finding> losing) {
        SequencedMap<Series, String> due = new LinkedHashMap<>();
        past.shortfall().unfinished().stream()
                .map(Series::parse)
                .filter(wanted::contains)
                .forEach(series -> due.put(series, "the last night left it unfinished"));
        Set<Collective> begun = due.keySet().stream().map(Series::collective).collect(toSet());
        Map<Collective, String> whole = new HashMap<>();
        wanted.forEach(
                series -> reason(series, baseline).ifPresent(reason -> whole.putIfAbsent(series.collective(), reason)));
        losing.forEach(finding -> whole.putIfAbsent(finding.rule().collective(), "a deployed rule lost"));
        for (Series series : wanted) {
            (begun.contains(series.collective())
                            ? reason(series, baseline)
                            : Optional.ofNullable(whole.get(series.collective())))
                    .ifPresent(reason -> due.putIfAbsent(series, reason));
        }
        return due;
    }

    /**
     * Returns the series of the collectives that are not due before tonight has timed anything. The check of the
     * deployed rules times the default in these series. Only drift or a losing rule can then make them due.
     */
    List<Series> settled() {
        Set<Collective> due = due(Map.of(), List.of()).keySet().stream()
                .map(Series::collective)
                .collect(toSet());
        return wanted.stream()
                .filter(series -> !due.contains(series.collective()))
                .toList();
    }

    /** Returns why one series is due, apart from a losing rule; empty if it is not due. */
    private Optional<String> reason(Series series, Map<String, Map<Long, Double>> baseline) {
        String key = series.toString();
        List<Event> nights = past.alike();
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
        if (past.lostWithACandidate().contains(tuned.get().number())) {
            return Optional.of("the candidate that held its new rules was dropped");
        }
        if (past.unsettled().contains(series.collective().toString())) {
            return Optional.of("the last night left its new rules unsettled");
        }
        Map<Long, Double> tonight = baseline.getOrDefault(key, Map.of());
        return Drift.since(tuned.get(), key, baseline)
                .map(stretch -> "on " + series.shape() + ", " + stretch + " than when it was tuned")
                .or(() -> Drift.between(nights, Map.of(key, tonight)).stream().findFirst());
    }

    /**
     * Returns which of the collectives in doubt are tuned again next night, to settle their new rules. A collective
     * gets only one such extra night. A collective whose tuning is spread over several nights gets none.
     */
    List<String> toSettle(Set<Collective> inDoubt, Event.Shortfall tonight) {
        Set<Collective> slow = Stream.concat(past.shortfall().unfinished().stream(), tonight.unfinished().stream())
                .map(name -> Series.parse(name).collective())
                .collect(toSet());
        return inDoubt.stream()
                .filter(collective -> !slow.contains(collective))
                .map(String::valueOf)
                .filter(name -> !past.unsettled().contains(name))
                .toList();
    }
}
