package colltune.store;

import java.util.List;

/**
 * The collective calls of a user's job. A time is the mean over all the job's ranks, so it is a share of {@code seconds}.
 *
 * @param seconds the wall time of the whole command
 * @param ppn the most ranks on one host
 * @param conditionsMet those of the opt-in sets that every call met
 * @param unrecordedSeconds the time of calls for which a rank's table had no room
 * @param calls the slowest first
 */
public record JobProfile(
        int format,
        double seconds,
        int ranks,
        int hosts,
        int ppn,
        List<String> conditionsMet,
        double unrecordedSeconds,
        List<Calls> calls) {

    /**
     * Calls of one collective at about one size, on communicators of one size and layout.
     *
     * @param groups how many different sets of ranks made them
     * @param bytes one rank's block, as the mean over the calls
     * @param count each call counts once, however many ranks make it
     * @param waitingSeconds the part of {@code seconds} in which ranks waited for others to arrive
     * @param tunable whether a rule can steer them
     * @param gaps whether a datatype had gaps
     * @param uniform whether all ranks passed the same counts and datatypes, also where MPI ignores them
     */
    public record Calls(
            String collective,
            int ranks,
            int hosts,
            int ppn,
            int groups,
            long bytes,
            long minBytes,
            long maxBytes,
            long count,
            double seconds,
            double waitingSeconds,
            boolean tunable,
            List<String> datatypes,
            List<String> operations,
            boolean inPlace,
            boolean gaps,
            boolean uniform) {}
}
