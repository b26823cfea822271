package colltune.measure;

import colltune.probe.Contender;
import java.util.List;
import colltune.probe.Status;
import colltune.probe.Task;
/** What one task, or one contender of a timing, gave. */
public record Reading(Task task, Contender contender, Status status, List<Double> values) {
    public boolean ok() {
        return status == Status.OK;
    }

    public double value() {
        return values.getFirst();
    }
}
