package colltune.rules;

/**
 * The kind of host that rules were measured on. Each part is empty if it is not known.
 *
 * @param partition of Slurm, or the queue of PBS
 * @param processor the first "model name" in /proc/cpuinfo
 * @param network the PCI device ids of its InfiniBand and other RDMA adapters, sorted, or "no RDMA"
 */
public record Hardware(String partition, String processor, String network) {
    public static final Hardware UNKNOWN = new Hardware("", "", "");
}
