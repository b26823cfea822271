package colltune.probe;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.management.OperatingSystemMXBean;
import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.CRC32;

/**
 * Reads facts about the current host from /proc and /sys, such as its cores, processor, network and memory, and takes
 * checksums of files. Each rank reports its host's facts at its start. They show whether ranks share cores, and name
 * the hardware that the rules are made for.
 *
 * <p>The colltune process that the user started calls some of these methods too. For example, it compares its checksums
 * with those of the ranks, to show that all hosts see the same rules files.
 */
public final class Host {
    private Host() {}

    static Report.Rank describe(Communicator world, List<String> files) {
        return new Report.Rank(
                world.rank(),
                world.size(),
                text("/proc/sys/kernel/hostname"),
                allowedCores(),
                checksum(files),
                processor("/proc/cpuinfo"),
                network(),
                text("/proc/sys/kernel/random/boot_id"),
                world.rank() == 0 ? activePorts("/sys") : List.of());
    }

    /**
     * Names the first processor in a cpuinfo file, exactly as job.sh does. x86 gives a model name; aarch64 gives the
     * numbers of the maker and the part.
     */
    public static String processor(String cpuinfo) {
        List<String> parts = new ArrayList<>();
        try (BufferedReader lines = new BufferedReader(new FileReader(cpuinfo, ISO_8859_1))) {
            for (String line = lines.readLine(); line != null && !line.isEmpty(); line = lines.readLine()) {
                if (line.startsWith("model name")
                        || line.startsWith("CPU implementer")
                        || line.startsWith("CPU part")) {
                    parts.add(line.substring(line.indexOf(':') + 1).strip());
                }
            }
        } catch (IOException _) {
            // The name stays empty, as it does on architectures that have none of these lines.
        }
        return String.join(" ", parts);
    }

    /** The InfiniBand ports that are up, as {@code device:port}. */
    public static List<String> activePorts(String sysfs) {
        Set<String> active = new TreeSet<>();
        for (File device : entries(sysfs + "/class/infiniband")) {
            for (File port : entries(device + "/ports")) {
                String layer = text(port + "/link_layer");
                if (text(port + "/state").contains(": ACTIVE") && (layer.isEmpty() || layer.equals("InfiniBand"))) {
                    active.add(device.getName() + ":" + port.getName());
                }
            }
        }
        return List.copyOf(active);
    }

    private static File[] entries(String folder) {
        return Objects.requireNonNullElse(new File(folder).listFiles(), new File[0]);
    }

    /** The host's memory in bytes, or the batch job's memory limit if that is lower. */
    public static long memory() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }

    /**
     * Names the host's RDMA adapters by their PCI device ids, as job.sh does, or returns "no RDMA". Every adapter
     * has a device id, while only some drivers name a model.
     */
    public static String network() {
        Set<String> models = new TreeSet<>();
        for (File adapter : entries("/sys/class/infiniband")) {
            models.add(text(adapter + "/device/device"));
        }
        models.remove("");
        return models.isEmpty() ? "no RDMA" : String.join(" ", models);
    }

    /** The physical cores on which this process may run. */
    public static BitSet allowedCores() {
        return cores(status("Cpus_allowed_list"), "/sys");
    }

    /** The physical cores of a list of hardware threads, such as 0-3,16-19. Each core is named by its first thread. */
    static BitSet cores(String threads, String sysfs) {
        BitSet cores = new BitSet();
        for (String range : threads.split(",", -1)) {
            int dash = range.indexOf('-');
            for (int cpu = leadingNumber(range); cpu <= leadingNumber(range.substring(dash + 1)); cpu++) {
                cores.set(core(cpu, sysfs));
            }
        }
        return cores;
    }

    private static int core(int cpu, String sysfs) {
        String siblings = text(sysfs + "/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list");
        return siblings.isEmpty() ? cpu : leadingNumber(siblings);
    }

    /** A checksum of the contents of files. An unreadable file adds 0, and an empty file adds 1. */
    public static long checksum(List<String> files) {
        long sum = 0;
        for (String file : files) {
            try (InputStream in = new FileInputStream(file)) {
                CRC32 crc = new CRC32();
                crc.update(in.readAllBytes());
                sum += crc.getValue() + 1;
            } catch (IOException _) {
                // The controller names the hosts whose sums differ from its own.
            }
        }
        return sum;
    }

    /**
     * A checksum of a rules file and of the guard.conf beside it. So a guarded set's file differs even from an
     * identical file that has no guard.
     */
    public static long checksumOfRules(String file) {
        return checksum(List.of(file, file.substring(0, file.lastIndexOf('/') + 1) + "guard.conf"));
    }

    static long peakResidentKib() {
        return leadingNumber(status("VmHWM"));
    }

    private static String status(String key) {
        String status = text("/proc/self/status");
        int start = status.indexOf(key + ":") + key.length() + 1;
        return status.substring(start, status.indexOf('\n', start)).strip();
    }

    private static int leadingNumber(String text) {
        int end = 0;
        while (end < text.length() && Character.isDigit(text.charAt(end))) {
            end++;
        }
        return Integer.parseInt(text, 0, end, 10);
    }

    private static String text(String file) {
        try (InputStream in = new FileInputStream(file)) {
            return new String(in.readAllBytes(), ISO_8859_1).strip();
        } catch (IOException _) {
            return "";
        }
    }
}
