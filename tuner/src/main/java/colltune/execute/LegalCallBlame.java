package colltune.execute;

import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import colltune.execute.LegalityCheck.Finding;
import colltune.model.Failure;
import colltune.model.Platform;
import colltune.model.Status;
import colltune.probe.CallKind;
import colltune.probe.Contender;
import colltune.probe.Task;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Decides for the {@link LegalityCheck} whose fault a failed legal call is, by giving the same call to the default. If
 * the default fails too, and no algorithm passes, the fault lies elsewhere in the installation and a rule cannot make
 * it worse. No algorithm is blamed then.
 *
 * <p>If some algorithm passes, an algorithm that fails is blamed even where the default fails too. The default may just
 * run the faulty algorithm at the small sizes of these calls, and a rule would bring the fault to sizes that are right
 * today.
 *
 * <p>The difference matters because a run bars a blamed algorithm from all rules, while a call with no algorithm to
 * blame only draws a warning. If the default gives a wrong result that is no known fault of Open MPI, the command ends.
 *
 * @param launch runs tasks, and returns for each failed task the first kind of call that it failed
 */
record LegalCallBlame(Platform platform, Function<List<Task.LegalCalls>, List<Finding>> launch) {

    /**
     * Runs the tasks, and returns a finding for each algorithm to blame. A failed call for which no algorithm is to
     * blame gets a finding that names the default.
     */
    List<Finding> of(List<Task.LegalCalls> tasks) {
        List<Finding> findings = new ArrayList<>();
        List<Task.LegalCalls> open = tasks;
        while (!open.isEmpty()) {
            findings.addAll(launch.apply(open));
            List<Finding> ofDefault = launch.apply(repeatsForDefault(open, findings)).stream()
                    .distinct()
                    .toList();
            List<Finding> excused = new ArrayList<>();
            for (Finding fault : ofDefault) {
                if (fault.status() == Status.WRONG && !isKnownToFail(fault.collective(), fault.kind())) {
                    throw Failure.wrongDefault("a legal " + fault.collective() + " with " + fault.kind());
                }
                if (tasks.stream().noneMatch(task -> passed(task, fault, findings))) {
                    findings.stream()
                            .filter(each -> each.collective() == fault.collective() && each.kind() == fault.kind())
                            .forEach(excused::add);
                    findings.add(fault);
                }
            }
            // A task ends at its first failure, so an excused algorithm has yet to make the calls after that.
            open = open.stream()
                    .flatMap(task -> failure(task, excused).map(fault -> after(task, fault.kind())).stream())
                    .filter(task -> !task.kinds().isEmpty())
                    .toList();
            findings.removeAll(excused);
        }
        return findings;
    }

    /** Returns tasks that give the default each kind of call that some algorithm has failed. */
    private static List<Task.LegalCalls> repeatsForDefault(List<Task.LegalCalls> tasks, List<Finding> findings) {
        return tasks.stream()
                .flatMap(task -> failure(task, findings)
                        .map(fault -> new Task.LegalCalls(
                                task.collective(), Contender.CONFIGURED, task.rankCounts(), List.of(fault.kind())))
                        .stream())
                .distinct()
                .toList();
    }

    /**
     * Whether the default is expected to get this kind of call wrong. Open MPI's built-in table, and han's pipeline,
     * run algorithms with known faults, and algorithms that are right only under an assumption. Such a wrong result
     * occurs on every cluster, and says nothing about this installation.
     */
    private boolean isKnownToFail(Collective collective, CallKind kind) {
        return !CallKind.of(collective, EnumSet.allOf(Assumption.class)).contains(kind)
                || (kind != CallKind.PREDEFINED
                        && platform.algorithms(collective).stream()
                                .anyMatch(algorithm -> platform.faults().stream()
                                        .anyMatch(fault ->
                                                fault.strikes(collective, platform.forced(collective, algorithm)))));
    }

    /** Whether a task has got right the kind of call that the default failed. */
    private static boolean passed(Task.LegalCalls task, Finding ofDefault, List<Finding> findings) {
        return task.collective() == ofDefault.collective()
                && task.kinds().contains(ofDefault.kind())
                && failure(task, findings)
                        .filter(own -> own.kind().compareTo(ofDefault.kind()) <= 0)
                        .isEmpty();
    }

    private static Optional<Finding> failure(Task.LegalCalls task, List<Finding> findings) {
        return findings.stream()
                .filter(finding -> finding.collective() == task.collective()
                        && finding.choice().equals(LegalityCheck.choice(task)))
                .findFirst();
    }

    /** Returns the task with only the kinds of call that come after the given kind. */
    private static Task.LegalCalls after(Task.LegalCalls task, CallKind kind) {
        List<CallKind> kinds = task.kinds();
        return new Task.LegalCalls(
                task.collective(),
                task.contender(),
                task.rankCounts(),
                kinds.subList(kinds.indexOf(kind) + 1, kinds.size()));
    }
}
