package colltune.probe;

import colltune.algorithms.Datatype;
import java.util.List;

/**
 * What one launch does.
 *
 * @param seconds no work is begun after this long
 * @param careful announce every batch, so that a fault in the timed rounds names its contender
 * @param files each rank reports a checksum of these, and the launch stops unless all agree
 */
public record Plan(
        int ranks, Datatype type, long seed, double seconds, boolean careful, List<String> files, List<Task> tasks) {}
