package colltune.execute;

import colltune.model.Shape;
import colltune.probe.Plan;
import colltune.probe.Report;
import colltune.rules.McaSet;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;

/** Runs plans: real launches, or a simulation of them. */
public interface Cluster {

    /**
     * One start of the ranks.
     *
     * @param mca set on top of the user's own parameters
     * @param verbose rank 0 logs which transports it selects
     * @param deadline the launch is stopped when the cluster's clock passes this
     */
    record Launch(Shape shape, McaSet mca, Plan plan, boolean verbose, double deadline) {}

    /** How a launch ended. */
    enum Ending {
        FINISHED,
        /** It made no progress for too long. */
        HUNG,
        CRASHED,
        /** A rank was killed from outside, or its host was lost. */
        KILLED,
        OUT_OF_TIME
    }

    /** The ending, and all output that was no report. */
    record Outcome(Ending ending, List<String> log) {}

    /** Passes on each report as it arrives, and returns when no process of the launch is left. */
    Outcome run(Launch launch, Consumer<Report> reports);

    /** How many hosts later launches can use. */
    int hosts();

    /** How many slots those hosts have together. */
    int slots();

    /**
     * Finds the hosts on which nothing starts any more, and keeps later launches off them. Returns the ones that are
     * new. If no host answers, the cause lies elsewhere and none is dropped.
     */
    List<String> dropLostHosts();

    /** Keeps later launches off hosts, given by the names that ranks report. Returns whether that is possible. */
    boolean leaveOut(Collection<String> hosts);

    /** The clock, in seconds since the command began. */
    double now();
}
