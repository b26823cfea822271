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

/** A real launch whose ranks answer plans. It tells a hang from work by the time since the last report. */
final class RunningRanks implements Cluster.LiveJob {
    private static final int MAX_LOG_LINES = 20_000;

    /** Seconds. It is also the longest wait for ranks that have nothing left to do. */
    private static final double LEAST_PATIENCE = 8;

    private final Job job;
    private final DoubleSupplier clock;
    private final double timeout;
    private final Consumer<Boolean> ended;
    private int unheardRanks;
    private boolean sound = true;

    /** {@code ended} learns whether the ranks have ended by themselves, before their files are removed. */
    RunningRanks(Job job, int ranks, DoubleSupplier clock, double timeout, Consumer<Boolean> ended) {
        this.job = job;
        this.unheardRanks = ranks;
        this.clock = clock;
        this.timeout = timeout;
        this.ended = ended;
    }

    @Override
    public Outcome ask(Plan plan, double deadline, Consumer<Report> reports) {
        sound = false;
        job.send(Wire.input(plan));
        List<String> log = new ArrayList<>();
        double patience = timeout;
        // Under a budget, a hang must show before it has taken all the time.
        double hurried = Math.max(LEAST_PATIENCE, (deadline - clock.getAsDouble()) / 4);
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
                patience = Math.min(patience, hurried);
                done |= report.get() instanceof Report.End;
                unheardRanks -= report.get() instanceof Report.Rank ? 1 : 0;
                reports.accept(report.get());
            } else if (log.size() < MAX_LOG_LINES) {
                log.add(line.get());
            }
        }
        sound = true;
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

    /** An empty plan tells sound ranks to finalize MPI. Any others are stopped. */
    @Override
    public void close() {
        try (job) {
            Optional<String> line = null;
            if (sound) {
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
