package colltune.probe;

import colltune.algorithms.Datatype;
import java.util.List;

/**
 * One request to a running job.
 *
 * @param seconds no work is begun after this long. Each turn may take an equal share of what is left
 * @param careful announce every batch, so that a fault in the timed rounds names its contender
 *
 * @param parts in the order of their turns
 */
public record Plan(Datatype type, long seed, double seconds, boolean careful, CoreLimit cores, List<Part> parts) {
    /** What one team does. The teams of a turn work at once, while all other ranks sleep. Tasks are numbered through the whole plan. */
    public record Part(int turn, Team team, int firstTask, List<Task> tasks) {}

    public int turns() {
        return parts.isEmpty() ? 0 : parts.getLast().turn() + 1;
    }
}
