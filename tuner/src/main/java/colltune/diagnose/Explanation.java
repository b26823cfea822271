package colltune.diagnose;

import java.util.List;
import java.util.stream.Stream;

/**
 * Which algorithm a call runs, and why.
 *
 * @param route why that component has the call; empty if tuned simply does
 * @param algorithm the component's name where its algorithms are not known
 * @param algorithmId tuned's number for it, or 0
 * @param effectiveAlgorithm after fallbacks
 * @param ruleSize the number that tuned compares with the sizes in a rules file, and how it comes about
 * @param switches the nearest sizes below and above at which the choice changes
 * @param steps the calls that han makes, in the order of their start
 * @param live what a real launch showed; empty if there was none
 * @param confirmed whether that agrees
 */
public record Explanation(
        String openMpi,
        String component,
        String route,
        String algorithm,
        int algorithmId,
        String effectiveAlgorithm,
        String parameters,
        String source,
        String ruleSize,
        List<String> fallbacks,
        List<Switch> switches,
        List<Step> steps,
        List<String> notes,
        String live,
        boolean confirmed) {

    /** From this size on, another algorithm is chosen. {@code reason} is set where a rules file names another size. */
    public record Switch(long bytes, String below, String above, String reason) {}

    /** What runs from a size on, up to the next range. */
    public record Range(long from, String component, String algorithm, String effectiveAlgorithm, String source) {}

    /**
     * A call that han makes {@code times} in a row.
     *
     * @param level {@code intra_node} within a host, {@code inter_node} among the hosts' leaders
     * @param bytes one rank's block
     * @param algorithm tuned's choice with its parameters; empty for another component
     * @param fallback the algorithm that really runs, if that is another
     * @param source what picked the component and the algorithm; empty if nothing had a choice
     */
    public record Step(
            String collective,
            String level,
            int ranks,
            long bytes,
            long times,
            String component,
            String algorithm,
            String fallback,
            String source) {}

    Explanation withLive(String observed, boolean agrees) {
        return with(notes, observed, agrees);
    }

    /** With these notes before its own. */
    public Explanation noting(List<String> first) {
        return with(Stream.concat(first.stream(), notes.stream()).toList(), live, confirmed);
    }

    private Explanation with(List<String> allNotes, String observed, boolean agrees) {
        return new Explanation(
                openMpi,
                component,
                route,
                algorithm,
                algorithmId,
                effectiveAlgorithm,
                parameters,
                source,
                ruleSize,
                fallbacks,
                switches,
                steps,
                allNotes,
                observed,
                agrees);
    }
}
