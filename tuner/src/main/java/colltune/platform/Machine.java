package colltune.platform;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Collective;
import colltune.execute.Cluster;
import colltune.launch.Installation;
import colltune.launch.LaunchOptions;
import colltune.launch.MpiCluster;
import colltune.launch.RankStarter;
import colltune.launch.Secrets;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.scheduler.Allocation;
import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** An installation, the hosts that it may use, and the means to launch on them. */
public record Machine(LaunchOptions options, Installation installation, Allocation allocation, RankStarter launcher) {

    /** Counts are ints, and so are the offsets of the Java bindings. */
    private static final long MAX_BUFFER = Integer.MAX_VALUE - 64;

    /** Finds the installation and the hosts. {@code start} is the {@link System#nanoTime} at which the command began. */
    public static Machine open(LaunchOptions options, long start) throws IOException {
        Installation installation;
        try {
            installation = Installation.find(options);
        } catch (Failure e) {
            // A failure of the machine quotes what ompi_info printed.
            throw e.exitCode() == Failure.MACHINE
                    ? Failure.machine(Secrets.of(options).removeFrom(String.valueOf(e.getMessage())))
                    : e;
        }
        Allocation allocation = Allocation.find(options);
        return new Machine(
                options,
                installation,
                allocation,
                new MpiCluster(installation, options, allocation.slots(), allocation.local(), start));
    }

    /** What to measure on. */
    public Cluster cluster() {
        return new DiscreetCluster(launcher, Secrets.of(options));
    }

    /** Refuses sizes that a call cannot carry or a host cannot hold. Other hosts are taken to be like this one. */
    public void checkMemory(List<Collective> collectives, List<Shape> shapes, long bytes) {
        long hostMemory =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
        for (Collective collective : collectives.stream()
                .filter(each -> !each.has(Collective.Trait.NO_DATA))
                .toList()) {
            for (Shape shape : shapes) {
                int perHost = Math.min(
                        shape.ranks(),
                        shape.ppn() > 0
                                ? shape.ppn()
                                : Math.max(allocation.perHost(), Math.ceilDiv(shape.ranks(), allocation.hosts())));
                double needed = MemoryNeed.of(installation.version(), collective, shape.ranks(), perHost, bytes);
                String what = collective + " of " + Texts.size(bytes) + " on " + shape;
                if (needed > 0.9 * hostMemory) {
                    throw Failure.usage("sizes beyond memory: " + what + " needs about " + gib(needed)
                            + " on a host, and this one has " + gib((double) hostMemory) + ". Ask for smaller sizes");
                }
                if ((double) collective.largestBuffer(shape.ranks(), 1) * bytes > MAX_BUFFER) {
                    throw Failure.usage(
                            what
                                    + " needs a buffer beyond the limit of 2 GiB of memory for one call. Ask for smaller sizes");
                }
            }
        }
    }

    private static String gib(double bytes) {
        return Texts.decimal(bytes / (1 << 30), 1) + " GiB";
    }

    /** What rules are tied to, as far as no launch is needed to know it. */
    public Map<String, String> identity() {
        Map<String, String> identity = new LinkedHashMap<>();
        identity.put("version", installation.release());
        identity.put("prefix", installation.prefix().toString());
        return identity;
    }

    /** How ranks are started, apart from the names of their hosts, which may differ in the next allocation. */
    public Map<String, String> describe() {
        Map<String, String> settings = new LinkedHashMap<>();
        settings.put("binding", launcher.binding().toString());
        settings.put("launcher", options.launcher().toString());
        settings.put(
                "hosts",
                Texts.count(allocation.hosts(), "host") + ", " + Texts.count(allocation.total(), "slot")
                        + (options.oversubscribe() ? ", oversubscribed" : ""));
        settings.put("map-by", options.mapBy());
        settings.put("bind-to", options.bindTo());
        settings.put("launcher-args", Secrets.arguments(options.extra()));
        // Values of exported variables can be secrets, and every user may read a run folder.
        settings.put(
                "exported",
                Texts.list(options.exports().stream()
                        .map(export -> export.split("[=\\s]", 2)[0])
                        .toList()));
        Map<String, String> mca = new TreeMap<>(options.mca().values());
        installation.variables().forEach((name, variable) -> {
            if (variable.isSet()
                    && Checkup.isRelevant(name)
                    && !name.startsWith("coll_tuned_")
                    && !name.contains("_rules")) {
                mca.putIfAbsent(name, variable.value());
            }
        });
        mca.replaceAll(Secrets::parameter);
        settings.put("mca", mca.entrySet().stream().map(String::valueOf).collect(joining(" ")));
        return settings;
    }
}
