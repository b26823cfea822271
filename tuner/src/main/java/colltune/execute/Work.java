package colltune.execute;

import colltune.model.Shape;
import colltune.probe.Task;
import java.util.List;

/**
 * A task for the {@link Executor}, such as a timing or a check, to run on ranks that are laid out like a job of the
 * given shape. Those ranks may be only a part of the launch: work for 8 ranks at 4 per host takes two hosts of a job of
 * 32 ranks at 4 per host.
 *
 * @param inCompany whether other ranks of the launch may work at the same time, on other hosts
 */
public record Work(Shape shape, Task task, boolean inCompany) {
    /** Returns work during which all other ranks of the launch sleep. */
    public static List<Work> of(Shape shape, List<? extends Task> tasks) {
        return tasks.stream().map(task -> new Work(shape, task, false)).toList();
    }

    Work alone() {
        return new Work(shape, task, false);
    }
}
