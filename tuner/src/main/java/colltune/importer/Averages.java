package colltune.importer;

import colltune.algorithms.Collective;
import colltune.model.Measurement;
import colltune.model.Status;
import colltune.model.Texts;
import java.util.Collection;

/**
 * Recognises imported times that are averages over ranks and can therefore rank the algorithms wrongly. In a linear
 * Reduce on 128 ranks, 127 ranks send and leave at once while the root works on: the average is short, and yet the call
 * is slow. Every collective in which some ranks finish early has this problem.
 *
 * <p>{@code import} warns of such times. {@code fit} makes no rules from them, unless the user gives
 * {@code --trust-averages}.
 */
public final class Averages {
    private Averages() {}

    /** Whether the row's time is an average over ranks, of a collective that some ranks leave early. */
    public static boolean misleads(Row row) {
        Measurement measurement = row.measurement();
        return measurement.status() == Status.OK
                && measurement.series().collective().has(Collective.Trait.OVERLAPS)
                && !row.statistic().isEmpty()
                && !row.statistic().equals(Row.SLOWEST);
    }

    /** Tells the user what is wrong with the times of these collectives, and how to get better ones. */
    public static String advice(Collection<Collective> collectives) {
        return "The times of " + Texts.list(collectives)
                + " are averages over ranks. Some ranks leave such a call early, so an algorithm can win on average while"
                + " the slowest rank loses. OSU prints the maximum with -f, as in 'osu_"
                + collectives.iterator().next() + " -f'.";
    }
}
