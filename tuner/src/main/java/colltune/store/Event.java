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
 * One entry of a site's history, such as the end of a night, a withdrawal or a rollback. Each is a file in history/,
 * and one night can add several. {@code colltune history}, the site's page and the gauges show the events. They are
 * also the site's memory: later nights decide from them what is due to be tuned, a rollback finds the release before,
 * and the last event says which candidate waits.
 *
 * <p>Only the event that ends a finished night has findings, such as {@code drift} and {@code tuned}.
 *
 * @param release the release that is current after the event
 * @param previous the release that was current before the event
 * @param run the name of the night's run folder; empty if the night tuned nothing
 * @param installation the facts of the Open MPI installation, such as its version, prefix and transport
 * @param speedup the speed-up over the default of the run's rules or, without a run, of the deployed rules; 0 unless
 *     the event ends a night that finished
 * @param drift in words, the series whose default times have changed from earlier nights
 * @param baseline the default's times that night, in microseconds, by series and size
 * @param settings a checksum of the options under which the baseline was timed
 * @param tuned the series that the night tuned to the end
 * @param unsettled the collectives whose new rules could be neither promoted nor dismissed. The next night tunes them
 *     again
 * @param slowHosts the hosts that were left out for their slow links
 * @param problems why users' jobs may not get the release
 * @param shortfall the work that the night had no time for
 * @param candidate the release that waits for approval after the event; empty if none does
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
    /** A stored event may lack {@code shortfall}, {@code candidate} and {@code untimed}, so they have defaults. */
    public Event {
        candidate = Objects.requireNonNullElse(candidate, "");
        untimed = Objects.requireNonNullElse(untimed, List.of());
        shortfall = Objects.requireNonNullElse(shortfall, Shortfall.NONE);
    }

    /**
     * The work that a night had no time for.
     *
     * @param outOfTime whether series are unfinished, or some deployed rules were not timed
     * @param unfinished the series that are left for the next nights, in the order in which to tune them
     * @param secondsPerSeries the time that the next night should allow for each unfinished series; 0 if that is not
     *     known
     */
    public record Shortfall(boolean outOfTime, List<String> unfinished, double secondsPerSeries) {
        public static final Shortfall NONE = new Shortfall(false, List.of(), 0);
    }

    /**
     * A collective's deployed rules for jobs that a night was too small to time: jobs on more than {@code aboveHosts}
     * hosts, with up to {@code toRanks} ranks.
     *
     * @param since when the last night with such a job ended
     * @param changed how the default's time on the small night's hosts has changed since then; empty if it has not
     * @param lost a rule that has lost on the small night's hosts since then; empty if none has
     */
    public record Untimed(String collective, int aboveHosts, int toRanks, String since, String changed, String lost) {
        public boolean inDoubt() {
            return !(changed + lost).isEmpty();
        }

        /**
         * Says how old the rules are and whether they are doubtful. {@code now} is an ISO instant, like {@code since}.
         */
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
        /** A night made new rules current, or an administrator approved the candidate. */
        PROMOTED,
        /** A night left new rules for an administrator to promote or reject. */
        CANDIDATE,
        REJECTED,
        /** A night finished and promoted nothing. */
        KEPT,
        /** Rules were taken out of the current release or the candidate, or a night dropped the candidate. */
        WITHDRAWN,
        /** The same rules were published in new files or for more jobs, or a lost {@code current} link was restored. */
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

    /** Whether this event is the end of a night that finished. Only such an event has a speed-up. */
    public boolean endsANight() {
        return speedup > 0;
    }
}
