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
 * Makes every launch, and keeps its job alive for further work until the launch is ended. All answers go into the journal.
 *
 * <p>It gets tasks done in spite of faults. A crash or a hang is recorded and tried again, since a killed rank, a lost host or
 * a suspended job looks the same. Only one that keeps recurring at the same step is that step's fault, but in a legal
 * call one crash is enough. The rest goes on in another launch, without any host that has gone.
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
    private final NavigableMap<Integer, Double> overheads = new TreeMap<>();
    private final List<String> lostHosts = new ArrayList<>();
    private final Map<Point, Set<String>> deaths = new HashMap<>();

    private Journal journal = new Journal();
    private Transport transport = Transport.UNKNOWN;
    private @Nullable Live live;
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

    /** Tells it the transport that launches select, so that later ones start sooner and hold only the shapes that they should. */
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

    /** The seconds that a launch takes apart from its tasks, judged by the launches so far. */
    public double overhead(Shape shape) {
        Map.Entry<Integer, Double> known = overheads.ceilingEntry(shape.ranks());
        known = known == null ? overheads.lastEntry() : known;
        return known == null ? 0 : known.getValue() * (0.4 + 0.6 * shape.ranks() / known.getKey());
    }

    /** The same for the next work, which is nothing if its job is running. */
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

    /** Starts a job in which rank 0 logs its transports, and leaves it running. Returns the log. */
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

    /** Does work in the running job if that has this shape and these parameters, or else in a new one, and leaves it running. */
    public void ask(String purpose, Shape shape, McaSet mca, List<Work> work, double deadline, Consumer<Reading> sink) {
        work(shape, mca, work, deadline, deadline, journaling(purpose, sink));
    }

    /** The same, but it returns the last reading of each step: a crash or hang that did not recur is left out. */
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
     * Like {@link #ask}, for a caller that journals the readings itself. It aims to be done by {@code finish}, and gives up at {@code deadline}
     * or when the shape no longer fits.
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
            // A fault that cannot be pinned on one step is narrowed down: first to one team, and then to one contender.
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

    /** Legal calls provoke writes outside a buffer, which crash only now and then. So a second try that passes shows nothing. */
    private static int failuresToBlame(Task task, Cluster.Ending ending) {
        if (ending == Cluster.Ending.HUNG) {
            return HANGS_TO_BLAME;
        }
        return ending == Cluster.Ending.CRASHED && task instanceof Task.LegalCalls ? 1 : CRASHES_TO_BLAME;
    }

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
