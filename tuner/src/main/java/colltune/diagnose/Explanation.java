package colltune.diagnose;

import java.util.List;
import java.util.stream.Stream;

/**
 * Which algorithm a call runs, and why. {@code colltune explain} prints it, and with {@code --json} these fields are
 * its output. {@code investigate} and {@code compare} use explanations to name what ran on each side of a jump or a
 * difference. It is worked out from settings and files; only {@code live} and {@code confirmed} come from a launch.
 *
 * @param route why the component gets the call; empty if tuned gets it in the usual way
 * @param algorithm the chosen algorithm, or the component's name where its algorithms are not known
 * @param algorithmId the algorithm's number in tuned or libnbc, or 0
 * @param effectiveAlgorithm the algorithm that runs after all fallbacks
 * @param source what made the choice, such as a line of a rules file or the built-in table
 * @param ruleSize the number that tuned compares with the sizes in a rules file, and how it comes about
 * @param switches the nearest sizes below and above at which the choice changes
 * @param steps the calls that han makes, in the order of their start
 * @param live what a real launch showed; empty if there was no launch
 * @param confirmed whether the real launch agrees with this explanation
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

    /**
     * A size from which on another algorithm is chosen. If the rules file gives this point as another number, such as
     * the bytes of all ranks together, {@code reason} says how the two numbers relate.
     */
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

    /** Returns a copy with the given notes in front of the existing notes. */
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
