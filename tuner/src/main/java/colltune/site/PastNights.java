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
 * What a site's history tells a night.
 *
 * @param all the finished nights on tonight's installation, oldest first
 * @param alike those whose tuning still counts: they had tonight's settings, and the site has not started afresh since
 * @param settings a checksum of all that changes what a series' times and rules would be
 * @param lostWithACandidate the numbers of the nights that made or kept a candidate which was then dropped with no decision on it
 */
record PastNights(List<Event> all, List<Event> alike, String settings, Set<Integer> lostWithACandidate) {
    /** The settings that only say which series a night measures, and where. */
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

    /** The number of the last event with which a night dropped a release that it could not use. */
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

    /** The series that any night has times for. One that promoted nothing may still have added a layout. */
    Set<Series> measured() {
        return all.stream()
                .flatMap(night -> night.baseline().keySet().stream())
                .map(Series::parse)
                .collect(toSet());
    }

    /** What the time of the last night like this one did not reach. */
    Event.Shortfall shortfall() {
        return alike.isEmpty() ? Event.Shortfall.NONE : alike.getLast().shortfall();
    }

    /** The collectives whose new rules that night could neither promote nor dismiss. */
    List<String> unsettled() {
        return alike.isEmpty() ? List.of() : alike.getLast().unsettled();
    }
}
