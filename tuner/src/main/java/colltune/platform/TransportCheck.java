package colltune.platform;

import colltune.algorithms.Mca;
import colltune.execute.Transport;
import colltune.launch.Installation;
import colltune.rules.Finding;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the faults of a transport that show without any timing, such as TCP inside a node or an unused InfiniBand port.
 * The transport is the pml and the btls that a launch has selected. {@code doctor}, {@code investigate}, {@code check
 * --live} and the quick checks before a run show the findings. Each finding is a warning that says what to do, and
 * stops nothing.
 */
public record TransportCheck(Installation installation) {

    /** The names of the MCA variables for transports, collectives, binding, mapping and waiting. */
    private static final Pattern RELEVANT = Pattern.compile(
            "(pml|btl|mtl|coll|smsc|opal_common_ucx|hwloc_base_(binding|cpu)|rmaps_base_mapping|mpi_(yield|leave|oversubscribe)).*");

    /**
     * Whether an MCA variable can change the speed of a collective. A run records such variables among its settings,
     * and {@code doctor} lists them and compares them between hosts.
     */
    public static boolean isRelevant(String name) {
        return RELEVANT.matcher(name).matches() && !name.contains("verbose") && !name.contains("warn");
    }

    /**
     * Returns the warnings about a transport.
     *
     * @param ports the active InfiniBand ports of the host whose rank selected the transport
     */
    public List<Finding> quick(Transport transport, List<String> ports) {
        List<Finding> findings = new ArrayList<>();
        if (transport.within().equals("tcp")) {
            String sm = installation.sharedMemory();
            findings.add(Finding.warning(
                    0,
                    "TCP is used inside a node, instead of shared memory: "
                            + (installation.enables("btl", sm)
                                    ? "btl " + sm + " did not start. Check that " + backingFolder()
                                            + " exists, is writable and has room"
                                    : setting("btl") + " leaves out " + sm + ". Add it, or remove that setting")));
        }
        unusedInfiniBand(transport, ports).ifPresent(findings::add);
        return findings;
    }

    /** The folder in which the shared-memory btl keeps its files. */
    public String backingFolder() {
        String folder = installation.value("btl_" + installation.sharedMemory() + "_backing_directory");
        return folder.isEmpty() ? "/dev/shm" : folder;
    }

    public String setting(String name) {
        return name + "=" + installation.value(name) + " (from " + installation.source(name) + ")";
    }

    private Optional<Finding> unusedInfiniBand(Transport transport, List<String> ports) {
        // Whether a btl drives InfiniBand. If no btl between hosts was seen, an enabled openib is taken to do so.
        boolean verbs = Stream.of("openib", "uct", "ofi")
                .anyMatch(btl -> transport.between().isEmpty()
                        ? btl.equals("openib") && installation.enables("btl", btl)
                        : transport.between().equals(btl));
        if (ports.isEmpty() || !transport.pml().equals("ob1") || verbs) {
            return Optional.empty();
        }
        String cure = !installation.has("pml", "ucx") && Mca.selects(installation.value("pml"), "ucx")
                ? "This build has no pml ucx: rebuild Open MPI with --with-ucx"
                : !Mca.selects(installation.value("pml"), "ucx")
                        ? setting("pml") + " leaves out ucx: remove that setting"
                        : "ucx withdrew: check with 'ucx_info -d' that UCX was built with verbs and sees the port";
        return Optional.of(Finding.warning(
                0,
                "the InfiniBand port " + String.join(", ", ports)
                        + " is active but not used: traffic between hosts goes over "
                        + (transport.between().isEmpty() ? "TCP" : transport.between()) + ". " + cure));
    }
}
