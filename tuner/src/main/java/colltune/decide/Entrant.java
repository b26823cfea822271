package colltune.decide;

import colltune.algorithms.Choice;
import colltune.model.Candidate;
import colltune.model.LoadedSet;
import colltune.rules.McaSet;
import java.util.Optional;

/**
 * One way of making a call, to be timed against another. Entrants with the same launch parameters are timed side by side.
 *
 * @param name what the journal calls it. Entrants that run the same code share their name, and so their times
 * @param set the rules that it obeys instead of the launch's own
 */
public record Entrant(Candidate name, McaSet launch, Optional<LoadedSet> set, Choice forced) {
    /** Whatever a job with these parameters runs. */
    public static Entrant launched(Candidate name, McaSet parameters) {
        return new Entrant(name, parameters, Optional.empty(), Choice.DEFAULT);
    }

    static Entrant under(Candidate name, LoadedSet set, Choice forced) {
        return new Entrant(name, McaSet.EMPTY, Optional.of(set), forced);
    }

    /** For times that are in the journal already. */
    static Entrant named(Candidate name) {
        return launched(name, McaSet.EMPTY);
    }
}
