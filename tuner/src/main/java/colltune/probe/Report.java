package colltune.probe;

import colltune.model.Status;
import java.util.BitSet;
import java.util.List;

/** A line that a rank prints for the controller. */
public sealed interface Report {

    /**
     * Where a rank runs.
     *
     * @param cores the physical cores that it may use
     * @param checksum of the plan's files; 0 for each that cannot be read
     * @param network the PCI device ids of its host's InfiniBand and other RDMA adapters
     * @param machine tells the running kernel from all others
     * @param ports the active InfiniBand ports of its host. Only rank 0 looks for them
     */
    record Rank(
            int rank,
            int worldSize,
            String host,
            BitSet cores,
            long checksum,
            String processor,
            String network,
            String machine,
            List<String> ports)
            implements Report {}

    /** Work on a contender starts. Contender -1 stands for all of them, in the timed rounds. */
    record Begin(int task, int contender) implements Report {}

    record Result(int task, int contender, Status status, List<Double> values) implements Report {}

    /** The plan is done, or its time is up. */
    record End(long residentKib) implements Report {}

    /** The plan cannot run. */
    record Abort(String message) implements Report {}
}
