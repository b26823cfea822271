package colltune.simulation;

import colltune.execute.Cluster;
import colltune.execute.Cluster.Ending;
import colltune.execute.Cluster.Outcome;
import colltune.probe.Host;
import colltune.probe.Plan;
import colltune.probe.Report;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** One simulated launch. It starts once, and then takes its teams through the turns of each plan. */
final class SimulatedJob implements Cluster.LiveJob {
    /** Waking the ranks for a further plan, or making a team, for each factor e of ranks in the launch. */
    private static final double WAKING_SECONDS = 0.02;

    /** What the start takes for each factor e of ranks, beside the cluster's own seconds. */
    private static final double STARTING_SECONDS = 0.1;

    private final SimulatedCluster cluster;
    private final Cluster.Launch launch;
    private final SimulatedRanks ranks;
    private final double logRanks;

    /** 0 in the launch during which a host goes, and more in later ones. */
    private final int sinceLoss;

    private boolean started;
    private boolean over;

    SimulatedJob(SimulatedCluster cluster, Cluster.Launch launch) {
        this.cluster = cluster;
        this.launch = launch;
        ranks = new SimulatedRanks(cluster, launch);
        logRanks = Math.log(launch.shape().ranks());
        sinceLoss = cluster.launches.size() - cluster.hostLostAt.orElse(Integer.MAX_VALUE);
    }

    @Override
    public Outcome ask(Plan plan, double deadline, Consumer<Report> reports) {
        if (over) {
            throw new IllegalStateException("a job that has ended got another plan");
        }
        cluster.plans.add(plan);
        Outcome outcome = answer(plan, deadline, reports);
        over = outcome.ending() != Ending.FINISHED;
        return outcome;
    }

    @Override
    public void close() {
        over = true;
    }

    private Outcome answer(Plan plan, double deadline, Consumer<Report> reports) {
        cluster.clock += started ? WAKING_SECONDS * logRanks : cluster.startSeconds + STARTING_SECONDS * logRanks;
        if (stopsAt(deadline)) {
            return new Outcome(Ending.OUT_OF_TIME, List.of());
        }
        if (sinceLoss > 0 && !cluster.dropped) {
            return new Outcome(Ending.CRASHED, List.of("cannot reach " + cluster.lastHost()));
        }
        if (!started) {
            reportPlaces(reports);
            started = true;
        }
        double end = cluster.clock + plan.seconds();
        for (int turn = 0; turn < plan.turns(); turn++) {
            Ending ending = takeTurn(plan, turn, end, deadline, reports);
            if (ending != Ending.FINISHED) {
                return new Outcome(ending, List.of());
            }
        }
        reports.accept(new Report.End(0));
        return new Outcome(Ending.FINISHED, List.of("select: component " + cluster.pml + " selected"));
    }

    private void reportPlaces(Consumer<Report> reports) {
        long checksum = Host.checksum(launch.files());
        Map<String, Integer> filled = new HashMap<>();
        for (int rank = 0; rank < launch.shape().ranks(); rank++) {
            String host = SimulatedCluster.name(cluster.host(launch.shape(), rank));
            BitSet core = new BitSet();
            core.set(filled.merge(host, 1, Integer::sum) - 1);
            reports.accept(new Report.Rank(
                    rank,
                    launch.shape().ranks(),
                    host,
                    core,
                    checksum,
                    cluster.processor,
                    cluster.network,
                    host,
                    List.of()));
        }
    }

    /** The teams of a turn work at once, so the turn takes as long as the slowest. */
    private Ending takeTurn(Plan plan, int turn, double endOfPlan, double deadline, Consumer<Report> reports) {
        List<Plan.Part> parts =
                plan.parts().stream().filter(part -> part.turn() == turn).toList();
        double begin = cluster.clock
                + (parts.getFirst().team().ranks() < launch.shape().ranks() ? WAKING_SECONDS * logRanks : 0);
        double end = begin + (endOfPlan - begin) / (plan.turns() - turn);
        double longest = begin;
        for (Plan.Part part : parts) {
            cluster.clock = begin;
            SimulatedRanks.Seat seat = new SimulatedRanks.Seat(
                    part.team(), plan.type(), parts.size() > 1 ? cluster.crosstalk : 1, reports);
            for (int task = 0; task < part.tasks().size() && cluster.clock < end; task++) {
                int index = part.firstTask() + task;
                reports.accept(new Report.Begin(index, 0));
                if (sinceLoss == 0
                        && turn == plan.turns() / 2
                        && task == part.tasks().size() / 2) {
                    return Ending.KILLED;
                }
                Ending ending = ranks.work(seat, index, part.tasks().get(task));
                if (stopsAt(deadline)) {
                    return Ending.OUT_OF_TIME;
                }
                if (ending != Ending.FINISHED) {
                    return ending;
                }
            }
            longest = Math.max(longest, cluster.clock);
        }
        cluster.clock = longest;
        return Ending.FINISHED;
    }

    /** Whether the clock has passed the deadline. If so, it is set back to the deadline, when the job would have been ended. */
    private boolean stopsAt(double deadline) {
        boolean late = cluster.clock > deadline;
        cluster.clock = Math.min(cluster.clock, deadline);
        return late;
    }
}
