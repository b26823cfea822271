package colltune.model;

import colltune.rules.Deployment;
import colltune.rules.McaSet;

/** Puts the files of a deployment where every host can read them, and returns the parameters that load them. */
public interface StagingArea {
    McaSet stage(Deployment deployment);

    /** Stages the set {@code wide}, which the guard loads in jobs that start with the set {@code fallback}. */
    McaSet stageGuarded(Deployment wide, Deployment fallback);
}
