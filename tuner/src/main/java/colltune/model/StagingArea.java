package colltune.model;

import colltune.rules.Deployment;
import colltune.rules.McaSet;

/** Puts the files of a deployment where every host can read them, and returns the parameters that load them. */
public interface StagingArea {
    McaSet stage(Deployment deployment);
}
