package colltune.launch;

import colltune.execute.Cluster;
import colltune.execute.Cluster.Ending;
import colltune.execute.Cluster.Outcome;
import colltune.model.Failure;
import colltune.probe.Plan;
import colltune.probe.Report;
import colltune.probe.Wire;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A real launch that is running. It sends the ranks a plan, which lists the calls to time or check, and passes on the
 * reports that the ranks print. The ranks then wait for the next plan.
 *
 * <p>It also says how each plan ended: finished, crashed, killed, out of time, or hung, which means that no report came
 * for too long. The caller decides from the ending what to retry and which algorithm to blame.
 */
final class RunningRanks implements Cluster.LiveJob {
    /** The most lines of other output, such as Open MPI's errors, that are kept during one plan. */
    private static final int MAX_LOG_LINES = 20_000;

    /**
     * Under a deadline, the timeout is cut to a quarter of the time left, but not below this many seconds. It is also
     * how long to wait, after a plan's end, for ranks that have not yet said where they run.
     */
    private static final double LEAST_PATIENCE = 8;

    private final Job job;
    private final DoubleSupplier clock;
    private final double timeout;
    private final Consumer<Boolean> ended;

    /** How many ranks have not yet reported where they run. Each rank reports that once in a launch. */
    private int unheardRanks;

    private boolean readyForPlan = true;

    /**
     * Takes over a job that has been started.
     *
     * @param timeout the seconds without a report after which the launch has hung
     * @param ended is told whether the ranks ended by themselves, before the launch's files are removed
     */
    RunningRanks(Job job, int ranks, DoubleSupplier clock, double timeout, Consumer<Boolean> ended) {
        this.job = job;
        this.unheardRanks = ranks;
        this.clock = clock;
        this.timeout = timeout;
        this.ended = ended;
    }

    @Override
    public Outcome ask(Plan plan, double deadline, Consumer<Report> reports) {
        readyForPlan = false;
        job.send(Wire.input(plan));
        List<String> log = new ArrayList<>();
        double patience = timeout;
        // Under a deadline, a hang must be noticed before it has used up all the time that is left.
        double patienceUnderDeadline = Math.max(LEAST_PATIENCE, (deadline - clock.getAsDouble()) / 4);
        double lastReport = clock.getAsDouble();
        boolean done = false;
        // The lines of other hosts can arrive after those of rank 0.
        while (!done || unheardRanks > 0) {
            Optional<String> line = next(Math.min(lastReport + (done ? LEAST_PATIENCE : patience), deadline));
            if (line == null || line.isEmpty()) {
                Ending fault = line != null
                        ? CauseOfDeath.of(log)
                        : deadline < lastReport + patience ? Ending.OUT_OF_TIME : Ending.HUNG;
                unheardRanks = 0;
                return new Outcome(done ? Ending.FINISHED : fault, log);
            }
            Optional<Report> report = Wire.report(line.get());
            if (report.isPresent()) {
                lastReport = clock.getAsDouble();
                patience = Math.min(patience, patienceUnderDeadline);
                done |= report.get() instanceof Report.End;
                unheardRanks -= report.get() instanceof Report.Rank ? 1 : 0;
                reports.accept(report.get());
            } else if (log.size() < MAX_LOG_LINES) {
                log.add(line.get());
            }
        }
        readyForPlan = true;
        return new Outcome(Ending.FINISHED, log);
    }

    @SuppressWarnings("NullableOptional")
    private @Nullable Optional<String> next(double until) {
        try {
            double wait = until - clock.getAsDouble();
            return wait > 0 ? job.next(wait) : null;
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw Failure.machine("interrupted");
        }
    }

    /**
     * Ends the launch. If its last plan finished, an empty plan tells the ranks to finalize MPI. Otherwise it is
     * stopped.
     */
    @Override
    public void close() {
        try (job) {
            Optional<String> line = null;
            if (readyForPlan) {
                job.send("\n");
                double until = clock.getAsDouble() + timeout;
                do {
                    line = next(until);
                } while (line != null && line.isPresent());
            }
            ended.accept(line != null);
        }
    }
}
