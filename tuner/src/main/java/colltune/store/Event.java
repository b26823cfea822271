package colltune.store;

import colltune.model.Texts;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * One entry of a site's history.
 *
 * @param release the one that is current after it
 * @param run the night's run folder, by name; empty if it tuned nothing
 * @param speedup of that run's rules over the default, or else of the deployed ones; 0 if it was no night
 * @param baseline the default's times that night, in microseconds, by series and size
 * @param settings a checksum of the options under which those were taken
 * @param tuned the series that the night tuned to the end
 * @param unsettled the collectives whose new rules could be neither promoted nor dismissed
 * @param slowHosts those that were left out
 * @param problems why users' jobs may not get the release
 * @param shortfall what the night's time did not reach
 * @param candidate the release that waits for approval after it; empty if none does
 * @param untimed the deployed rules for jobs that the night's hosts could not hold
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
        Map<String, Map<Long, Double>> baseline,
        String settings,
        List<String> tuned,
        List<String> unsettled,
        List<String> slowHosts,
        List<String> problems,
        @JsonSetter(nulls = Nulls.SET) Shortfall shortfall,
        @JsonSetter(nulls = Nulls.SET) String candidate,
        @JsonSetter(nulls = Nulls.SET) List<Untimed> untimed) {
    /** A stored event may lack the last three. */
    public Event {
        candidate = Objects.requireNonNullElse(candidate, "");
        untimed = Objects.requireNonNullElse(untimed, List.of());
        shortfall = Objects.requireNonNullElse(shortfall, Shortfall.NONE);
    }

    /**
     * What a night's time did not reach.
     *
     * @param outOfTime whether series are unfinished, or some deployed rules were not timed
     * @param unfinished the series that are left for the next nights, in the order in which those take them
     * @param secondsPerSeries what the next night should allow for each of them; 0 if that is not known
     */
    public record Shortfall(boolean outOfTime, List<String> unfinished, double secondsPerSeries) {
        public static final Shortfall NONE = new Shortfall(false, List.of(), 0);
    }

    /**
     * A collective's rules for jobs on more than so many hosts, up to so many ranks.
     *
     * @param since the time of the last night that had such a job
     * @param changed how the default's time on the night's own hosts differs from then; empty if it does not
     * @param lost a rule that has lost on those hosts since; empty if none has
     */
    public record Untimed(String collective, int aboveHosts, int toRanks, String since, String changed, String lost) {
        public boolean inDoubt() {
            return !(changed + lost).isEmpty();
        }

        /** {@code now} is a time like {@code since}. */
        public String describe(String now) {
            long days =
                    Duration.between(Instant.parse(since), Instant.parse(now)).toDays();
            return "The " + collective + " rules for jobs on more than " + Texts.count(aboveHosts, "host") + ", up to "
                    + toRanks + " ranks, " + (inDoubt() ? "are doubtful. They " : "") + "were last timed on "
                    + since.substring(0, "yyyy-mm-dd".length()) + ", " + Texts.count(days, "day") + " ago."
                    + (inDoubt()
                            ? " The smaller nights have seen a change since: " + (changed.isEmpty() ? lost : changed)
                                    + ". Run a night on that many hosts again."
                            : "");
        }
    }

    /** What happened. */
    public enum Kind {
        PROMOTED,
        /** A night left new rules for an administrator to promote or reject. */
        CANDIDATE,
        REJECTED,
        KEPT,
        WITHDRAWN,
        /** The same rules, in files that were written anew. */
        REPUBLISHED,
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

    /** Whether it is the end of a night that finished. */
    public boolean endsANight() {
        return speedup > 0;
    }
}
