package colltune.scheduler;

import colltune.probe.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.stream.IntStream;

/** The physical cores and the hardware threads of this host. */
record Cores(int cores, int threads) {
    static final Path SYSFS = Path.of("/sys/devices/system/cpu");

    static Cores of(Path sysfs) throws IOException {
        List<String> siblings = new ArrayList<>();
        for (Path list = siblings(sysfs, 0); Files.exists(list); list = siblings(sysfs, siblings.size())) {
            siblings.add(Files.readString(list));
        }
        return new Cores(new HashSet<>(siblings).size(), siblings.size());
    }

    private static Path siblings(Path sysfs, int thread) {
        return sysfs.resolve("cpu" + thread + "/topology/thread_siblings_list");
    }

    /** The cores among so many of Slurm's CPUs. More than the host has cores can only be threads. */
    int within(int cpus) {
        return cpus > cores && cpus <= threads ? cpus * cores / threads : cpus;
    }

    /** Those that this process may use. Open MPI gives a host one slot for each. */
    static int usable() {
        return (int) IntStream.range(0, Runtime.getRuntime().availableProcessors())
                .map(Host::core)
                .distinct()
                .count();
    }
}
