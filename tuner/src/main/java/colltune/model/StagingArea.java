package colltune.model;

import colltune.rules.Deployment;
import colltune.rules.McaSet;

/**
 * Puts the files of a set of rules where every host can read them, and returns the MCA parameters that load them.
 * Staged files serve only colltune's launches, such as the checks before measuring, a comparison of whole setups or a
 * live {@code explain}. They are not the sets that users' jobs load. The area is a run's folder or a scratch folder.
 */
public interface StagingArea {
    McaSet stage(Deployment deployment);

    /**
     * Stages a guarded set. A job starts with the rules of {@code fallback}, which are safe without the guard, and the
     * guard then loads the rules of {@code wide}.
     */
    McaSet stageGuarded(Deployment wide, Deployment fallback);
}
