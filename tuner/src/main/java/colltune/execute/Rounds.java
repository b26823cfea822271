package colltune.execute;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import colltune.algorithms.Choice;
import colltune.decide.Entrant;
import colltune.decide.Experiment;
import colltune.decide.Timing;
import colltune.model.Candidate;
import colltune.model.Journal;
import colltune.model.LoadedSet;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Route;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Texts;
import colltune.probe.Contender;
import colltune.probe.Rules;
import colltune.probe.Task;
import colltune.rules.McaSet;
import colltune.stats.Budgets;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Runs experiments in rounds. A round has one fresh launch for each job that is needed. In it, an experiment is asked again after
 * each answer, until it wants nothing that this launch has not timed.
 */
public final class Rounds {

    /** Timings that share a job and its parameters. */
    private record Launch(Shape job, McaSet parameters) {}

    private record Asked(String purpose, Point point, Candidate candidate) {}

    private final Testbed testbed;
    private final Executor executor;
    private final Journal journal;
    private final Progress progress;
    private final String activity;
    private final IdentityHashMap<LoadedSet, Rules> rules = new IdentityHashMap<>();

    /** The launch of this round that is running, and its number in the journal. */
    private @Nullable Launch running;

    private int number;
    private int round;

    /** The first round takes the job that is running, if it has the right shape and parameters. */
    public Rounds(Testbed testbed, Progress progress, String activity) {
        this.testbed = testbed;
        this.executor = testbed.executor();
        this.journal = executor.journal();
        this.progress = progress;
        this.activity = activity;
    }

    /** Ends the last launch too. Returns whether the time was enough. */
    public boolean run(Experiment experiment, double deadline) {
        try {
            return runAndStay(List.of(experiment), deadline);
        } finally {
            executor.endLaunch();
        }
    }

    /** The experiments share each round, in their order. The last job stays alive. Returns whether the time was enough. */
    public boolean runAndStay(List<? extends Experiment> experiments, double deadline) {
        int leastRounds =
                experiments.stream().mapToInt(Experiment::leastRounds).max().orElse(1);
        boolean wanted = false;
        for (round = 0; round < 2 * Thresholds.MOST_ATTEMPTS; round++) {
            int since = journal.nextLaunch();
            int lost = executor.lostHosts().size();
            running = null;
            wanted = false;
            // Short of time, a round leaves its large sizes out rather than take the time of the rounds that a verdict
            // needs.
            double finish = share(deadline, Math.max(1, leastRounds - round));
            for (int i = 0; i < experiments.size(); i++) {
                wanted |= serve(experiments.get(i), since, share(finish, experiments.size() - i), deadline);
            }
            journal.requireRightDefault();
            if (journal.nextLaunch() == since && executor.lostHosts().size() == lost) {
                break;
            }
        }
        return !wanted || Double.isInfinite(deadline);
    }

    /** The end of the first of so many equal parts of the time that is left. */
    private double share(double end, int parts) {
        return executor.now() + (end - executor.now()) / parts;
    }

    /** Returns whether the experiment wanted anything. */
    private boolean serve(Experiment experiment, int since, double finish, double deadline) {
        Set<Asked> asked = new HashSet<>();
        Set<@Nullable Launch> over = new HashSet<>();
        Launch current = running;
        int requests = 0;
        while (true) {
            Map<Launch, List<Timing>> launches = group(experiment.next(since), asked);
            launches.keySet().removeAll(over);
            if (launches.isEmpty()) {
                return !asked.isEmpty();
            }
            if (!launches.containsKey(current)) {
                if (!asked.isEmpty()) {
                    over.add(current);
                }
                // Two setups go first in turn, so that a drift favours neither.
                List<Launch> order = List.copyOf(launches.keySet());
                current = round % 2 == 0 ? order.getFirst() : order.getLast();
                requests = 0;
            }
            List<Timing> timings = requireNonNull(launches.get(current));
            timings.forEach(timing -> timing.entrants()
                    .forEach(entrant -> asked.add(new Asked(timing.purpose(), timing.point(), entrant.name()))));
            if (!time(requireNonNull(current), timings, share(finish, launches.size()), deadline)
                    || ++requests == experiment.mostRequests()) {
                over.add(current);
            }
        }
    }

    /** What is new in this round, by the launch that it needs. A new entrant is timed beside the first, even if that was timed before. */
    private Map<Launch, List<Timing>> group(List<Timing> timings, Set<Asked> asked) {
        List<Timing> fitting = Timing.merged(timings).stream()
                .filter(timing -> executor.fits(timing.job()))
                .toList();
        Map<Shape, Shape> jobs = new HashMap<>();
        testbed.jobs()
                .of(fitting.stream()
                        .filter(timing -> !timing.realSize())
                        .map(Timing::job)
                        .toList())
                .forEach((job, shapes) -> shapes.forEach(shape -> jobs.put(shape, job)));
        Map<Launch, List<Timing>> launches = new LinkedHashMap<>();
        for (Timing timing : fitting) {
            Shape job = timing.realSize() ? timing.job() : requireNonNull(jobs.get(timing.job()));
            timing.entrants().stream()
                    .collect(groupingBy(Entrant::launch, LinkedHashMap::new, Collectors.toList()))
                    .forEach((parameters, entrants) -> {
                        Predicate<Entrant> isNew =
                                entrant -> !asked.contains(new Asked(timing.purpose(), timing.point(), entrant.name()));
                        if (entrants.stream().anyMatch(isNew)) {
                            launches.computeIfAbsent(
                                            new Launch(job, testbed.base().with(parameters)), _ -> new ArrayList<>())
                                    .add(timing.with(entrants.stream()
                                            .filter(isNew.or(entrants.getFirst()::equals))
                                            .toList()));
                        }
                    });
        }
        return launches;
    }

    /** Returns whether every timing was reached. */
    private boolean time(Launch launch, List<Timing> timings, double share, double deadline) {
        if (!launch.equals(running)) {
            if (round > 0 || running != null) {
                executor.endLaunch();
            }
            running = launch;
            // What a crash leaves to a further start keeps this number. It is no second look at the same points.
            number = journal.nextLaunch();
        }
        long others = timings.stream()
                .map(Timing::job)
                .filter(shape -> !shape.equals(launch.job()))
                .distinct()
                .count();
        progress.step(activity + " " + launch.job() + (others == 0 ? "" : " and " + Texts.count(others, "smaller job"))
                + ", launch " + (round + 1));
        // The executor drops a contender that keeps failing, so a reading is matched with its task without any.
        Map<Work, List<Timing>> open = new HashMap<>();
        List<Work> work = new ArrayList<>();
        for (Timing timing : timings) {
            Task task = task(timing);
            open.computeIfAbsent(new Work(timing.job(), task, false), _ -> new ArrayList<>())
                    .add(timing);
            work.add(new Work(
                    timing.job(),
                    task instanceof Task.Timing own
                            ? own.with(timing.entrants().stream()
                                    .map(this::contender)
                                    .distinct()
                                    .toList())
                            : task,
                    testbed.sideBySide()));
        }
        Set<Work> reached = new HashSet<>();
        double finish = Math.min(
                deadline,
                Math.max(
                        share,
                        executor.now() + Budgets.LEAST_LAUNCH * executor.waitFor(launch.job(), launch.parameters())));
        executor.work(launch.job(), launch.parameters(), work, finish, deadline, reading -> {
            Work key = new Work(
                    reading.work().shape(),
                    reading.task() instanceof Task.Timing own ? own.with(List.of()) : reading.task(),
                    false);
            reached.add(key);
            for (Timing timing : requireNonNull(open.get(key))) {
                timing.entrants().stream()
                        .filter(entrant -> contender(entrant).equals(reading.contender()))
                        .forEach(entrant -> record(timing, entrant, reading));
            }
        });
        return reached.size() == open.size();
    }

    private void record(Timing timing, Entrant entrant, Reading reading) {
        Point point = timing.point();
        Candidate candidate = entrant.name();
        // The default runs first. Where it has failed, no algorithm is to blame, and only this point is lost.
        boolean defaultFailed = journal.curves(timing.purpose(), point.workload())
                .flatMap(curves -> curves.failure(point.bytes(), Candidate.DEFAULT))
                .isPresent();
        Status status = defaultFailed
                        && !candidate.forced().isDefault()
                        && reading.status().disqualifies()
                ? Status.FAILED
                : reading.status();
        Observation observation = new Observation(
                timing.purpose(), point, candidate, number, status, reading.ok() ? reading.value() : Double.NaN);
        keep(observation);
        if (status.disqualifies() && !defaultFailed && candidate instanceof Candidate.Loaded) {
            entrant.set().ifPresent(set -> blameRules(set, observation));
        }
    }

    /** A call has failed in which several algorithms work together. Nothing shows which is at fault, so all that rules chose are barred. */
    private void blameRules(LoadedSet set, Observation fault) {
        Point point = fault.point();
        set.router()
                .route(fault.collective(), testbed.layout(point.series().shape()), point.bytes(), executor.type())
                .calls()
                .map(Route::call)
                .forEach(call -> {
                    Choice ruled = set.table().lookup(call);
                    if (!ruled.isDefault()) {
                        Point step = Point.of(
                                new Series(call.collective(), point.series().shape()),
                                point.workload().style(),
                                point.bytes());
                        keep(new Observation(
                                fault.purpose(), step, Candidate.of(ruled), number, fault.status(), Double.NaN));
                    }
                });
    }

    private void keep(Observation observation) {
        if (observation.status().disqualifies()
                && observation.candidate() instanceof Candidate.Tuned(Choice choice)
                && !journal.bars(observation.collective(), choice)) {
            progress.note("leaving out " + observation.fault());
        }
        journal.add(observation, executor.type());
    }

    private Contender contender(Entrant entrant) {
        return new Contender.Forced(
                entrant.forced(),
                entrant.set()
                        .map(set -> rules.computeIfAbsent(set, testbed::rules))
                        .orElse(null));
    }

    private Task task(Timing timing) {
        Point point = timing.point();
        return switch (point.workload().style()) {
            case PING_NEAR -> new Task.PingPong(1, point.bytes());
            case PING_FAR -> new Task.PingPong(timing.job().ranks() - 1, point.bytes());
            default ->
                new Task.Timing(
                        point.series().collective(),
                        point.series().shape().ranks(),
                        seats(point.series(), timing.job()),
                        point.bytes(),
                        point.workload().style(),
                        List.of());
        };
    }

    /**
     * Groups take a job's ranks in turn, and so spread over its hosts. Where that would move them into han's hands or out of
     * them, the series' rule would not steer them. Then they keep the series' own layout, on whole hosts.
     */
    private int seats(Series series, Shape job) {
        int ranks = series.shape().ranks();
        if (job.ppn() == 0 || job.ranks() == ranks) {
            return 0;
        }
        Series spread = new Series(series.collective(), new Shape(ranks, Math.ceilDiv(job.ppn(), job.ranks() / ranks)));
        return testbed.call(spread, 0).owner() == testbed.call(series, 0).owner()
                ? 0
                : Math.ceilDiv(ranks, job.ppn()) * job.ppn();
    }
}
