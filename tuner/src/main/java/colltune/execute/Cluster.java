package colltune.execute;

import colltune.algorithms.Mca;
import colltune.model.Shape;
import colltune.probe.Plan;
import colltune.probe.Report;
import colltune.rules.McaSet;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs plans: real launches, or a simulation of them. */
public interface Cluster {

    /**
     * One start of the ranks.
     *
     * @param mca set on top of the user's own parameters
     * @param verbose rank 0 logs which transports it selects
     */
    record Launch(Shape shape, McaSet mca, boolean verbose) {
        /** The rules files that every rank must see alike. */
        public List<String> files() {
            return Stream.of(Mca.RULES_FILE, Mca.HAN_RULES_FILE)
                    .map(mca::get)
                    .filter(file -> !file.isEmpty())
                    .toList();
        }
    }

    /** Ranks that answer one plan after another, and sleep in between. */
    interface LiveJob extends AutoCloseable {
        /**
         * Passes on each report as it arrives, until the plan is done or the cluster's clock passes the deadline. Before its
         * first answer each rank says where it runs. A job that has not finished a plan takes no other.
         */
        Outcome ask(Plan plan, double deadline, Consumer<Report> reports);

        /** Returns when no process of the job is left. */
        @Override
        void close();
    }

    /** How the work on a plan ended. */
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

    LiveJob start(Launch launch);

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
