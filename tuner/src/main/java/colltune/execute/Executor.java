package colltune.execute;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Datatype;
import colltune.model.Failure;
import colltune.model.Journal;
import colltune.model.Layout;
import colltune.model.Point;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.probe.Contender;
import colltune.probe.CoreLimit;
import colltune.probe.Plan;
import colltune.probe.Task;
import colltune.rules.McaSet;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes every launch of colltune's own ranks, in whichever command, and keeps a job alive for further work until its
 * launch is ended. At most one job runs at a time. Callers hand in tasks, such as timings or legal calls, and get a
 * {@link Reading} for each step of a task. All answers go into the journal. Times and deadlines are in seconds since
 * the command began.
 *
 * <p>It gets tasks done in spite of faults. A crash or a hang is recorded and tried again, since a killed rank, a lost
 * host or a suspended job looks the same. A step is blamed only after it has crashed 3 times or hung twice; in a legal
 * call, one crash is enough. The remaining work goes on in another launch, without any host that has gone.
 *
 * <p>A shape is a rank count with the most ranks on one host. A contender is one way of running a timed call, such as a
 * forced algorithm.
 */
public final class Executor implements AutoCloseable {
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

    /** The seconds that launches took to start, by rank count. The latest launch counts for half. */
    private final NavigableMap<Integer, Double> overheads = new TreeMap<>();

    private final List<String> lostHosts = new ArrayList<>();
    private final Map<Point, Set<String>> deaths = new HashMap<>();

    private Journal journal = new Journal();
    private Transport transport = Transport.UNKNOWN;
    private @Nullable Live live;

    /** Whether a caller has asked to leave hosts out. */
    private boolean narrowed;

    private CoreLimit cores = CoreLimit.NONE;
    private int launches;
    private long peakResidentKib;

    /** The job that is running. */
    private record Live(Shape shape, McaSet mca, Cluster.LiveJob job) {}

    public Executor(Cluster cluster, Datatype type, long seed) {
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

    public Journal journal() {
        return journal;
    }

    /** Puts further answers into another journal, such as that of a run folder. */
    public void use(Journal other) {
        journal = other;
    }

    /**
     * Notes the transport that launches select. Later launches name its pml, so that they start sooner. They also hold
     * a smaller job only if the transport treats that job as in a launch of its own.
     */
    public void expect(Transport selected) {
        transport = selected;
    }

    /** How the hosts that are left can hold several shapes in one job. */
    JobPacking jobs(Placement survey, Function<Shape, Layout> placing) {
        return new JobPacking(
                survey.isInBlocks(),
                JobPacking.on(cluster.hosts(), cluster.slots()).mostUnplaced(),
                placements.keySet().stream().filter(this::fits).toList(),
                (job, shape) -> transport.treatsAlike(placing.apply(job), placing.apply(shape)));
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

    /** For each point at which a launch crashed or hung: the hosts that the launcher blamed, where it blamed any. */
    public Map<Point, Set<String>> deaths() {
        return Map.copyOf(deaths);
    }

    /** Goes on without some hosts. Returns whether the launcher can. */
    public boolean leaveOut(Collection<String> hosts) {
        endLaunch();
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

    /**
     * Returns the seconds that a launch takes to start, judged by the nearest larger launch so far, or else by the
     * largest. 40% of that time is taken as fixed, and the rest as growing with the rank count. It is 0 before any
     * launch.
     */
    public double overhead(Shape shape) {
        Map.Entry<Integer, Double> known = overheads.ceilingEntry(shape.ranks());
        known = known == null ? overheads.lastEntry() : known;
        return known == null ? 0 : known.getValue() * (0.4 + 0.6 * shape.ranks() / known.getKey());
    }

    /** Returns the seconds until work can begin: 0 if its job is running, and otherwise the {@link #overhead}. */
    double waitFor(Shape shape, McaSet mca) {
        return isRunning(shape, mca) ? 0 : overhead(shape);
    }

    private boolean isRunning(Shape shape, McaSet mca) {
        return live != null && live.shape().equals(shape) && live.mca().equals(mca);
    }

    /** Ends the job that is running, if one is. */
    public void endLaunch() {
        Live ending = live;
        live = null;
        if (ending != null) {
            ending.job().close();
        }
    }

    @Override
    public void close() {
        endLaunch();
    }

    /** Does tasks in a launch of their own, and returns their {@link #answers}. */
    public List<Reading> launch(String purpose, Shape shape, McaSet mca, List<? extends Task> tasks, double deadline) {
        endLaunch();
        try {
            return answers(purpose, shape, mca, Work.of(shape, tasks), deadline);
        } finally {
            endLaunch();
        }
    }

    /**
     * Runs tasks in a new job in which rank 0 logs its transports, and leaves the job running. Returns the log. A fault
     * is not tried again, but throws.
     */
    public List<String> survey(
            Shape shape, McaSet mca, List<? extends Task> tasks, double deadline, Consumer<Reading> sink) {
        endLaunch();
        Attempt attempt =
                new Attempt(new Cluster.Launch(shape, mca, true), Work.of(shape, tasks), journaling("survey", sink));
        Cluster.Outcome outcome = attempt(attempt, NO_DEADLINE, deadline, false);
        if (outcome.ending() == Cluster.Ending.OUT_OF_TIME) {
            throw Failure.usage("the budget is too short to verify anything: it ran out during the first launch");
        }
        if (outcome.ending() != Cluster.Ending.FINISHED) {
            throw attempt.failure(outcome);
        }
        return outcome.log();
    }

    /**
     * Does work, and leaves its job running. The running job is used if it has this shape and these parameters;
     * otherwise a new job is started. The journal lists the readings under {@code purpose}.
     */
    public void ask(String purpose, Shape shape, McaSet mca, List<Work> work, double deadline, Consumer<Reading> sink) {
        work(shape, mca, work, deadline, deadline, journaling(purpose, sink));
    }

    /** Like {@link #ask}, but returns the readings. A crash or hang for which no step was blamed is left out. */
    List<Reading> answers(String purpose, Shape shape, McaSet mca, List<Work> work, double deadline) {
        List<Reading> readings = new ArrayList<>();
        ask(purpose, shape, mca, work, deadline, readings::add);
        readings.removeIf(reading -> reading.status() == Status.INTERRUPTED);
        return readings;
    }

    private Consumer<Reading> journaling(String purpose, Consumer<Reading> sink) {
        int number = journal.nextLaunch();
        return reading -> {
            journal.add(reading.observation(purpose, number), type);
            sink.accept(reading);
        };
    }

    /**
     * Like {@link #ask}, for a caller that journals the readings itself. The ranks begin no work after {@code finish},
     * and are stopped at {@code deadline}. Work also stays undone if lost hosts leave no room for the shape.
     */
    void work(Shape shape, McaSet mca, List<Work> work, double finish, double deadline, Consumer<Reading> sink) {
        List<Work> left = work;
        Map<List<Object>, Integer> failures = new HashMap<>();
        boolean careful = false;
        int fruitless = 0;
        int failedStarts = 0;
        while (!left.isEmpty() && fits(shape) && now() + waitFor(shape, mca) < finish) {
            Attempt attempt = new Attempt(new Cluster.Launch(shape, mca, false), left, sink);
            Cluster.Outcome outcome = attempt(attempt, finish, deadline, careful);
            if (outcome.ending() == Cluster.Ending.OUT_OF_TIME || outcome.ending() == Cluster.Ending.FINISHED) {
                return;
            }
            Attempt.Stop stop = attempt.stop().orElse(null);
            failedStarts = stop == null ? failedStarts + 1 : 0;
            fruitless = stop == null || stop.atOnce() ? fruitless + 1 : 0;
            if (failedStarts >= MAX_FAILED_STARTS || fruitless >= MAX_FRUITLESS_LAUNCHES) {
                if (!lostHosts.addAll(cluster.dropLostHosts())) {
                    throw attempt.failure(outcome);
                }
                failedStarts = 0;
                fruitless = 0;
            }
            left = attempt.unfinished();
            if (stop == null) {
                continue;
            }
            Reading death;
            // A fault that cannot be pinned on one step is narrowed down. First the teams, which are the parts of the
            // job that worked at once, take turns. Then a careful plan makes the ranks announce each contender.
            if (stop.inCompany() || stop.step() < 0) {
                death = new Reading(stop.work(), 0, Status.INTERRUPTED, List.of());
                left = stop.inCompany() ? left.stream().map(Work::alone).toList() : left;
                careful |= !stop.inCompany();
            } else if (failures.merge(List.of(stop.work(), stop.step()), 1, Integer::sum)
                    < failuresToBlame(stop.work().task(), outcome.ending())) {
                death = new Reading(stop.work(), stop.step(), Status.INTERRUPTED, List.of());
            } else {
                Status fault = outcome.ending() == Cluster.Ending.HUNG ? Status.HUNG : Status.CRASHED;
                death = new Reading(stop.work(), stop.step(), fault, List.of());
                left = without(left, stop.step());
            }
            deaths.computeIfAbsent(death.point(), _ -> new TreeSet<>())
                    .addAll(placement(shape).map(outcome::suspects).orElse(List.of()));
            sink.accept(death);
        }
    }

    /**
     * Returns how often a step must end in this way to be blamed. A legal call provokes writes outside a buffer, which
     * crash only now and then. So its first crash counts, since a second try that passes would show nothing.
     */
    private static int failuresToBlame(Task task, Cluster.Ending ending) {
        if (ending == Cluster.Ending.HUNG) {
            return HANGS_TO_BLAME;
        }
        return ending == Cluster.Ending.CRASHED && task instanceof Task.LegalCalls ? 1 : CRASHES_TO_BLAME;
    }

    /** Sends one plan to the ranks, after starting their job if need be. Ends the job unless the plan is finished. */
    private Cluster.Outcome attempt(Attempt attempt, double finish, double deadline, boolean careful) {
        Cluster.Launch launch = attempt.launch();
        Shape shape = launch.shape();
        double start = now();
        boolean starts = !isRunning(shape, launch.mca());
        Plan plan = new Plan(
                type,
                seeds.nextInt(),
                Math.min(1e9, finish - start - waitFor(shape, launch.mca())),
                careful,
                cores,
                attempt.parts());
        if (starts) {
            endLaunch();
            launches++;
            live = new Live(
                    shape,
                    launch.mca(),
                    cluster.start(new Cluster.Launch(shape, transport.pinning().with(launch.mca()), launch.verbose())));
        }
        boolean finished = false;
        try {
            Cluster.Outcome outcome =
                    requireNonNull(live).job().ask(plan, deadline, report -> attempt.accept(report, now()));
            attempt.placement().ifPresent(placement -> {
                placements.put(shape, placement);
                cores = cores.and(placement.cores());
            });
            peakResidentKib = Math.max(peakResidentKib, attempt.residentKib());
            finished = outcome.ending() == Cluster.Ending.FINISHED;
            if (finished && starts) {
                overheads.merge(shape.ranks(), attempt.workBegan() - start, (old, last) -> (old + last) / 2);
            }
            return outcome;
        } finally {
            if (!finished) {
                endLaunch();
            }
        }
    }

    /**
     * Returns the work that is left after step {@code index} of the first task was blamed. A blamed contender is
     * dropped from all timings of its collective. But if it is the timing's first contender, the baseline, or if the
     * task is no timing, just that task is dropped.
     */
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
