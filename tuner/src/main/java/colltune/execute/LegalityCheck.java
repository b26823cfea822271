package colltune.execute;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.model.Failure;
import colltune.model.Platform;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Texts;
import colltune.probe.CallKind;
import colltune.probe.Contender;
import colltune.probe.Task;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Runs every algorithm that a set may get through awkward but legal calls, on the installation at hand. Bugs with
 * derived types come and go between patch releases, so the catalog alone is not enough. Such a call can crash a rank,
 * so nothing else runs in the launch.
 */
public final class LegalityCheck {
    /** Algorithms have their own code for two ranks, for powers of two, and for other odd and even counts. */
    private static final List<Integer> RANK_COUNTS = List.of(2, 3, 4, 6, 7, 8);

    /** Small enough to cut the calls' buffers into several segments, and no multiple of an element. */
    private static final int SEGMENT = 64;

    /** A choice that failed. */
    public record Finding(Collective collective, Choice choice, Status status, CallKind kind) {
        @Override
        public String toString() {
            return collective + " " + Catalog.label(collective, choice.algorithm()) + ", which "
                    + (status == Status.WRONG
                            ? "gave a wrong result"
                            : status == Status.HUNG ? "hung" : "crashed or returned an error")
                    + " in a legal call with " + kind;
        }
    }

    private LegalityCheck() {}

    /** Tries every algorithm in the largest of a run's shapes that the hosts can hold, cut down to the ranks that this needs. */
    public static List<Finding> run(
            Testbed testbed, List<Shape> shapes, Collection<Collective> collectives, Set<Assumption> assumed) {
        for (Shape largest : shapes.reversed()) {
            Shape shape = new Shape(Math.min(largest.ranks(), RANK_COUNTS.getLast()), largest.ppn());
            List<Finding> findings =
                    run(testbed, shape, tasks(testbed.platform(), collectives, shape.ranks(), assumed));
            if (testbed.runner().fits(shape)) {
                return findings;
            }
        }
        throw Failure.machine("too few hosts are left to go on: nothing starts on "
                + Texts.list(testbed.runner().lostHosts()));
    }

    /** A task for each algorithm with its stock parameters, and one with the smallest. Each makes the calls that its own set allows. */
    public static List<Task.LegalCalls> tasks(
            Platform platform, Collection<Collective> collectives, int ranks, Set<Assumption> assumed) {
        List<Task.LegalCalls> tasks = new ArrayList<>();
        for (Collective collective : collectives) {
            for (Algorithm algorithm : platform.algorithms(collective)) {
                Choice stock = platform.forced(collective, algorithm);
                Choice smallest = stock;
                for (Parameter parameter : algorithm.parameters()) {
                    smallest = smallest.with(parameter, parameter == Parameter.SEGSIZE ? SEGMENT : 2);
                }
                Stream.of(stock, smallest)
                        .distinct()
                        .filter(choice -> platform.fault(collective, choice).isEmpty())
                        .forEach(choice -> {
                            Set<Assumption> condition = Catalog.needsInRange(collective, choice);
                            condition.addAll(assumed);
                            tasks.add(new Task.LegalCalls(
                                    collective,
                                    new Contender.Forced(choice),
                                    Stream.concat(RANK_COUNTS.stream(), Stream.of(ranks))
                                            .filter(count -> count <= ranks && algorithm.runsOn(count))
                                            .distinct()
                                            .toList(),
                                    CallKind.of(collective, condition)));
                        });
            }
        }
        return tasks;
    }

    /** Returns what failed. It has no deadline, since no rule may be written without it. */
    public static List<Finding> run(Testbed testbed, Shape shape, List<Task.LegalCalls> tasks) {
        List<Finding> findings = new ArrayList<>();
        testbed.runner()
                .run(shape, testbed.base(), Work.of(shape, tasks), Runner.NO_DEADLINE, Runner.NO_DEADLINE, reading -> {
                    if (!reading.ok()
                            && reading.task() instanceof Task.LegalCalls task
                            && task.contender() instanceof Contender.Forced(Choice choice)) {
                        // An interruption stands only if the fault does not recur.
                        findings.removeIf(earlier -> earlier.status() == Status.INTERRUPTED
                                && earlier.collective() == task.collective()
                                && earlier.choice().equals(choice));
                        findings.add(new Finding(
                                task.collective(),
                                choice,
                                reading.status(),
                                task.kinds().get(reading.step())));
                    }
                });
        return findings;
    }
}
