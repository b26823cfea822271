package colltune.probe;

import colltune.algorithms.Datatype;
import java.util.List;

/**
 * One request to a running launch from the controller, the colltune process that the user started. All work of the
 * ranks, whether a timing or a check, is asked for in this form, and is answered with {@link Report}s. A plan runs in
 * turns. In each turn, one or more {@link Team}s of ranks work through their tasks at the same time, while all other
 * ranks sleep.
 *
 * @param type the datatype of plain timed calls, canaries and traces. It is the same in all plans of a launch
 * @param seed decides the order in which the contenders of a timing, such as several algorithms, are timed
 * @param seconds no work is begun after this long. Each turn may take an equal share of the time that is left
 * @param careful whether to announce every timed batch, so that a crash or hang can be blamed on one contender. It is
 *     set for the retry after such a fault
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
