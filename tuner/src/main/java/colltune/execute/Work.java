package colltune.execute;

import colltune.model.Shape;
import colltune.probe.Task;
import java.util.List;

/**
 * A task for the {@link Executor}, to run on ranks that are laid out like a job of the given shape.
 *
 * @param inCompany whether other ranks of the launch may work at the same time, on other hosts
 */
public record Work(Shape shape, Task task, boolean inCompany) {
    public static List<Work> of(Shape shape, List<? extends Task> tasks) {
        return tasks.stream().map(task -> new Work(shape, task, false)).toList();
    }

    Work alone() {
        return new Work(shape, task, false);
    }
}
