package colltune.store;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What {@code investigate} found out about a spike, a size at which a call is much slower than at its neighbours:
 * investigation.json. Times are in microseconds, by size in bytes.
 *
 * @param complete whether the investigation ran to its end, and was not stopped by a budget or a signal
 * @param reproduced whether the spike shows in colltune's own launches or, for an investigation of files, in the files
 * @param confidence how sure it is that there is a spike, or that there is none
 * @param edges the jumps in time between neighbouring sizes
 * @param scan the user's own times around the size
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

    /** A jump between two neighbouring sizes, which a live investigation narrows to one element. */
    public record Edge(long below, long above, String slowSide, double factor) {
        public static Edge of(long below, long above, boolean rises, double factor) {
            return new Edge(below, above, rises ? "above" : "below", factor);
        }
    }

    public boolean fromFiles() {
        return !next.isEmpty();
    }

    /** An algorithm or a setting that was tried, with its times on both sides of the jump. */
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
