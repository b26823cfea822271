package colltune.measure;

import colltune.probe.Contender;
import colltune.probe.Status;
import colltune.probe.Task;
import java.util.List;

/** What one task, or one contender of a timing, gave. */
public record Reading(Task task, Contender contender, Status status, List<Double> values) {
    public boolean ok() {
        return status == Status.OK;
    }

    public double value() {
        return values.getFirst();
    }
}
