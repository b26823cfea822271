package colltune.probe;

import colltune.algorithms.Datatype;
import java.util.List;

/**
 * One request from the controller to a running job. A plan runs in turns. In each turn, one or more {@link Team}s work
 * through their tasks at the same time, while all other ranks sleep.
 *
 * @param seconds no work is begun after this long. Each turn may take an equal share of the time that is left
 * @param careful whether to announce every timed batch, so that a crash or hang can be blamed on one contender
 * @param parts what each team does, in the order of the turns
 */
public record Plan(Datatype type, long seed, double seconds, boolean careful, CoreLimit cores, List<Part> parts) {
    /**
     * The tasks of one team in one turn.
     *
     * @param firstTask the number of this part's first task. Tasks are numbered through the whole plan
     */
    public record Part(int turn, Team team, int firstTask, List<Task> tasks) {}

    public int turns() {
        return parts.isEmpty() ? 0 : parts.getLast().turn() + 1;
    }
}
