package colltune.platform;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.execute.Cluster;
import colltune.execute.Executor;
import colltune.execute.Reading;
import colltune.launch.Installation;
import colltune.launch.LaunchOptions;
import colltune.launch.MpiCluster;
import colltune.launch.RankStarter;
import colltune.launch.Secrets;
import colltune.model.Failure;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.probe.Host;
import colltune.probe.Task;
import colltune.rules.McaSet;
import colltune.scheduler.Allocation;
import java.io.IOException;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What a command needs in order to measure: an Open MPI installation, the hosts that it may use, and the launcher.
 * Every command that starts colltune's ranks opens a machine first, and so does {@code tune --dry-run}. Opening starts
 * no rank. A machine also refuses message sizes that do not fit in memory, and describes itself for the record of a
 * run.
 */
public record Machine(LaunchOptions options, Installation installation, Allocation allocation, RankStarter launcher) {

    /** The largest buffer of a call, in bytes. MPI's counts are ints, and so are the offsets of the Java bindings. */
    private static final long MAX_BUFFER = Integer.MAX_VALUE - 64;

    /**
     * Any host is taken to have this many bytes, so a smaller need is not worth a launch that asks a host for its
     * memory.
     */
    private static final long IN_ANY_HOST = 1L << 30;

    /**
     * Finds the installation and the hosts. {@code start} is the {@link System#nanoTime} at which the command began.
     */
    public static Machine open(LaunchOptions options, long start) throws IOException {
        Installation installation;
        try {
            installation = Installation.find(options);
        } catch (Failure e) {
            // The message of a machine failure quotes what ompi_info printed, which may hold the user's secrets.
            throw e.exitCode() == Failure.MACHINE
                    ? Failure.machine(Secrets.of(options).removeFrom(String.valueOf(e.getMessage())))
                    : e;
        }
        Allocation allocation = Allocation.find(options);
        return new Machine(
                options,
                installation,
                allocation,
                new MpiCluster(
                        installation, options, allocation.slots(), allocation.wholeHost(), allocation.local(), start));
    }

    /** The cluster to measure on. It removes the user's secrets from the output of failed launches. */
    public Cluster cluster() {
        return new SecretHidingCluster(launcher, Secrets.of(options));
    }

    /** Refuses sizes that a call cannot carry or a host cannot hold. */
    public void checkMemory(List<Collective> collectives, List<Shape> shapes, long bytes) {
        checkMemory(collectives.stream()
                .flatMap(collective ->
                        shapes.stream().map(shape -> Point.of(new Series(collective, shape), Style.PLAIN, bytes)))
                .toList());
    }

    /** Refuses calls whose buffers are too large, or that need over 90% of a host's memory. One host stands for all. */
    public void checkMemory(List<Point> calls) {
        Optional<Point> hungriest =
                calls.stream().max(Comparator.comparingDouble(this::need)).filter(call -> need(call) > IN_ANY_HOST);
        if (hungriest.isPresent()) {
            double memory = hostMemory();
            if (need(hungriest.get()) > 0.9 * memory) {
                throw Failure.usage(
                        "sizes beyond memory: " + name(hungriest.get()) + " needs about " + gib(need(hungriest.get()))
                                + " on a host, and a host has " + gib(memory) + ". Ask for smaller sizes");
            }
        }
        checkBuffers(calls);
    }

    /** Refuses calls that need a buffer beyond 2 GiB. Unlike {@code checkMemory}, this needs no launch. */
    public static void checkBuffers(List<Point> calls) {
        for (Point call : calls) {
            if ((double) call.series()
                                    .collective()
                                    .largestBuffer(call.series().shape().ranks(), 1)
                            * payload(call)
                    > MAX_BUFFER) {
                throw Failure.usage(name(call)
                        + " needs a buffer beyond the limit of 2 GiB of memory for one call. Ask for smaller sizes");
            }
        }
    }

    private static long payload(Point call) {
        return call.series().collective().has(Collective.Trait.NO_DATA) ? 0 : call.bytes();
    }

    private static String name(Point call) {
        return call.series().collective() + " of " + Texts.size(payload(call)) + " on "
                + call.series().shape();
    }

    private double need(Point call) {
        Shape shape = call.series().shape();
        return MemoryNeed.of(
                installation.version(),
                call.series().collective(),
                shape.ranks(),
                allocation.ranksOnAHost(shape),
                payload(call));
    }

    /** The bytes of memory on a compute host. This command may run on a login node, so it asks a rank. */
    private double hostMemory() {
        if (allocation.local()) {
            return (double) Host.memory();
        }
        try (Executor executor = new Executor(cluster(), Datatype.INT, 0)) {
            return executor
                    .launch(
                            "memory",
                            new Shape(1, 0),
                            McaSet.EMPTY,
                            List.of(new Task.HostMemory()),
                            Executor.NO_DEADLINE)
                    .stream()
                    .filter(Reading::ok)
                    .findFirst()
                    .orElseThrow(() -> Failure.machine("no rank would say how much memory its host has"))
                    .value();
        }
    }

    private static String gib(double bytes) {
        return Texts.decimal(bytes / (1 << 30), 1) + " GiB";
    }

    /** The version and prefix of Open MPI: the facts that rules are tied to and that are known without a launch. */
    public Map<String, String> identity() {
        Map<String, String> identity = new LinkedHashMap<>();
        identity.put("version", installation.release());
        identity.put("prefix", installation.prefix().toString());
        return identity;
    }

    /**
     * How ranks are started, apart from the names of their hosts, which may differ in the next allocation. A run stores
     * this among its settings, so secrets are left out.
     */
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
                    && TransportCheck.isRelevant(name)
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
