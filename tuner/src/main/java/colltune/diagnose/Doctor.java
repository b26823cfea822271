package colltune.diagnose;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Call;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.execute.Executor;
import colltune.execute.Placement;
import colltune.execute.Reading;
import colltune.execute.Transport;
import colltune.launch.Installation;
import colltune.launch.Secrets;
import colltune.model.Failure;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.platform.CachedNumber;
import colltune.platform.Forcing;
import colltune.platform.Machine;
import colltune.platform.TransportCheck;
import colltune.probe.Host;
import colltune.probe.Task;
import colltune.rules.Finding;
import colltune.rules.McaSet;
import colltune.rules.RulesCheck;
import colltune.rules.RulesFile;
import colltune.rules.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds out for {@code colltune doctor} whether an installation is fit to tune. It compares the hosts' settings,
 * launches a small job in the user's environment, and tests whether an algorithm can be forced.
 *
 * <p>It times only ping-pongs, and changes no setting. Each error among its findings makes the command fail. It also
 * caches the transport and the links' speed, for the forecast of {@code tune --dry-run}. With two installations, each
 * gets its own doctor.
 */
public final class Doctor {
    /** The bytes of the ping-pong that measures bandwidth. */
    private static final long LARGE = 1 << 20;

    /**
     * The ping-pong latencies, in microseconds, that draw a warning within a host and between hosts. Shared memory
     * takes under a microsecond, and Ethernet some tens.
     */
    private static final double SLOW_WITHIN = 20;

    private static final double SLOW_BETWEEN = 500;
    private static final double MUCH_SLOWER = 3;

    /**
     * What the doctor found out about one installation.
     *
     * @param btl the btl within a host, or else the btl between hosts
     * @param latency one way, in microseconds, to the nearest rank; 0 if it could not be measured
     */
    public record Diagnosis(
            String installation,
            String pml,
            String btl,
            double latency,
            Map<String, String> facts,
            Map<String, String> settings,
            List<Finding> findings) {}

    private final Machine machine;
    private final Installation installation;
    private final TransportCheck checkup;
    private final Optional<List<String>> givenPorts;
    private final Executor executor;
    private final Map<String, String> facts = new LinkedHashMap<>();
    private final List<Finding> findings = new ArrayList<>();
    private double latency;

    /**
     * Prepares an examination. The InfiniBand ports are read from {@code sysfs}, a copy of /sys, if one is given.
     * Otherwise rank 0 reports the ports of its host.
     */
    public Doctor(Machine machine, Optional<Path> sysfs) {
        this.givenPorts = sysfs.map(copy -> Host.activePorts(copy.toString()));
        this.machine = machine;
        this.installation = machine.installation();
        this.checkup = new TransportCheck(installation);
        this.executor = new Executor(machine.cluster(), Datatype.INT, 0);
    }

    /**
     * Returns the smallest job that tries both transports: two ranks on each of two hosts, or one on each if a host has
     * only one slot. On a single host, or with the user's mapping, it is two ranks that the launcher places.
     */
    public static Shape smallest(Machine machine) {
        int ppn = Math.min(2, machine.allocation().perHost());
        return machine.allocation().hosts() == 1 || !machine.options().mapBy().isEmpty()
                ? new Shape(2, 0)
                : new Shape(2 * ppn, ppn);
    }

    /** Makes all checks, in a job of this shape. No job is started if the hosts differ in a way that could hang it. */
    public Diagnosis examine(Shape shape) throws IOException {
        if (machine.allocation().hosts() > 1) {
            findings.addAll(HostSurvey.run(machine));
            facts.put(
                    "hosts",
                    findings.isEmpty()
                            ? "all " + machine.allocation().hosts() + " have the same parameters and rules"
                            : Finding.anyError(findings)
                                    ? "they differ, so no MPI job was started"
                                    : "see the warnings");
        }
        Transport transport = Finding.anyError(findings) ? Transport.UNKNOWN : launch(shape);
        rulesFile();
        installation
                .guard()
                .ifPresent(guard -> facts.put(
                        "guard",
                        "replaces the top-level rules by those in " + guard.folder() + ", in " + guard.describe()
                                + ". 'colltune check --live' on that folder proves it"));
        Map<String, String> settings = new TreeMap<>();
        installation.variables().forEach((name, variable) -> {
            if (variable.isSet() && TransportCheck.isRelevant(name)) {
                settings.put(name, Secrets.parameter(name, variable.value()) + " (from " + variable.source() + ")");
            }
        });
        return new Diagnosis(
                installation.toString(),
                transport.pml(),
                transport.btls().stream().findFirst().orElse(""),
                latency,
                facts,
                settings,
                findings);
    }

    private Transport launch(Shape shape) throws IOException {
        Transport transport = Transport.UNKNOWN;
        List<Reading> pings = new ArrayList<>();
        List<Task> tasks = IntStream.of(1, shape.ranks() - 1)
                .distinct()
                .boxed()
                .flatMap(peer -> Stream.<Task>of(new Task.PingPong(peer, 8), new Task.PingPong(peer, LARGE)))
                .toList();
        try (executor) {
            List<String> log = executor.survey(shape, McaSet.EMPTY, tasks, Executor.NO_DEADLINE, pings::add);
            Placement placement =
                    executor.placement(shape).orElseThrow(() -> Failure.machine("not every rank reported back"));
            transport = Transport.from(log, placement);
            CachedNumber.transport(machine, transport);
            transports(transport, placement);
            binding(placement);
            pings(pings, placement);
            owner(shape, placement);
        } catch (Failure e) {
            findings.add(Finding.error(0, launchFailure(e)));
        }
        return transport;
    }

    /** Returns the launcher's message, or plainer advice if the settings demand a pml ucx that cannot run here. */
    private String launchFailure(Failure failure) {
        List<String> pmls = Mca.listed(installation.value("pml"));
        if (!installation.value("pml").startsWith("^")
                && !pmls.isEmpty()
                && pmls.getFirst().equals("ucx")
                && !installation.value("opal_common_ucx_tls").equals("any")) {
            return checkup.setting("pml") + " aborts the job: "
                    + (installation.has("pml", "ucx")
                            ? "ucx withdraws unless it finds InfiniBand or a GPU, and it found no active InfiniBand port that it can use. Remove the setting, or try ucx over shared memory with --mca opal_common_ucx_tls any --mca opal_common_ucx_devices any"
                            : "this build has no pml ucx. Remove the setting, or rebuild with --with-ucx");
        }
        return String.valueOf(failure.getMessage());
    }

    private void transports(Transport transport, Placement placement) throws IOException {
        facts.put("pml", transport.pml());
        String byPml = "chosen inside pml " + transport.pml();
        facts.put(
                "within a host",
                placement.peer(true).isEmpty()
                        ? "not tried"
                        : transport.within().isEmpty() ? byPml : "btl " + transport.within());
        facts.put(
                "between hosts",
                placement.peer(false).isEmpty()
                        ? "not tried"
                        : transport.between().isEmpty() ? byPml : "btl " + transport.between());
        transport.devices().ifPresent(devices -> facts.put(Transport.DEVICES, devices));
        List<String> ports = givenPorts.orElse(placement.ports());
        facts.put("InfiniBand", ports.isEmpty() ? "no active port" : "active: " + Texts.list(ports));
        facts.put(
                "ucx",
                transport.pml().equals("ucx")
                        ? "selected"
                        : !Mca.selects(installation.value("pml"), "ucx")
                                ? "left out by " + checkup.setting("pml")
                                : !installation.has("pml", "ucx")
                                        ? "not built"
                                        : transport.ucx().startsWith("none")
                                                ? "withdrew: it found none of its InfiniBand or GPU transports (pml_ucx_tls)"
                                                : transport.ucx().isEmpty()
                                                        ? "withdrew before it looked for transports"
                                                        : "lost to " + transport.pml()
                                                                + ": it found no Mellanox device (pml_ucx_devices), so it lowered its priority");
        findings.addAll(checkup.quick(transport, ports));
        if (Set.of("vader", "sm").contains(transport.within())) {
            sharedMemory(transport);
        } else {
            facts.put("shared memory", transport.within().isEmpty() ? "not through a btl" : "not in use");
        }
    }

    private void sharedMemory(Transport transport) throws IOException {
        Path folder = Path.of(checkup.backingFolder());
        String type = Files.isDirectory(folder) ? Files.getFileStore(folder).type() : "missing";
        facts.put("shared memory", "in use: files mapped from " + folder + " (" + type + "), which ipcs never lists");
        if (!Set.of("tmpfs", "ramfs").contains(type)) {
            findings.add(Finding.warning(
                    0,
                    "shared memory is backed by " + folder + ", which is " + type + " rather than memory. Set btl_"
                            + installation.sharedMemory() + "_backing_directory to /dev/shm"));
        }
        String mechanism = installation.version().atLeast(5, 0)
                ? transport.singleCopy()
                : installation.value("btl_vader_single_copy_mechanism");
        facts.put("single copy", mechanism.isEmpty() ? "none" : mechanism);
        if (Set.of("", "none", "emulated").contains(mechanism)) {
            findings.add(
                    Finding.warning(
                            0,
                            "large messages inside a node are copied twice, as no single-copy mechanism is in use. Allow cma, or see what 'tune --explore' measures"));
        }
    }

    private void binding(Placement placement) {
        facts.put(
                "binding",
                placement.ranks().stream()
                        .limit(4)
                        .map(rank -> "rank " + rank.rank() + " on " + rank.host() + " "
                                + (rank.cores().cardinality() > 4
                                        ? rank.cores().cardinality() + " cores"
                                        : "cores " + rank.cores()))
                        .collect(joining("; ")));
        placement
                .sharedCores()
                .ifPresent(shared -> findings.add(new Finding(
                        machine.options().oversubscribe() ? Finding.Severity.WARNING : Finding.Severity.ERROR,
                        0,
                        shared
                                + ", so each waits for the other's time slice. Bind one rank to a core (--map-by core --bind-to core), and check the job's CPU set;"
                                + " where sharing is meant, set mpi_yield_when_idle=1")));
    }

    private void pings(List<Reading> pings, Placement placement) {
        for (Reading reading : pings.stream().filter(Reading::ok).toList()) {
            Task.PingPong ping = (Task.PingPong) reading.task();
            boolean within = placement
                    .ranks()
                    .get(ping.peer())
                    .host()
                    .equals(placement.ranks().getFirst().host());
            String where = within ? "within a host" : "between hosts";
            if (ping.bytes() == LARGE) {
                facts.put("bandwidth " + where, Texts.decimal(LARGE / reading.value(), 0) + " MB/s");
                if (!within) {
                    CachedNumber.link(machine, ping, reading.value());
                }
                continue;
            }
            facts.put("latency " + where, Texts.time(reading.value()));
            latency = latency == 0 ? reading.value() : latency;
            if (reading.value() > (within ? SLOW_WITHIN : SLOW_BETWEEN)) {
                findings.add(Finding.warning(
                        0,
                        "the ping-pong latency " + where + " is " + Texts.time(reading.value()) + ". "
                                + (placement.sharedCores().isPresent()
                                        ? "Ranks that share a core explain that; fix the binding first"
                                        : "Check the transport above, and whether other work runs on these cores")));
            }
        }
    }

    /** Records which component runs Allreduce, and whether forcing an algorithm has any effect. */
    private void owner(Shape shape, Placement placement) throws IOException {
        Call call = new Call(installation.version(), Collective.ALLREDUCE, shape.ranks(), 64, Datatype.INT, true);
        String component = new Explainer(installation, call, placement.mostOnOneHost()).component(call.bytes());
        boolean forcible = Forcing.wasReached(executor.launch(
                        "forcing",
                        shape,
                        installation.platform().neutral(),
                        List.of(Forcing.canary(call.collective(), shape.ranks(), Datatype.INT)),
                        Executor.NO_DEADLINE)
                .getFirst());
        boolean hanElsewhere =
                component.equals("tuned") && installation.outrankingTuned().contains("han");
        facts.put(
                "Allreduce",
                (forcible || !component.equals("tuned") ? component : "not tuned")
                        + (hanElsewhere ? " here; han on several hosts with more than one rank on any" : ""));
        if (!forcible) {
            findings.add(Finding.error(0, "forcing an algorithm has no effect: " + Forcing.cause(installation)));
        }
        findings.addAll(Forcing.inherited(installation, Collective.BLOCKING));
    }

    private void rulesFile() throws IOException {
        String name = installation.value(Mca.RULES_FILE);
        if (name.isEmpty() || !Mca.isTrue(installation.value(Mca.USE_RULES))) {
            return;
        }
        if (!Files.isReadable(Path.of(name))) {
            findings.add(Finding.error(
                    0,
                    checkup.setting(Mca.RULES_FILE)
                            + " cannot be read, and Open MPI goes on without it. Mend the path"));
        } else if (Finding.anyError(RulesCheck.check(
                RulesFile.read(Path.of(name), installation.version()), installation.version(), Set.of()))) {
            findings.add(Finding.error(0, "the rules file has errors. Run: colltune check " + Shell.quote(name)));
        }
    }

    /**
     * Returns the advice to run {@code colltune compare}. Installations that pass messages equally fast can still
     * differ severalfold in a collective.
     */
    public static String compareHint(Machine first, Machine second) {
        return "This timed no collective. To find the sizes at which those differ, give the same options to:\n  colltune compare "
                + Shell.join(List.of(
                        first.installation().prefix().toString(),
                        second.installation().prefix().toString()))
                + "\n";
    }

    /** Returns a warning if one installation has at least 3 times the ping-pong latency of the other. */
    public static List<Finding> compare(Diagnosis first, Diagnosis second) {
        Diagnosis slow = first.latency() > second.latency() ? first : second;
        Diagnosis fast = first.latency() > second.latency() ? second : first;
        if (fast.latency() == 0 || slow.latency() < MUCH_SLOWER * fast.latency()) {
            return List.of();
        }
        return List.of(Finding.warning(
                0,
                slow.installation() + " has " + Texts.factor(slow.latency() / fast.latency())
                        + " the ping-pong latency of " + fast.installation()
                        + ". Look at the rows in which they differ: transport and binding first"));
    }
}
