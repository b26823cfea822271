package colltune.platform;

import colltune.execute.Transport;
import colltune.probe.Task;
import colltune.scheduler.Allocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.TreeSet;

/**
 * A number about a cluster that is kept in a file of the user's cache, so that {@code tune --dry-run} can forecast a
 * run's duration without a launch. Runs and {@code doctor} write the numbers.
 */
public record CachedNumber(Path file) {
    /**
     * The duration of the last whole run divided by its forecast: 1.2 if it took 12 minutes instead of 10. There is one
     * number for each Open MPI installation and way of starting ranks, whichever collectives were tuned.
     */
    public static CachedNumber pace(Machine machine) {
        return of(machine, "pace", machine.describe());
    }

    /**
     * The bandwidth between two hosts, in gigabits a second. A scheduler gives different hosts each time, so in a batch
     * job the number is kept for the partition instead of the hosts.
     */
    public static CachedNumber link(Machine machine) {
        return ofTheNetwork(machine, "link");
    }

    /**
     * Keeps whether jobs on these hosts get pml ucx, as 1 or 0. Under ucx a run has more launches: UCX picks its
     * protocols by the layout of the whole launch, so a part of a launch cannot always stand in for a smaller job.
     */
    public static void transport(Machine machine, Transport transport) {
        ofTheNetwork(machine, "ucx").keep(transport.pml().equals("ucx") ? 1 : 0);
    }

    /** The transport that was kept: pml ucx, or unknown if it was another pml or none has been kept. */
    public static Transport transport(Machine machine) {
        return ofTheNetwork(machine, "ucx").value().orElse(0) > 0 ? Transport.UCX_PML : Transport.UNKNOWN;
    }

    private static CachedNumber ofTheNetwork(Machine machine, String kind) {
        Map<String, String> environment = machine.options().environment();
        return of(
                machine,
                kind,
                Allocation.isScheduled(environment)
                        ? Allocation.partition(environment)
                        : new TreeSet<>(machine.allocation().slots().keySet()));
    }

    private static CachedNumber of(Machine machine, String kind, Object key) {
        return new CachedNumber(machine.options()
                .cache()
                .resolve(kind)
                .resolve(HexFormat.of().toHexDigits((machine.identity() + " " + key).hashCode())));
    }

    /** Keeps the speed that a ping-pong between two hosts has shown. */
    public static void link(Machine machine, Task.PingPong ping, double usec) {
        link(machine).keep(8e-3 * ping.bytes() / usec);
    }

    /** The number, or empty if none has been kept. */
    public OptionalDouble value() {
        try {
            return OptionalDouble.of(Double.parseDouble(Files.readString(file)));
        } catch (IOException | NumberFormatException _) {
            return OptionalDouble.empty();
        }
    }

    public void keep(double value) {
        try {
            Files.createDirectories(Objects.requireNonNull(file.getParent()));
            Files.writeString(file, value + "\n");
        } catch (IOException _) {
            // Without the number, a forecast is only less exact.
        }
    }
}
