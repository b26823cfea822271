package colltune.site;

import static java.util.stream.Collectors.toSet;

import colltune.model.Series;
import colltune.store.Event;
import colltune.store.RunInfo;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The earlier nights of a site, read from its history at the start of a night. {@link TuningQueue} decides from them
 * what is due to be tuned. They also give the times that show drift, and the layouts and rank counts that the deployed
 * rules were measured in.
 *
 * @param all the finished nights on tonight's installation, oldest first
 * @param alike the nights whose tuning still counts: they had tonight's settings, and the site has not started afresh
 *     since. A site starts afresh, with no rules, when its release is damaged or is for another installation
 * @param settings a checksum of tonight's settings that affect a series' times and rules
 * @param lostWithACandidate the event numbers of the nights that made or kept a candidate which was then dropped
 *     without being approved or rejected. The series that these nights tuned are due again
 */
record PastNights(List<Event> all, List<Event> alike, String settings, Set<Integer> lostWithACandidate) {
    /** The settings that only choose which series a night measures, and where. The checksum leaves them out. */
    private static final Set<String> SCOPE =
            Set.of("collectives", "ranks", "ppn", RunInfo.LARGER_SIZES, "hosts", "launcher-args");

    static PastNights of(Site site, Map<String, String> installation, Map<String, String> settings) throws IOException {
        Map<String, String> decisive = new TreeMap<>(settings);
        decisive.keySet().removeAll(SCOPE);
        String checksum = Integer.toHexString(decisive.toString().hashCode());
        List<Event> all = site.history().stream()
                .filter(event -> event.endsANight()
                        && installation
                                .entrySet()
                                .containsAll(event.installation().entrySet()))
                .toList();
        int freshStart = lastFreshStart(site);
        return new PastNights(
                all,
                all.stream()
                        .filter(night ->
                                night.number() > freshStart && night.settings().equals(checksum))
                        .toList(),
                checksum,
                lostWithACandidate(site.history()));
    }

    private static Set<Integer> lostWithACandidate(List<Event> history) {
        Set<Integer> lost = new HashSet<>();
        List<Integer> waiting = new ArrayList<>();
        for (Event event : history) {
            if (!event.candidate().isEmpty()) {
                waiting.add(event.number());
                continue;
            }
            if (event.kind() != Event.Kind.PROMOTED && event.kind() != Event.Kind.REJECTED) {
                lost.addAll(waiting);
            }
            waiting.clear();
        }
        return lost;
    }

    /**
     * Returns the number of the last event in which the site started afresh, because its release was damaged or was for
     * another installation. Returns 0 if that never happened.
     */
    private static int lastFreshStart(Site site) throws IOException {
        for (Event event : site.history().reversed()) {
            if ((event.kind() == Event.Kind.WITHDRAWN || event.kind() == Event.Kind.REPUBLISHED)
                    && StoredRelease.usableOn(event.installation(), site, event.previous())
                            .isEmpty()) {
                return event.number();
            }
        }
        return 0;
    }

    /**
     * Returns the series that any night has timed. A night that promoted nothing counts too, because it may have
     * extended the release to a further layout.
     */
    Set<Series> measured() {
        return all.stream()
                .flatMap(night -> night.baseline().keySet().stream())
                .map(Series::parse)
                .collect(toSet());
    }

    /** Returns the work that the last of the {@code alike} nights had no time for. */
    Event.Shortfall shortfall() {
        return alike.isEmpty() ? Event.Shortfall.NONE : alike.getLast().shortfall();
    }

    /**
     * Returns the collectives whose new rules the last of the {@code alike} nights could neither promote nor dismiss.
     */
    List<String> unsettled() {
        return alike.isEmpty() ? List.of() : alike.getLast().unsettled();
    }
}
