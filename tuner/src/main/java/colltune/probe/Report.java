package colltune.probe;

import colltune.model.Status;
import java.util.BitSet;
import java.util.List;

/**
 * A line that the ranks of a launch print for the controller, the colltune process that started them. The controller
 * sends the ranks a {@link Plan}, which holds numbered {@link Task}s. A timing task compares contenders, such as the
 * default and a forced algorithm. Every rank prints its own {@link Rank} line; {@link Wire} defines the text of all
 * lines.
 */
public sealed interface Report {

    /**
     * Where a rank runs. Every rank prints this once, at its start. The controller checks from these lines that the
     * ranks were placed as it asked, and that they see the same files.
     *
     * @param cores the physical cores that the rank may use
     * @param checksum the {@link Host#checksum} of the files that all ranks must see alike
     * @param network the PCI device ids of the host's InfiniBand and other RDMA adapters
     * @param machine the kernel's boot id, which hosts share if they are containers on one machine
     * @param ports the host's active InfiniBand ports. Only rank 0 looks for them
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

    /**
     * Says that work on a contender starts, so that the controller can blame a crash or hang on that contender.
     * Each contender is first checked alone. Then all take turns in the timed rounds, for which the contender is -1.
     */
    record Begin(int task, int contender) implements Report {}

    /** The outcome of a task for one contender. Each kind of {@link Task} says what its values are. */
    record Result(int task, int contender, Status status, List<Double> values) implements Report {}

    /**
     * The plan is done, or its time is up. A job with the wrong rank count, or whose ranks see different files, prints
     * this without running any plan.
     *
     * @param residentKib the highest peak of resident memory among the ranks
     */
    record End(long residentKib) implements Report {}

    /** A rank cannot go on and exits. The message says why. */
    record Abort(String message) implements Report {}
}
