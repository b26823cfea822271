package colltune.store;

import java.util.List;

/**
 * A profile: the recorded collective calls of a user's job. {@code colltune profile} writes this record as a JSON file,
 * and {@code colltune report} makes a page of the file. {@code tune --profile} reads the same file, though not through
 * this record, to choose what to measure and to predict the job's saving. Each time is the mean over all the job's
 * ranks, so it can be read as a share of {@code seconds}.
 *
 * @param seconds the wall time of the whole command
 * @param ppn the most ranks on one host
 * @param conditionsMet the conditions of opt-in sets, such as commutative operations, that every call met
 * @param unrecordedSeconds the time of the calls for which the recorder's table in a rank had no room
 * @param calls the groups of calls, the one that took the most time first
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
     * Calls of one collective at about one size, on communicators of one rank count and layout.
     *
     * @param groups how many different groups of ranks made the calls
     * @param bytes the mean message size of the calls
     * @param count the number of calls. Each call counts once, however many ranks make it
     * @param waitingSeconds the part of {@code seconds} in which ranks waited for others to arrive
     * @param tunable whether a rule can steer the calls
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
