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
 * A number about a cluster that is kept in a file of the user's cache, so that later runs can forecast their duration.
 */
public record CachedNumber(Path file) {
    /** How long the last whole run with these options took, relative to its forecast. */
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

    /** Keeps whether jobs on these hosts get pml ucx, under which a run has more launches. */
    public static void transport(Machine machine, Transport transport) {
        ofTheNetwork(machine, "ucx").keep(transport.pml().equals("ucx") ? 1 : 0);
    }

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
