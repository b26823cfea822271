package colltune.store;

import colltune.model.Shape;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What {@code colltune compare A B} found: comparison.json. The command times collectives under two setups, times the
 * user's command under both, or compares two files of times. Its terminal text and its page are made from this record,
 * and {@code colltune report} can make the page again from the file. A speed-up is A's time over B's, with the ends of
 * its 90% interval, so 1.2 means that B is faster.
 *
 * @param verdict for B: {@code faster}, {@code slower}, {@code mixed} or {@code same}
 * @param complete whether no budget cut the comparison short
 * @param command the launcher and its known options from the user's command; empty unless a command was timed
 * @param ranges the message sizes at which the two sides differ
 * @param failures where a side hung, crashed or gave a wrong result
 * @param causes for two files: what may lie behind the differences, and what the files cannot show
 * @param next for two files: the live command that would settle the question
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

    /** Creates the result of a live comparison, which has no {@code causes} and no {@code next}. */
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

    /**
     * Names a collective and its communicator, such as "allreduce, 8 ranks". {@code ranks} is 0 if an input file does
     * not say how many ranks ran.
     */
    public static String call(String collective, int ranks, int ppn) {
        return collective + (ranks == 0 ? "" : ", " + new Shape(ranks, ppn));
    }

    /** One of the two setups: its name as the user gave it, its installation, and the MCA parameters that it adds. */
    public record Side(String name, String installation, Map<String, String> parameters) {}

    /** The component and the algorithm that a side runs. */
    public record Runs(String component, String algorithm) {
        @Override
        public String toString() {
            return algorithm.startsWith(component) ? algorithm : component + " " + algorithm;
        }
    }

    /** A range of sizes in which the two sides differ. {@code from} and {@code to} are bytes, both inclusive. */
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

    /**
     * The median times of both sides for one collective, rank count and layout, in microseconds, at each of
     * {@code bytes}.
     */
    public record Curve(String collective, int ranks, int ppn, List<Long> bytes, List<Double> a, List<Double> b) {}

    /** The seconds that the user's command took under A and under B, in two runs that followed each other. */
    public record Pair(double a, double b) {}
}
