package colltune.execute;

import colltune.model.Status;
import colltune.probe.Contender;
import colltune.probe.Task;
import java.util.List;

/** What one step of a task gave. The steps of a timing are its contenders. */
public record Reading(Work work, int step, Contender contender, Status status, List<Double> values) {
    public Task task() {
        return work.task();
    }

    public boolean ok() {
        return status == Status.OK;
    }

    public double value() {
        return values.getFirst();
    }
}
