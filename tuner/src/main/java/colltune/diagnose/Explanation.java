package colltune.diagnose;

import java.util.List;

/**
 * Which algorithm a call runs, and why.
 *
 * @param algorithm {@code default} where the decision is in a table that colltune does not hold
 * @param effectiveAlgorithm after fallbacks
 * @param switches the nearest sizes below and above at which the choice changes
 * @param live what a real launch showed; empty if there was none
 * @param confirmed whether that agrees
 */
public record Explanation(
        String openMpi,
        String component,
        String algorithm,
        int algorithmId,
        String effectiveAlgorithm,
        String parameters,
        String source,
        List<String> fallbacks,
        List<Switch> switches,
        List<String> notes,
        String live,
        boolean confirmed) {

    /** From this size on, another algorithm is chosen. */
    public record Switch(long bytes, String below, String above) {}

    Explanation withLive(String observed, boolean agrees) {
        return new Explanation(
                openMpi,
                component,
                algorithm,
                algorithmId,
                effectiveAlgorithm,
                parameters,
                source,
                fallbacks,
                switches,
                notes,
                observed,
                agrees);
    }
}
