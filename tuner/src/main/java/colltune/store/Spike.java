package colltune.store;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What an investigation found: investigation.json. Times are in microseconds, by size in bytes.
 *
 * @param complete whether it ran to its end, and was not stopped by a budget or a signal
 * @param reproduced whether there is a spike: in our launches, or in the files
 * @param confidence that there is one, or that there is none
 * @param edges the jumps
 * @param scan the user's own times around the size
 * @param fixes the setting that helps, if one does
 * @param next the live investigation that would settle one of files; empty after a live one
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

    /** An algorithm or a setting, on both sides of the jump. */
    public record Alternative(String name, Map<Long, Double> usec, boolean commutativeOnly) {}

    /**
     * A command line, and how much faster it made a call of this size in fresh launches, with the 90% interval.
     *
     * @param otherCommand the same for the other one of mpirun and srun, if the fix is a set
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
