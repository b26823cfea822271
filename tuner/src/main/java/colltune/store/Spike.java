package colltune.store;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What {@code investigate} found out about a spike, a message size at which a call is much slower than at its
 * neighbours: investigation.json. The terminal text, the page and ticket.txt are made from this record, and
 * {@code colltune report} can make the page again from the file. A live investigation stores what it knows as it goes,
 * so a stopped one still leaves a result. Times are in microseconds, by message size in bytes.
 *
 * @param question the call that was investigated, in words
 * @param complete whether the investigation ran to its end, and was not stopped by a budget or a signal
 * @param reproduced whether the spike shows in colltune's own launches or, for an investigation of files, in the files
 * @param confidence how sure it is that there is a spike, or that there is none
 * @param edges the jumps in time between neighbouring sizes
 * @param scan the times around the message size with the user's setup unchanged
 * @param fixes the setting that helps, if one does
 * @param next after an investigation of files, the live command that would settle the question; empty after a live one
 */
public record Spike(
        int format,
        String question,
        long bytes,
        boolean complete,
        boolean reproduced,
        Cause cause,
        Confidence confidence,
        String headline,
        String environment,
        List<Edge> edges,
        List<String> evidence,
        NavigableMap<Long, Double> scan,
        List<Alternative> alternatives,
        List<Fix> fixes,
        String next) {
    public static final String FILE = "investigation.json";

    /** What is behind a spike. */
    public enum Cause {
        ALGORITHM,
        TRANSPORT,
        PLACEMENT,
        NOISE,
        UNKNOWN;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** How sure a finding is. */
    public enum Confidence {
        HIGH,
        MEDIUM,
        LOW;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * A jump in time between two neighbouring message sizes, which a live investigation narrows to one element.
     *
     * @param below the bytes just before the jump, and {@code above} the bytes just after it
     * @param slowSide "above" or "below"
     * @param factor the slow side's time over the fast side's
     */
    public record Edge(long below, long above, String slowSide, double factor) {
        public static Edge of(long below, long above, boolean rises, double factor) {
            return new Edge(below, above, rises ? "above" : "below", factor);
        }
    }

    public boolean fromFiles() {
        return !next.isEmpty();
    }

    /**
     * The user's setup, or an algorithm or a setting that was tried, with its times on both sides of the jump.
     * {@code commutativeOnly} marks an algorithm that is right only for operations that commute.
     */
    public record Alternative(String name, Map<Long, Double> usec, boolean commutativeOnly) {}

    /**
     * A command line that mends the spike. {@code gain} is its speed-up for a call of {@code bytes} in fresh launches,
     * and {@code gainLow} and {@code gainHigh} are the 90% interval.
     *
     * @param otherCommand the line for srun if {@code command} uses mpirun, and the other way round. Only a fix that is
     *     a set has one
     */
    public record Fix(
            String name,
            String command,
            @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<String> otherCommand,
            long bytes,
            double gain,
            double gainLow,
            double gainHigh,
            boolean commutativeOnly,
            String caveat) {
        public List<String> commands() {
            return Stream.concat(Stream.of(command), otherCommand.stream()).toList();
        }
    }
}
