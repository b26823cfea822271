package colltune.execute;

import static java.util.Objects.requireNonNull;

import colltune.decide.Experiment;
import colltune.decide.Request;
import colltune.model.Candidate;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Progress;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.probe.Contender;
import colltune.probe.Task;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The loop that runs an experiment: it asks for launches, shares the time among them, and journals what they give. */
public record Executor(Testbed testbed, Journal journal) {
    /** Returns whether the time was enough. */
    public boolean run(Experiment experiment, double deadline, Progress progress, String activity) {
        Runner runner = testbed.runner();
        boolean enough = true;
        for (int round = 0; round < 2 * Thresholds.MOST_ATTEMPTS; round++) {
            List<Request> requests = experiment.next(journal).stream()
                    .filter(request -> runner.fits(request.shape()))
                    .toList();
            double whole = requests.stream().mapToDouble(this::weight).sum();
            double left = whole;
            int first = journal.nextLaunch();
            for (Request request : requests) {
                progress.step(
                        activity + " " + request.shape() + ", launch " + (round + 1),
                        (round + 1 - left / whole) / Math.max(experiment.usualRounds(), round + 1.5));
                // Short of time, a launch leaves its large sizes out rather than take the time of the rounds that a
                // verdict needs.
                double ahead = left + Math.max(0, Thresholds.LEAST_LAUNCHES - 1 - round) * whole;
                double finish = runner.now() + (deadline - runner.now()) * weight(request) / ahead;
                left -= weight(request);
                enough &= launch(request, finish, deadline, progress) || !runner.fits(request.shape());
            }
            if (journal.nextLaunch() == first) {
                break;
            }
        }
        return enough || Double.isInfinite(deadline);
    }

    private double weight(Request request) {
        return 0.01 + testbed.runner().overhead(request.shape());
    }

    /** Returns whether every timing was reached. */
    private boolean launch(Request request, double finish, double deadline, Progress progress) {
        Runner runner = testbed.runner();
        Map<Task, Request.Timing> asked = new LinkedHashMap<>();
        List<Task> tasks = new ArrayList<>();
        for (Request.Timing timing : request.timings()) {
            tasks.add(task(
                    timing,
                    timing.candidates().stream()
                            .map(candidate -> contender(candidate, timing))
                            .toList(),
                    request.shape()));
            asked.put(withoutContenders(tasks.getLast()), timing);
        }
        Set<Point> reached = new HashSet<>();
        Map<Integer, Integer> launches = new HashMap<>();
        runner.run(request.shape(), testbed.base().with(request.parameters()), tasks, finish, deadline, reading -> {
            Request.Timing timing = requireNonNull(asked.get(withoutContenders(reading.task())));
            Candidate candidate = timing.candidates().stream()
                    .filter(each -> contender(each, timing).equals(reading.contender()))
                    .findFirst()
                    .orElseThrow();
            // Where the default itself fails, no candidate is to blame, and only this point is lost.
            Status status =
                    candidate.equals(Candidate.DEFAULT) && reading.status().disqualifies()
                            ? Status.FAILED
                            : reading.status();
            Observation observation = new Observation(
                    request.purpose(),
                    timing.point(),
                    candidate,
                    launches.computeIfAbsent(runner.launches(), _ -> journal.nextLaunch()),
                    status,
                    reading.ok() ? reading.value() : Double.NaN);
            if (status.disqualifies()
                    && !candidate.forced().isDefault()
                    && !journal.bars(observation.collective(), candidate.forced())) {
                progress.note("leaving out " + observation.fault());
            }
            journal.add(observation, runner.type());
            reached.add(timing.point());
        });
        return reached.size() == asked.size();
    }

    /** Beside a loaded set, the default needs a communicator that ignores the set. */
    private Contender contender(Candidate candidate, Request.Timing timing) {
        return candidate.equals(Candidate.DEFAULT) && timing.candidates().contains(Candidate.LOADED)
                ? new Contender.Stock(testbed.platform().stockVariables())
                : new Contender.Forced(candidate.forced());
    }

    private static Task task(Request.Timing timing, List<Contender> contenders, Shape launch) {
        Point point = timing.point();
        return switch (point.workload().style()) {
            case PING_NEAR -> new Task.PingPong(1, point.bytes());
            case PING_FAR -> new Task.PingPong(launch.ranks() - 1, point.bytes());
            default ->
                new Task.Timing(
                        point.series().collective(),
                        point.series().shape().ranks(),
                        point.bytes(),
                        point.workload().style(),
                        contenders);
        };
    }

    /** The runner drops a contender that keeps failing, so a task is recognised without them. */
    private static Task withoutContenders(Task task) {
        return task instanceof Task.Timing timing ? timing.with(List.of()) : task;
    }
}
