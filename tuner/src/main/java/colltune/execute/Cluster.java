package colltune.execute;

import colltune.algorithms.Mca;
import colltune.model.Shape;
import colltune.probe.Plan;
import colltune.probe.Report;
import colltune.rules.McaSet;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The hosts on which the {@link Executor} starts jobs and runs plans: real hosts, or a simulation of them in tests and
 * benchmarks. A plan is one request to the ranks, with tasks such as timings. An implementation only starts jobs,
 * passes on their reports and says how a plan ended; retries and blame are the executor's job.
 */
public interface Cluster {

    /**
     * One start of mpirun or srun.
     *
     * @param shape the rank count and the ranks per host
     * @param mca the MCA parameters to set on top of the user's parameters
     * @param verbose whether rank 0 logs which transports it selects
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

    /** A running job, whose ranks work through one plan after another and sleep in between. */
    interface LiveJob extends AutoCloseable {
        /**
         * Passes on each report as it arrives, until the plan is done or the cluster's clock passes the deadline.
         * Before its first answer each rank says where it runs. A job that has not finished a plan takes no other.
         */
        Outcome ask(Plan plan, double deadline, Consumer<Report> reports);

        /** Returns when no process of the job is left. */
        @Override
        void close();
    }

    /** How the work on a plan ended. */
    enum Ending {
        FINISHED,
        /** The ranks made no progress for too long. */
        HUNG,
        CRASHED,
        /** A rank was killed from outside, or its host was lost. */
        KILLED,
        OUT_OF_TIME
    }

    /** How a plan ended, and the lines of the job's output that were not reports of the ranks. */
    record Outcome(Ending ending, List<String> log) {
        /** How mpirun names a rank that got a signal or that exited with an error, and how srun does. */
        private static final Pattern DEAD_RANK =
                Pattern.compile("(?:process rank |Process name: \\[.*,|srun: error: \\S+: tasks? )(\\d{1,9})");

        /**
         * Returns the host of the first rank that the log blames, so that a warning can name it. A hang blames no rank,
         * so its host is known only in a job on one host.
         */
        List<String> suspects(Placement placement) {
            return DEAD_RANK
                    .matcher(String.join("\n", log))
                    .results()
                    .flatMap(dead ->
                            placement.ranks().stream().filter(rank -> rank.rank() == Integer.parseInt(dead.group(1))))
                    .findFirst()
                    .map(rank -> List.of(rank.host()))
                    .orElse(placement.hosts().size() == 1 ? placement.hosts() : List.of());
        }
    }

    LiveJob start(Launch launch);

    /** How many hosts later launches can use. */
    int hosts();

    /** How many slots those hosts have together. */
    int slots();

    /**
     * Finds the hosts on which nothing starts any more, and keeps later launches off them. Returns the hosts that this
     * call has dropped. If no host answers, the cause lies elsewhere and no host is dropped.
     */
    List<String> dropLostHosts();

    /** Keeps later launches off hosts, given by the names that ranks report. Returns whether that is possible. */
    boolean leaveOut(Collection<String> hosts);

    /** The clock, in seconds since the command began. */
    double now();
}
