package colltune.rules;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The kind of host that rules were measured on. Each part is empty if it is not known.
 *
 * @param partition of Slurm, or the queue of PBS
 * @param processor the first "model name" in /proc/cpuinfo
 * @param network the PCI device ids of its InfiniBand and other RDMA adapters, sorted, or "no RDMA"
 */
public record Hardware(String partition, String processor, String network) {
    public static final Hardware UNKNOWN = new Hardware("", "", "");

    /** Names each part that is known of both and differs, as "part was X and is now Y". */
    public List<String> differences(Hardware now) {
        return Stream.of(
                        difference("partition", partition, now.partition),
                        difference("processor", processor, now.processor),
                        difference("network", network, now.network))
                .flatMap(Optional::stream)
                .toList();
    }

    private static Optional<String> difference(String part, String before, String now) {
        return before.isEmpty() || now.isEmpty() || before.equals(now)
                ? Optional.empty()
                : Optional.of(part + " was '" + before + "' and is now '" + now + "'");
    }

    /** With the other's parts where this has none. */
    public Hardware completedBy(Hardware other) {
        return new Hardware(
                partition.isEmpty() ? other.partition : partition,
                processor.isEmpty() ? other.processor : processor,
                network.isEmpty() ? other.network : network);
    }
}
