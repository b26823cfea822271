package colltune.decide;

import colltune.stats.Thresholds;
import java.util.List;

/** A question that launches answer. What it asks for depends on the journal alone, so a resumed run just goes on. */
public interface Experiment {
    /**
     * All that deserves one more launch; nothing once the question is settled. What the running launch has timed is left out later.
     *
     * @param since the launches from this number on belong to the round that is under way
     */
    List<Timing> next(int since);

    /** How often one launch is asked. Each answer raises fewer questions than the last, and the rest can wait for the next launch. */
    default int mostRequests() {
        return Thresholds.MOST_REQUESTS;
    }

    /** The rounds without which its times are of no use. Short of time, they share it evenly. */
    default int leastRounds() {
        return Thresholds.LEAST_LAUNCHES;
    }
}
