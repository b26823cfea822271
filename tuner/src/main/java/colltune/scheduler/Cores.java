package colltune.scheduler;

import colltune.launch.Programs;
import colltune.probe.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The numbers of physical cores and of hardware threads of a host. {@link Allocation} needs them where the user has not
 * said how many ranks a host takes, so that launches put one rank on each core and not on each thread. That is the case
 * on a single machine, for a host file's line without slots, and in a Slurm job that asked for no number of tasks.
 */
record Cores(int cores, int threads) {
    private static final Cores UNKNOWN = new Cores(0, 0);

    /**
     * The cores and threads of a Slurm job's nodes. On a compute node they are read locally. Under salloc this command
     * may run on a login node, so then it asks sinfo.
     */
    static Cores ofNodes(String nodes, Map<String, String> environment) throws IOException {
        return environment.containsKey("SLURMD_NODENAME")
                ? here()
                : Programs.find("sinfo", environment)
                        .flatMap(sinfo -> parse(Programs.run(
                                        List.of(
                                                sinfo.toString(),
                                                "--noheader",
                                                "--Node",
                                                "--nodes",
                                                nodes,
                                                "--format",
                                                "%z"),
                                        environment)
                                .text()))
                        .orElse(UNKNOWN);
    }

    /** Reads the first node's {@code sockets:cores:threads}. */
    static Optional<Cores> parse(String text) {
        return Pattern.compile("(?m)^(\\d{1,3}):(\\d{1,4}):(\\d{1,2})$")
                .matcher(text)
                .results()
                .findFirst()
                .map(node -> {
                    int cores = Integer.parseInt(node.group(1)) * Integer.parseInt(node.group(2));
                    return new Cores(cores, cores * Integer.parseInt(node.group(3)));
                });
    }

    /** Counts this host's cores and threads. The threads of one core have the same list of siblings in /sys. */
    private static Cores here() throws IOException {
        List<String> siblings = new ArrayList<>();
        for (Path list = siblings(0); Files.exists(list); list = siblings(siblings.size())) {
            siblings.add(Files.readString(list));
        }
        return new Cores(new HashSet<>(siblings).size(), siblings.size());
    }

    private static Path siblings(int thread) {
        return Path.of("/sys/devices/system/cpu/cpu" + thread + "/topology/thread_siblings_list");
    }

    /**
     * Converts a number of Slurm's CPUs to cores. A number above the host's cores can only count threads: on a host
     * with 16 cores and 32 threads, 32 CPUs are 16 cores, and 8 CPUs are taken as 8 cores.
     */
    int within(int cpus) {
        return cpus > cores && cpus <= threads ? cpus * cores / threads : cpus;
    }

    /**
     * The number of physical cores that this process may use. Open MPI gives a host one slot for each core. A
     * container's CPU quota can lower the number.
     */
    static int usable() {
        return Math.min(Host.allowedCores().cardinality(), Runtime.getRuntime().availableProcessors());
    }
}
