package colltune.store;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;

/**
 * What an investigation found: investigation.json. Times are in microseconds, by size in bytes.
 *
 * @param complete whether it ran to its end, and was not stopped by a budget or a signal
 * @param edges the jump, if there is one
 * @param scan the user's own times around the size
 * @param fixes the setting that helps, if one does
 */
public record Spike(
        int format,
        String question,
        long bytes,
        boolean complete,
        boolean reproduced,
        Cause cause,
        String headline,
        String environment,
        List<Edge> edges,
        List<String> evidence,
        NavigableMap<Long, Double> scan,
        List<Alternative> alternatives,
        List<Fix> fixes) {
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

    /** A jump between two sizes that are one element apart. */
    public record Edge(long below, long above, String slowSide, double factor) {}

    /** An algorithm or a setting, on both sides of the jump. */
    public record Alternative(String name, Map<Long, Double> usec, boolean commutativeOnly) {}

    /** A command line, and how much faster it made a call of this size in fresh launches, with the 90% interval. */
    public record Fix(
            String name,
            String command,
            long bytes,
            double gain,
            double gainLow,
            double gainHigh,
            boolean commutativeOnly,
            String caveat) {}
}
