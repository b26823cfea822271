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
 * Turns the timings that experiments ask for into launches, and writes the times into the journal. An experiment reads
 * the journal and says what to time next. The search, the verification and the closing launches of a run are
 * experiments. So are the comparisons of a night, {@code compare}, {@code check --live} and {@code investigate}. An
 * algorithm that crashes, hangs or is wrong is entered as a fault, which bars it from the rules.
 *
 * <p>It works in rounds, and a round has one fresh launch for each job that is needed. While a launch is up, the
 * experiment is asked again after each answer, until it wants nothing that this launch has not timed.
 *
 * <p>A timing compares entrants at one call. An entrant is a forced algorithm, a set of rules or a launch's MCA
 * parameters; the journal names it by a candidate, and the ranks run it as a contender.
 */
public final class Rounds {

    /** The job shape and MCA parameters of a launch. Timings that agree in both can share the launch. */
    private record Launch(Shape job, McaSet parameters) {}

    /** A candidate at one point that has been requested in this round, and is not requested again. */
    private record Asked(String purpose, Point point, Candidate candidate) {}

    private final Testbed testbed;
    private final Executor executor;
    private final Journal journal;
    private final Progress progress;

    /** The start of each progress line, such as "verifying". */
    private final String activity;

    private final IdentityHashMap<LoadedSet, Rules> rules = new IdentityHashMap<>();

    /** The launch of this round that is running, and its number in the journal. */
    private @Nullable Launch running;

    private int number;
    private int round;

    /** Prepares the rounds. The first round reuses the running job, if it has the right shape and parameters. */
    public Rounds(Testbed testbed, Progress progress, String activity) {
        this.testbed = testbed;
        this.executor = testbed.executor();
        this.journal = executor.journal();
        this.progress = progress;
        this.activity = activity;
    }

    /** Runs one experiment, and then ends the last launch. Returns whether the time was enough. */
    public boolean run(Experiment experiment, double deadline) {
        try {
            return runAndStay(List.of(experiment), deadline);
        } finally {
            executor.endLaunch();
        }
    }

    /**
     * Runs several experiments, which take their turns in each round in the given order. Leaves the last job running.
     * Returns whether the time was enough.
     */
    public boolean runAndStay(List<? extends Experiment> experiments, double deadline) {
        int leastRounds =
                experiments.stream().mapToInt(Experiment::leastRounds).max().orElse(1);
        boolean wanted = false;
        for (round = 0; round < 2 * Thresholds.MOST_ATTEMPTS; round++) {
            int since = journal.nextLaunch();
            int lost = executor.lostHosts().size();
            running = null;
            wanted = false;
            // A verdict needs several rounds. So when time is short, a round leaves its large sizes out and does not
            // take the time of the later rounds.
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

    /** Splits the time from now until {@code end} into equal parts, and returns when the first part ends. */
    private double share(double end, int parts) {
        return executor.now() + (end - executor.now()) / parts;
    }

    /**
     * Times what one experiment wants in this round. Returns whether the experiment wanted anything.
     *
     * @param since the journal's number for the first launch of this round
     * @param finish when the experiment's share of the time ends
     */
    private boolean serve(Experiment experiment, int since, double finish, double deadline) {
        Set<Asked> asked = new HashSet<>();
        // The launches that take no more requests in this round.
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
                // The order of the launches alternates between rounds, so that a drift favours neither of two setups.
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

    /**
     * Groups the timings by the launch that they need, without the entrants that this round has already requested. A
     * timing's first entrant is the baseline, so it is timed again beside each new entrant.
     */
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

    /** Runs timings in one launch, and records the results. Returns whether every timing was reached. */
    private boolean time(Launch launch, List<Timing> timings, double share, double deadline) {
        if (!launch.equals(running)) {
            if (round > 0 || running != null) {
                executor.endLaunch();
            }
            running = launch;
            // If the job crashes and is started again, the remaining work keeps this launch number, because that work
            // is not a second measurement of the same points.
            number = journal.nextLaunch();
        }
        long others = timings.stream()
                .map(Timing::job)
                .filter(shape -> !shape.equals(launch.job()))
                .distinct()
                .count();
        progress.step(activity + " " + launch.job() + (others == 0 ? "" : " and " + Texts.count(others, "smaller job"))
                + ", launch " + (round + 1));
        // The executor drops a contender that keeps failing from its tasks. So the key that matches a reading with its
        // timings is the task with an empty list of contenders.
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

    /** Enters one entrant's reading into the journal. If a set of rules has failed, its algorithms are blamed too. */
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

    /**
     * Bars every algorithm that the set's rules chose for a failed call. Several algorithms can work together in one
     * call, as in han's steps, and nothing shows which of them is at fault.
     */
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
     * Returns how a job is split into groups, the equal communicators that all run a series at once. The result is the
     * {@code seats} of a {@link Task.Timing}.
     *
     * <p>Usually it is 0: the job's ranks are dealt out to the groups in turn, so each group spreads over the hosts.
     * But spreading can change whether han or tuned gets the call, and then the series' rule would not steer the
     * groups. In that case the groups keep the series' layout, and the result is the rank count of the whole hosts that
     * one group needs.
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
