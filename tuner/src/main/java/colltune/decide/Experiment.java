package colltune.decide;

import colltune.stats.Thresholds;
import java.util.List;

/**
 * A question that launches answer, such as the search, the verification, a night's check of the deployed rules or a
 * turn of {@code compare}. {@code Rounds} asks an experiment what to time, has that timed, adds the times to the
 * journal, and asks again. A <i>round</i> gives each job that is needed a fresh launch. What an experiment asks for
 * depends on the journal alone, so a resumed run simply goes on.
 */
public interface Experiment {
    /**
     * Returns all timings that deserve one more launch, or nothing once the question is settled. The caller leaves out
     * what the running launch has timed already.
     *
     * @param since the number of the first launch of the round that is under way
     */
    List<Timing> next(int since);

    /**
     * Returns the most requests that one launch gets from this experiment. Each answer raises fewer new questions than
     * the last, and the remaining questions can wait for the next launch.
     */
    default int mostRequests() {
        return Thresholds.MOST_REQUESTS;
    }

    /**
     * Returns how many rounds it takes until the experiment's times are of use. If time is short, these rounds share it
     * evenly.
     */
    default int leastRounds() {
        return Thresholds.LEAST_LAUNCHES;
    }
}
