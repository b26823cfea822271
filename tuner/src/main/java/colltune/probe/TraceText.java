package colltune.probe;

import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads from the verbose output of han or tuned which algorithm a call ran. A rank does this for a {@link Task.Trace},
 * which shows whether Open MPI obeys a forced algorithm or a rule. tuned prints such lines only from Open MPI 6 on.
 */
final class TraceText {
    private TraceText() {}

    /**
     * The algorithm that a component names for a call, or -1 if it names none. Only tuned's first lookup counts, as
     * further lookups are for the collectives that the algorithm itself calls.
     */
    static int algorithm(Owner owner, Collective collective, String printed) {
        // tuned's second alternative matches any other lookup, so that the search cannot run on to a later one.
        Matcher said = Pattern.compile(
                        owner == Owner.HAN
                                ? "get_algorithm " + collective + " size:\\d+ algorithm:(\\d+)"
                                : "For " + collective
                                        + " with msg_size=\\d+: selected[^>]*> \\S+ \\( ?(\\d+)\\)|with msg_size=")
                .matcher(printed);
        return said.find() && said.group(1) != null ? Integer.parseInt(said.group(1)) : -1;
    }
}
