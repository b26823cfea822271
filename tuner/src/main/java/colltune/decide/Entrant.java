package colltune.decide;

import colltune.algorithms.Choice;
import colltune.model.Candidate;
import colltune.model.LoadedSet;
import colltune.rules.McaSet;
import java.util.Optional;

/**
 * One way of making a call, to be timed against another: for example the default, a forced algorithm, or a set of
 * rules. Every experiment names entrants in its requests ({@link Timing}), and later finds their times in the journal
 * by their names. Entrants with the same launch parameters are timed side by side in one launch.
 *
 * @param name the entrant's name in the journal. Entrants that run the same code share their name, and so their times
 * @param launch the MCA parameters that its launch must start with
 * @param set the rules that the ranks load for it; empty if it obeys the rules that the launch started with
 * @param forced the algorithm that is forced, or the default choice if none is
 */
public record Entrant(Candidate name, McaSet launch, Optional<LoadedSet> set, Choice forced) {
    /** Returns the entrant that runs whatever a job with these MCA parameters runs. */
    public static Entrant launched(Candidate name, McaSet parameters) {
        return new Entrant(name, parameters, Optional.empty(), Choice.DEFAULT);
    }

    /** Returns an entrant for which running ranks load a set's rules, so that it needs no launch of its own. */
    static Entrant under(Candidate name, LoadedSet set, Choice forced) {
        return new Entrant(name, McaSet.EMPTY, Optional.of(set), forced);
    }

    /** Returns an entrant that only serves to look up times that are in the journal already. */
    static Entrant named(Candidate name) {
        return launched(name, McaSet.EMPTY);
    }
}
