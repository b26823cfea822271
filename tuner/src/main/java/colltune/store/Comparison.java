package colltune.store;

import colltune.model.Shape;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What {@code compare} found: comparison.json. A speed-up is A's time over B's, with the ends of its 90% interval.
 *
 * @param verdict for B: {@code faster}, {@code slower}, {@code mixed} or {@code same}
 * @param complete whether no budget cut it short
 * @param command the launcher and its known options from the user's command; empty if collectives were timed
 * @param ranges the sizes at which the two differ
 * @param failures where a side hung, crashed or gave a wrong result
 * @param causes for two files: what may lie behind the differences, and what the files cannot show
 * @param next for two files: the live command that would settle it
 */
public record Comparison(
        int format,
        String verdict,
        double speedup,
        double speedupLow,
        double speedupHigh,
        boolean complete,
        Side a,
        Side b,
        String command,
        List<Range> ranges,
        List<Curve> curves,
        List<Pair> pairs,
        List<String> failures,
        @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<List<String>> causes,
        @JsonInclude(JsonInclude.Include.NON_ABSENT) Optional<String> next) {
    public static final String FILE = "comparison.json";

    /** For a live comparison. */
    public Comparison(
            int format,
            String verdict,
            double speedup,
            double speedupLow,
            double speedupHigh,
            boolean complete,
            Side a,
            Side b,
            String command,
            List<Range> ranges,
            List<Curve> curves,
            List<Pair> pairs,
            List<String> failures) {
        this(
                format,
                verdict,
                speedup,
                speedupLow,
                speedupHigh,
                complete,
                a,
                b,
                command,
                ranges,
                curves,
                pairs,
                failures,
                Optional.empty(),
                Optional.empty());
    }

    public Comparison ofFiles(List<String> likelyCauses, String liveCommand) {
        return new Comparison(
                format,
                verdict,
                speedup,
                speedupLow,
                speedupHigh,
                complete,
                a,
                b,
                command,
                ranges,
                curves,
                pairs,
                failures,
                Optional.of(likelyCauses),
                Optional.of(liveCommand));
    }

    /** Such as "allreduce, 8 ranks". A file may not say how many ranks ran, and they are then 0. */
    public static String call(String collective, int ranks, int ppn) {
        return collective + (ranks == 0 ? "" : ", " + new Shape(ranks, ppn));
    }

    /** A setup as it was named, with the parameters that it adds. */
    public record Side(String name, String installation, Map<String, String> parameters) {}

    /** The component and the algorithm that a side runs. */
    public record Runs(String component, String algorithm) {
        @Override
        public String toString() {
            return algorithm.startsWith(component) ? algorithm : component + " " + algorithm;
        }
    }

    /** Sizes from and to, inclusive. */
    public record Range(
            String collective,
            int ranks,
            int ppn,
            long from,
            long to,
            String verdict,
            double speedup,
            double speedupLow,
            double speedupHigh,
            Runs a,
            Runs b) {}

    /** The median times of one collective in one shape, in microseconds. */
    public record Curve(String collective, int ranks, int ppn, List<Long> bytes, List<Double> a, List<Double> b) {}

    /** The seconds of two neighbouring runs of the command. */
    public record Pair(double a, double b) {}
}
