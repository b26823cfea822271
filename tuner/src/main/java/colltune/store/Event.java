package colltune.store;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * One entry of a site's history.
 *
 * @param release the one that is current after it
 * @param run the night's run folder, by name; empty if there was none
 * @param speedup of that run's rules over the default; 0 if there was none
 * @param baseline the default's times that night, in microseconds, by series and size
 */
public record Event(
        int format,
        int number,
        String time,
        Kind kind,
        String reason,
        String release,
        String previous,
        String run,
        Map<String, String> installation,
        double speedup,
        List<String> drift,
        Map<String, Map<Long, Double>> baseline) {

    /** What happened. */
    public enum Kind {
        PROMOTED,
        KEPT,
        WITHDRAWN,
        ROLLED_BACK,
        FAILED;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public boolean changedRelease() {
        return !release.equals(previous);
    }
}
