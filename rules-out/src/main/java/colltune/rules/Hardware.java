package colltune.rules;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The kind of host that rules were measured on. Each part is the empty string if it is not known.
 *
 * <p>It is stored with each run and release. A night compares it to find the site for its hosts, and a resumed run and
 * {@code fit} compare it so as not to mix times from different hardware. The scripts of a release compare it with a
 * job's host before they give the job a set.
 *
 * @param partition the Slurm partition or the PBS queue
 * @param processor the first "model name" in /proc/cpuinfo
 * @param network the sorted PCI device ids of the host's InfiniBand and other RDMA adapters, or "no RDMA"
 */
public record Hardware(String partition, String processor, String network) {
    public static final Hardware UNKNOWN = new Hardware("", "", "");

    /** Describes each part that has changed, as "partition was 'a' and is now 'b'". Unknown parts are skipped. */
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

    /** This hardware, with each unknown part taken from {@code other}. */
    public Hardware completedBy(Hardware other) {
        return new Hardware(
                partition.isEmpty() ? other.partition : partition,
                processor.isEmpty() ? other.processor : processor,
                network.isEmpty() ? other.network : network);
    }
}
