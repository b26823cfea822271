package colltune.execute;

import colltune.algorithms.Datatype;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.probe.Contender;
import colltune.probe.Plan;
import colltune.probe.Report;
import colltune.probe.Task;
import colltune.rules.McaSet;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Gets tasks done in spite of faults. A crash or a hang is recorded and tried again, since a killed rank, a lost host or
 * a suspended job looks the same. Only one that keeps recurring at the same step is that step's fault, but in a legal
 * call one crash is enough. The rest goes on in another launch, without any host that has gone.
 */
public final class Runner {
    public static final double NO_DEADLINE = Double.POSITIVE_INFINITY;

    /** So many launches in a row that get no further than a task's first step are the machine's fault. */
    private static final int MAX_FRUITLESS_LAUNCHES = 9;

    /** How often a step must crash, or hang, to be blamed. A hang costs a whole time-out, and is rarer by chance. */
    private static final int CRASHES_TO_BLAME = 3;

    private static final int HANGS_TO_BLAME = 2;

    /** After so many launches in a row that never begin to work, the hosts are checked. */
    private static final int MAX_FAILED_STARTS = 2;

    private final Cluster cluster;
    private final Datatype type;
    private final Random seeds;
    private final Map<Shape, Placement> placements = new HashMap<>();
    private final NavigableMap<Integer, Double> overheads = new TreeMap<>();
    private final List<String> lostHosts = new ArrayList<>();

    private boolean narrowed;
    private int cores = Integer.MAX_VALUE;
    private int launches;
    private long peakResidentKib;

    public Runner(Cluster cluster, Datatype type, long seed) {
        this.cluster = cluster;
        this.type = type;
        this.seeds = new Random(seed);
    }

    public Datatype type() {
        return type;
    }

    public double now() {
        return cluster.now();
    }

    /** How the hosts that are left can hold several shapes in one job. */
    Jobs jobs(Placement survey) {
        return new Jobs(
                survey.isInBlocks(),
                Jobs.on(cluster.hosts(), cluster.slots()).mostUnplaced(),
                placements.keySet().stream()
                        .filter(shape -> shape.ppn() > 0 && fits(shape))
                        .max(Comparator.naturalOrder()));
    }

    public int launches() {
        return launches;
    }

    public long peakResidentKib() {
        return peakResidentKib;
    }

    public List<String> lostHosts() {
        return List.copyOf(lostHosts);
    }

    /** Goes on without some hosts. Returns whether the launcher can. */
    public boolean leaveOut(Collection<String> hosts) {
        narrowed = true;
        return cluster.leaveOut(hosts);
    }

    /** Whether the hosts that are left can hold a shape as all of them could. */
    public boolean fits(Shape shape) {
        return (lostHosts.isEmpty() && !narrowed)
                || (shape.ppn() > 0 ? shape.hosts() <= cluster.hosts() : shape.ranks() <= cluster.slots());
    }

    /** Where the last launch of this shape ran. */
    public Optional<Placement> placement(Shape shape) {
        return Optional.ofNullable(placements.get(shape));
    }

    /** The seconds that a launch takes apart from its tasks, judged by the launches so far. */
    public double overhead(Shape shape) {
        Map.Entry<Integer, Double> known = overheads.ceilingEntry(shape.ranks());
        known = known == null ? overheads.lastEntry() : known;
        return known == null ? 0 : known.getValue() * (0.4 + 0.6 * shape.ranks() / known.getKey());
    }

    /** The last reading of each step: a crash or hang that did not recur is left out. */
    public List<Reading> run(Shape shape, McaSet mca, List<? extends Task> tasks, double deadline) {
        List<Reading> readings = new ArrayList<>();
        run(shape, mca, Work.of(shape, tasks), deadline, deadline, readings::add);
        readings.removeIf(reading -> reading.status() == Status.INTERRUPTED);
        return readings;
    }

    /** One launch in which rank 0 logs its transports. Returns the log. */
    public List<String> survey(
            Shape shape, McaSet mca, List<? extends Task> tasks, double deadline, Consumer<Reading> sink) {
        Attempt attempt = new Attempt(shape, mca, Work.of(shape, tasks), sink);
        Cluster.Outcome outcome = launch(attempt, NO_DEADLINE, deadline, false, true);
        if (outcome.ending() == Cluster.Ending.OUT_OF_TIME) {
            throw Failure.usage("the budget is too short to verify anything: it ran out during the first launch");
        }
        if (outcome.ending() != Cluster.Ending.FINISHED) {
            throw attempt.failure(outcome);
        }
        return outcome.log();
    }

    /** Does the work in a job of this shape, aiming to be done by {@code finish} and giving up at {@code deadline}, or when the shape no longer fits. */
    public void run(Shape shape, McaSet mca, List<Work> work, double finish, double deadline, Consumer<Reading> sink) {
        List<Work> left = work;
        Map<List<Object>, Integer> failures = new HashMap<>();
        boolean careful = false;
        int fruitless = 0;
        int failedStarts = 0;
        while (!left.isEmpty() && fits(shape) && now() + overhead(shape) < finish) {
            Attempt attempt = new Attempt(shape, mca, left, sink);
            Cluster.Outcome outcome = launch(attempt, finish, deadline, careful, false);
            if (outcome.ending() == Cluster.Ending.OUT_OF_TIME || outcome.ending() == Cluster.Ending.FINISHED) {
                return;
            }
            Report.Begin at = attempt.begun().orElse(null);
            failedStarts = at == null ? failedStarts + 1 : 0;
            fruitless = at == null || (at.task() == 0 && at.contender() <= 0) ? fruitless + 1 : 0;
            if (failedStarts >= MAX_FAILED_STARTS || fruitless >= MAX_FRUITLESS_LAUNCHES) {
                if (!lostHosts.addAll(cluster.dropLostHosts())) {
                    throw attempt.failure(outcome);
                }
                failedStarts = 0;
                fruitless = 0;
            }
            left = attempt.unfinished();
            if (at != null && attempt.endedInCompany()) {
                Work suspect = attempt.seating().work().get(at.task());
                sink.accept(
                        new Reading(suspect, 0, Attempt.contender(suspect.task(), 0), Status.INTERRUPTED, List.of()));
                left = left.stream()
                        .map(each -> new Work(each.shape(), each.task(), false))
                        .toList();
            } else if (at != null) {
                Work failed = left.getFirst();

                // In the timed rounds no single contender is named. The next launch announces each batch.
                careful |= at.contender() < 0;
                int step = Math.max(0, at.contender());
                Contender contender = Attempt.contender(failed.task(), step);
                Status fault = outcome.ending() == Cluster.Ending.HUNG ? Status.HUNG : Status.CRASHED;
                boolean blamed = at.contender() >= 0
                        && failures.merge(List.of(failed, step), 1, Integer::sum)
                                >= failuresToBlame(failed.task(), outcome.ending());
                sink.accept(new Reading(failed, step, contender, blamed ? fault : Status.INTERRUPTED, List.of()));
                left = blamed ? without(left, step) : left;
            }
        }
    }

    /** Legal calls provoke writes outside a buffer, which crash only now and then. So a second try that passes shows nothing. */
    private static int failuresToBlame(Task task, Cluster.Ending ending) {
        if (ending == Cluster.Ending.HUNG) {
            return HANGS_TO_BLAME;
        }
        return ending == Cluster.Ending.CRASHED && task instanceof Task.LegalCalls ? 1 : CRASHES_TO_BLAME;
    }

    private Cluster.Outcome launch(Attempt attempt, double finish, double deadline, boolean careful, boolean verbose) {
        Shape shape = attempt.shape();
        double start = now();
        Plan plan = new Plan(
                shape.ranks(),
                type,
                seeds.nextInt(),
                Math.min(1e9, finish - start - overhead(shape)),
                careful,
                cores,
                attempt.files(),
                attempt.seating().parts());
        launches++;
        Cluster.Outcome outcome = cluster.run(
                new Cluster.Launch(shape, attempt.mca(), plan, verbose, deadline),
                report -> attempt.accept(report, now()));
        attempt.placement().ifPresent(placement -> {
            placements.put(shape, placement);
            cores = Math.min(cores, placement.capacity());
        });
        peakResidentKib = Math.max(peakResidentKib, attempt.residentKib());
        if (outcome.ending() == Cluster.Ending.FINISHED) {
            overheads.merge(shape.ranks(), now() - start - attempt.workSeconds(), (old, last) -> (old + last) / 2);
        }
        return outcome;
    }

    /** Drops the first task's failed contender from all timings of its collective; a failed first one takes only its task. */
    private static List<Work> without(List<Work> work, int index) {
        if (!(work.getFirst().task() instanceof Task.Timing failed) || index == 0) {
            return work.subList(1, work.size());
        }
        Contender culprit = failed.contenders().get(index);
        return work.stream()
                .map(each -> each.task() instanceof Task.Timing timing && timing.collective() == failed.collective()
                        ? new Work(
                                each.shape(),
                                timing.with(timing.contenders().stream()
                                        .filter(other -> !other.equals(culprit))
                                        .toList()),
                                each.inCompany())
                        : each)
                .toList();
    }
}
