package colltune.execute;

import static java.util.Objects.requireNonNull;

import colltune.decide.Experiment;
import colltune.decide.Request;
import colltune.model.Candidate;
import colltune.model.Han;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Texts;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The loop that runs an experiment: it packs the requests into launches, shares the time among them, and journals what they give. */
public record Executor(Testbed testbed, Journal journal) {
    /** A launch gets at least this many times its start-up, where the deadline allows. */
    private static final double LEAST_WORTH = 1.3;

    /** The requests that one job serves. They share their purpose and parameters. */
    private record Launch(Shape job, List<Request> requests) {}

    /** A timing, as the runner's readings are matched with it. The runner drops a contender that keeps failing, so it has none. */
    private record Key(Shape shape, Task task) {
        static Key of(Work work) {
            return new Key(
                    work.shape(), work.task() instanceof Task.Timing timing ? timing.with(List.of()) : work.task());
        }

        Work work(boolean inCompany, List<Contender> contenders) {
            return new Work(shape, task instanceof Task.Timing timing ? timing.with(contenders) : task, inCompany);
        }
    }

    /** Returns whether the time was enough. */
    public boolean run(Experiment experiment, double deadline, Progress progress, String activity) {
        Runner runner = testbed.runner();
        boolean enough = true;
        for (int round = 0; round < 2 * Thresholds.MOST_ATTEMPTS; round++) {
            List<Launch> launches = pack(experiment.next(journal));
            double whole = launches.stream().mapToDouble(this::weight).sum();
            double left = whole;
            int first = journal.nextLaunch();
            for (Launch launch : launches) {
                int others = launch.requests().size() - 1;
                progress.step(
                        activity + " " + launch.job()
                                + (others == 0 ? "" : " and " + Texts.count(others, "smaller job")) + ", launch "
                                + (round + 1),
                        (round + 1 - left / whole) / Math.max(experiment.usualRounds(), round + 1.5));
                // Short of time, a launch leaves its large sizes out rather than take the time of the rounds that a
                // verdict needs.
                double ahead = left + Math.max(0, experiment.leastRounds() - 1 - round) * whole;
                double share = (deadline - runner.now()) * weight(launch) / ahead;
                double finish =
                        Math.min(deadline, runner.now() + Math.max(share, LEAST_WORTH * runner.overhead(launch.job())));
                left -= weight(launch);
                enough &= run(launch, finish, deadline, progress) || !runner.fits(launch.job());
            }
            if (journal.nextLaunch() == first && launches.stream().allMatch(launch -> runner.fits(launch.job()))) {
                break;
            }
        }
        return enough || Double.isInfinite(deadline);
    }

    private List<Launch> pack(List<Request> requests) {
        Map<List<Object>, Map<Shape, Request>> alike = new LinkedHashMap<>();
        requests.stream()
                .filter(request -> testbed.runner().fits(request.shape()))
                .forEach(request -> alike.computeIfAbsent(
                                List.of(
                                        request.purpose(),
                                        request.parameters(),
                                        Optional.of(request.shape()).filter(_ -> request.realSize())),
                                _ -> new HashMap<>())
                        .put(request.shape(), request));
        List<Launch> launches = new ArrayList<>();
        for (Map<Shape, Request> byShape : alike.values()) {
            testbed.jobs()
                    .of(byShape.keySet())
                    .forEach((job, shapes) -> launches.add(new Launch(
                            job,
                            shapes.stream()
                                    .map(shape -> requireNonNull(byShape.get(shape)))
                                    .toList())));
        }
        return launches;
    }

    private double weight(Launch launch) {
        return (0.01 + testbed.runner().overhead(launch.job()))
                * Math.sqrt(launch.requests().size());
    }

    /** Returns whether every timing was reached. */
    private boolean run(Launch launch, double finish, double deadline, Progress progress) {
        Runner runner = testbed.runner();
        Han han = testbed.han();
        // Two layouts of a rank count can ask for the same groups. Those are timed once, for both.
        Map<Key, List<Request.Timing>> asked = new LinkedHashMap<>();
        for (Request request : launch.requests()) {
            for (Request.Timing timing : request.timings()) {
                Key key = new Key(request.shape(), task(timing, request.shape(), han));
                asked.computeIfAbsent(key, _ -> new ArrayList<>()).add(timing);
            }
        }
        List<Work> work = asked.entrySet().stream()
                .map(own -> own.getKey()
                        .work(
                                testbed.sideBySide(),
                                own.getValue().stream()
                                        .flatMap(timing ->
                                                timing.candidates().stream().map(each -> contender(each, timing, han)))
                                        .distinct()
                                        .toList()))
                .toList();
        Request request = launch.requests().getFirst();
        Set<Key> reached = new HashSet<>();
        // What a crash leaves to a further start keeps this number. It is no second look at the same points.
        int number = journal.nextLaunch();
        runner.run(launch.job(), testbed.parameters(request.parameters()), work, finish, deadline, reading -> {
            Key key = Key.of(reading.work());
            for (Request.Timing timing : requireNonNull(asked.get(key))) {
                timing.candidates().stream()
                        .filter(each -> contender(each, timing, han).equals(reading.contender()))
                        .findFirst()
                        .ifPresent(candidate ->
                                record(request.purpose(), timing.point(), candidate, number, reading, progress));
            }
            reached.add(key);
        });
        return reached.size() == asked.size();
    }

    private void record(
            String purpose, Point point, Candidate candidate, int launch, Reading reading, Progress progress) {
        // The default runs first. Where it has failed, no algorithm is to blame, and only this point is lost.
        boolean excused = candidate instanceof Candidate.Tuned
                && journal.curves(purpose, point.workload())
                        .flatMap(curves -> curves.failure(point.bytes(), Candidate.DEFAULT))
                        .isPresent();
        Status status = excused && reading.status().disqualifies() ? Status.FAILED : reading.status();
        Observation observation =
                new Observation(purpose, point, candidate, launch, status, reading.ok() ? reading.value() : Double.NaN);
        if (status.disqualifies()
                && !candidate.forced().isDefault()
                && !journal.bars(observation.collective(), candidate.forced())) {
            progress.note("leaving out " + observation.fault());
        }
        journal.add(observation, testbed.runner().type());
    }

    /** Beside a loaded set, the default needs a communicator that ignores the set. Beside forced choices, the site's rule is forced too. */
    private Contender contender(Candidate candidate, Request.Timing timing, Han han) {
        if (!candidate.equals(Candidate.DEFAULT)) {
            return new Contender.Forced(candidate.forced());
        }
        Point point = timing.point();
        return timing.candidates().contains(Candidate.LOADED)
                ? new Contender.Stock(testbed.platform().stockVariables())
                : new Contender.Forced(testbed.platform()
                        .today(han.call(
                                point.series(), point.bytes(), testbed.runner().type())));
    }

    private static Task task(Request.Timing timing, Shape job, Han han) {
        Point point = timing.point();
        return switch (point.workload().style()) {
            case PING_NEAR -> new Task.PingPong(1, point.bytes());
            case PING_FAR -> new Task.PingPong(job.ranks() - 1, point.bytes());
            default ->
                new Task.Timing(
                        point.series().collective(),
                        point.series().shape().ranks(),
                        seats(point.series(), job, han),
                        point.bytes(),
                        point.workload().style(),
                        List.of());
        };
    }

    /**
     * Groups take a job's ranks in turn, and so spread over its hosts. Where that would move them into han's hands or out
     * of them, the series' rule would not steer them. Then they keep the series' own layout, on whole hosts.
     */
    private static int seats(Series series, Shape job, Han han) {
        int ranks = series.shape().ranks();
        if (job.ppn() == 0 || job.ranks() == ranks) {
            return 0;
        }
        Series spread = new Series(series.collective(), new Shape(ranks, Math.ceilDiv(job.ppn(), job.ranks() / ranks)));
        return han.owns(spread) == han.owns(series) ? 0 : Math.ceilDiv(ranks, job.ppn()) * job.ppn();
    }
}
