package colltune.execute;

import colltune.model.Shape;
import colltune.probe.Task;
import java.util.List;

/**
 * A task, for ranks that are laid out like a job of this shape.
 *
 * @param inCompany whether others may work meanwhile, on other hosts
 */
public record Work(Shape shape, Task task, boolean inCompany) {
    public static List<Work> of(Shape shape, List<? extends Task> tasks) {
        return tasks.stream().map(task -> new Work(shape, task, false)).toList();
    }

    Work alone() {
        return new Work(shape, task, false);
    }
}
