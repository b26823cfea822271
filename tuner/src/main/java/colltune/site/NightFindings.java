package colltune.site;

import colltune.store.Event;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a night adds to the {@link Event} that ends it. */
record NightFindings(
        String run,
        double speedup,
        List<String> drift,
        Map<String, Map<Long, Double>> baseline,
        String settings,
        List<String> tuned,
        List<String> unsettled,
        List<String> slowHosts,
        List<String> problems,
        Event.Shortfall shortfall,
        List<Event.Untimed> untimed) {
    /** For any other event. */
    static final NightFindings NONE = new NightFindings(
            "",
            0,
            List.of(),
            Map.of(),
            "",
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            Event.Shortfall.NONE,
            List.of());

    /** With the series that it tuned left for the next night. */
    NightFindings toTuneAgain() {
        Event.Shortfall more = new Event.Shortfall(
                shortfall.outOfTime(),
                Stream.concat(shortfall.unfinished().stream(), tuned.stream()).toList(),
                shortfall.secondsPerSeries());
        return new NightFindings(
                run, speedup, drift, baseline, settings, List.of(), unsettled, slowHosts, problems, more, untimed);
    }
}
