package colltune.execute;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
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
    public record Finding(Series series, Choice choice, Status status, CallKind kind) {
        @Override
        public String toString() {
            return series.collective() + " " + Catalog.label(series.collective(), choice.algorithm()) + ", which "
                    + (status == Status.WRONG
                            ? "gave a wrong result"
                            : status == Status.HUNG ? "hung" : "crashed or returned an error")
                    + " in a legal call with " + kind;
        }
    }

    private LegalityCheck() {}

    /** The launch to use for a run whose largest shape is this. */
    public static Shape shape(Shape largest) {
        return new Shape(Math.min(largest.ranks(), RANK_COUNTS.getLast()), largest.ppn());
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
        for (Reading reading : testbed.runner().run(shape, testbed.base(), tasks, Runner.NO_DEADLINE)) {
            if (!reading.ok()
                    && reading.task() instanceof Task.LegalCalls task
                    && task.contender() instanceof Contender.Forced(Choice choice)) {
                findings.add(new Finding(
                        new Series(task.collective(), shape),
                        choice,
                        reading.status(),
                        task.kinds().get(reading.step())));
            }
        }
        return findings;
    }
}
