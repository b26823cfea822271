package colltune.site;

import colltune.store.Event;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What a night has measured and found, for the {@link Event} that ends the night. The findings are copied into the
 * event when the night publishes its decision, and later nights decide from them what is due to be tuned. {@link Event}
 * explains the fields.
 */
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
    /** The findings of an event that is not the end of a finished night, such as a rollback or a withdrawal. */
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

    /**
     * Returns these findings with the tuned series marked as unfinished, so that the next night tunes them again. That
     * is needed when a rollback or a rejection during the night has kept the night from publishing.
     */
    NightFindings toTuneAgain() {
        Event.Shortfall more = new Event.Shortfall(
                shortfall.outOfTime(),
                Stream.concat(shortfall.unfinished().stream(), tuned.stream()).toList(),
                shortfall.secondsPerSeries());
        return new NightFindings(
                run, speedup, drift, baseline, settings, List.of(), unsettled, slowHosts, problems, more, untimed);
    }
}
