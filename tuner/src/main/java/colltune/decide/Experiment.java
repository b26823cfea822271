package colltune.decide;

import colltune.model.Journal;
import colltune.stats.Thresholds;
import java.util.List;

/** A question that launches answer. What it asks for depends on the journal alone, so a resumed run just goes on. */
public interface Experiment {
    /** The launches of the next round; none once the question is settled. */
    List<Request> next(Journal journal);

    /** The rounds without which its times are of no use. Short of time, they share it evenly. */
    default int leastRounds() {
        return Thresholds.LEAST_LAUNCHES;
    }

    /** The rounds that it usually takes, for the progress bar. */
    default int usualRounds() {
        return Thresholds.LEAST_LAUNCHES + 1;
    }
}
