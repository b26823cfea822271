package colltune.simulation;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Algorithm;
import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Version;
import colltune.launch.Installation;
import colltune.launch.LaunchOptions;
import colltune.launch.RankStarter;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.platform.Machine;
import colltune.probe.CallKind;
import colltune.probe.Host;
import colltune.probe.Plan;
import colltune.probe.Report;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.RulesFile;
import colltune.scheduler.Allocation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Answers plans as Open MPI would, from known costs and on a clock of its own. It reads the real rules files, and from
 * 5.0 han takes communicators that span hosts. Tests set its public fields to plant faults.
 */
public final class SimulatedCluster implements RankStarter {
    /** A call that takes longer is ended as hung, as by the default of --timeout. */
    static final double PATIENCE = 60;

    /** Making a team and waking the others, for each factor e of ranks in the launch. */
    private static final double TURN_SECONDS = 0.02;

    private static final Map<Version, Path> PREFIXES = new ConcurrentHashMap<>();

    /** What makes a call slower in one style, as a factor. */
    public interface StyleCosts {
        double factor(Call call, Choice choice, Style style);
    }

    /** How a call ends. It is asked in every launch, so a fault can come and go. */
    public interface Faults {
        Status of(Call call, Choice choice);
    }

    /** The same for the legal calls. {@code INTERRUPTED} stands for a rank that is killed from outside. */
    public interface LegalFaults {
        Status of(Collective collective, Choice choice, CallKind kind);
    }

    public Costs costs;
    /** What the step among the leaders adds to those algorithms of han that give it to tuned. */
    public Costs leaders = (_, _) -> 0;

    public StyleCosts styles = (_, _, _) -> 1;
    public Faults faults = (_, _) -> Status.OK;

    /** How a legal call of one kind ends. The default is asked about as {@link Choice#DEFAULT}. */
    public LegalFaults legalCalls = (_, _, _) -> Status.OK;

    /** The seconds until the ranks begin, apart from a little that grows with their number. */
    public double startSeconds = 0.4;

    /** The share of launches in which other work makes the times about five times as long, and erratic. */
    public double disturbed;

    /** The last host goes for good during the launch with this number. */
    public OptionalInt hostLostAt = OptionalInt.empty();

    /** Whether rules files are ignored, as when they cannot be parsed. */
    public Predicate<Launch> ignoresRules = _ -> false;

    /** How much longer the calls of teams take while others work on other hosts. */
    public double crosstalk = 1;

    /** The shape of the team whose costs are being asked for. */
    public Shape team = new Shape(2, 0);

    /** What a {@link SimulatedRun} last said that it is doing. */
    public String activity = "";

    /** The MCA variables that every job has, as in a shell. */
    public final Map<String, String> environment = new HashMap<>();

    /** The time of a call that ucc takes, if ucc is on and serves it. */
    public Function<Call, OptionalDouble> ucc = _ -> OptionalDouble.empty();

    public String pml = "ob1";
    public String processor = "Simulated CPU";
    public String network = "no RDMA";

    /** The host whose links take three times as long. */
    public OptionalInt slowHost = OptionalInt.empty();

    /** Every launch so far. */
    public final List<Launch> launches = new ArrayList<>();

    final Version version;
    final Jitter jitter;
    final Random random;
    double clock;
    private final int hosts;
    private final int slots;
    private final Map<String, RuleTable> tables = new HashMap<>();
    private final Set<String> leftOut = new HashSet<>();
    private boolean dropped;

    public SimulatedCluster(String version, int hosts, int slots, Costs costs, Jitter jitter, long seed) {
        this.version = Version.parse(version);
        this.hosts = hosts;
        this.slots = slots;
        this.costs = costs;
        this.jitter = jitter;
        this.random = new Random(new SplittableRandom(seed).nextLong());
    }

    /** One large host with Open MPI 4.1. */
    public SimulatedCluster(Costs costs, Jitter jitter, long seed) {
        this("4.1.4", 1, 8192, costs, jitter, seed);
    }

    /** The installation and the hosts, as commands find them. */
    public Machine machine() {
        Installation stock = Installation.assumed(version, environment);
        Map<Collective, Set<Integer>> ids = Arrays.stream(Collective.values())
                .collect(toMap(
                        each -> each,
                        each -> Catalog.in(version, each).stream()
                                .map(Algorithm::id)
                                .collect(toSet())));
        Map<String, Integer> names = new LinkedHashMap<>();
        IntStream.range(0, hosts).forEach(host -> names.put(name(host), slots));
        Path prefix = prefix(version);
        return new Machine(
                new LaunchOptions(
                        "",
                        Optional.empty(),
                        LaunchOptions.Launcher.MPIRUN,
                        McaSet.EMPTY,
                        List.of(),
                        "",
                        "",
                        "",
                        "",
                        false,
                        false,
                        List.of(),
                        Duration.ofMinutes(1),
                        Map.of()),
                new Installation(
                        prefix.resolve("bin"),
                        prefix,
                        prefix,
                        stock.release(),
                        stock.variables(),
                        Stream.concat(
                                        stock.components().stream(),
                                        environment.containsKey("OMPI_MCA_coll_ucc_priority")
                                                ? Stream.of("coll:ucc")
                                                : Stream.empty())
                                .collect(toSet()),
                        ids),
                new Allocation(names, hosts == 1),
                this);
    }

    private static String name(int host) {
        return "simulated" + host;
    }

    @Override
    public double now() {
        return clock;
    }

    @Override
    public LaunchOptions.RankBinding binding() {
        return LaunchOptions.RankBinding.NATIVE;
    }

    @Override
    public List<String> launcherLine(Shape shape, McaSet mca) {
        return Stream.concat(Stream.of("mpirun", "-np", Integer.toString(shape.ranks())), mca.arguments().stream())
                .toList();
    }

    @Override
    public int hosts() {
        return hosts - (dropped ? 1 : 0) - leftOut.size();
    }

    @Override
    public boolean leaveOut(Collection<String> names) {
        return leftOut.addAll(names);
    }

    /** How much longer a launch's calls take for its hosts. */
    double slowdown(int firstHost, int lastHost) {
        return leftOut.isEmpty()
                        && slowHost.isPresent()
                        && (firstHost == slowHost.getAsInt() || lastHost == slowHost.getAsInt())
                ? 3
                : 1;
    }

    /** A prefix whose ompi_info gives the version, as scripts ask it. */
    private static Path prefix(Version version) {
        return PREFIXES.computeIfAbsent(version, _ -> {
            try {
                Path prefix = Files.createTempDirectory("colltune-simulated-mpi");
                Path program = Files.writeString(
                        Files.createDirectory(prefix.resolve("bin")).resolve("ompi_info"),
                        "#!/bin/sh\necho 'Open MPI v" + version + "'\n");
                Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
                Stream.of(prefix, program.getParent(), program)
                        .forEach(made -> made.toFile().deleteOnExit());
                return prefix;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    @Override
    public int slots() {
        return hosts() * slots;
    }

    @Override
    public List<String> dropLostHosts() {
        boolean found = !dropped && launches.size() >= hostLostAt.orElse(Integer.MAX_VALUE);
        dropped |= found;
        return found ? List.of(name(hosts - 1)) : List.of();
    }

    int perHost(Shape shape) {
        return Math.min(shape.ranks(), shape.ppn() > 0 ? shape.ppn() : slots);
    }

    /** Whether han gets a call, unless it is told to pass it on. */
    boolean underHan(Call call, int perHost) {
        return version.atLeast(5, 0)
                && call.collective().isTakenByHan(version, call.ranks() % perHost == 0)
                && perHost > 1
                && perHost < call.ranks();
    }

    /** The true time of a choice in a shape, the default included. */
    public double truth(Series series, long bytes, Choice choice) {
        team = series.shape();
        Call call = call(series, bytes, Datatype.INT);
        return costs.usec(call, choice.isDefault() && call.underHan() ? usualOfHan(call) : effective(call, choice));
    }

    /** A call as it is made in a series. */
    public Call call(Series series, long bytes, Datatype type) {
        Call call = series.call(version, bytes, type);
        return call.underHan(underHan(call, perHost(series.shape())));
    }

    static Choice usualOfHan(Call call) {
        return Catalog.find(
                        call.collective(), HanChoices.usual(call.collective()).algorithm())
                .orElseThrow()
                .forced();
    }

    static Choice effective(Call call, Choice choice) {
        return choice.isDefault() || choice.equals(HanChoices.TABLE)
                ? BuiltInTable.effective(call).orElse(choice)
                : Fallback.effective(call, choice);
    }

    RuleTable table(String file) {
        return file.isEmpty()
                ? RuleTable.EMPTY
                : tables.computeIfAbsent(
                        file, _ -> RulesFile.parse(text(file), version).table());
    }

    static String text(String file) {
        try {
            return RulesFile.text(Path.of(file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Outcome run(Launch launch, Consumer<Report> reports) {
        Plan plan = launch.plan();
        launches.add(launch);
        clock += startSeconds + 0.1 * Math.log(plan.ranks());
        int sinceLoss = launches.size() - hostLostAt.orElse(Integer.MAX_VALUE);
        if (sinceLoss > 0 && !dropped) {
            return new Outcome(Ending.CRASHED, List.of("cannot reach " + name(hosts - 1)));
        }
        long checksum = Host.checksum(plan.files());
        int perHost = perHost(launch.shape());
        for (int rank = 0; rank < plan.ranks(); rank++) {
            BitSet core = new BitSet();
            core.set(rank % perHost);
            reports.accept(
                    new Report.Rank(rank, plan.ranks(), name(rank / perHost), core, checksum, processor, network));
        }
        SimulatedRanks ranks = new SimulatedRanks(this, launch, reports);
        double end = clock + plan.seconds();
        for (int turn = 0; turn < plan.turns(); turn++) {
            int now = turn;
            List<Plan.Part> parts =
                    plan.parts().stream().filter(part -> part.turn() == now).toList();
            double begin = clock
                    + (parts.getFirst().team().ranks() < plan.ranks() ? TURN_SECONDS * Math.log(plan.ranks()) : 0);
            double longest = begin;
            for (Plan.Part part : parts) {
                clock = begin;
                Ending ending = work(
                        ranks,
                        launch,
                        part,
                        parts.size() > 1,
                        begin + (end - begin) / (plan.turns() - turn),
                        sinceLoss == 0 && turn == plan.turns() / 2);
                if (ending != Ending.FINISHED) {
                    return new Outcome(ending, List.of());
                }
                longest = Math.max(longest, clock);
            }
            clock = longest;
        }
        reports.accept(new Report.End(0));
        return new Outcome(Ending.FINISHED, List.of("select: component " + pml + " selected"));
    }

    private Ending work(
            SimulatedRanks ranks, Launch launch, Plan.Part part, boolean inCompany, double end, boolean losesHost) {
        team = new Shape(
                part.team().ranks(), launch.shape().ppn() == 0 ? 0 : part.team().perHost());
        for (int task = 0; task < part.tasks().size() && clock < end; task++) {
            Ending ending = ranks.work(
                    part.firstTask() + task,
                    part.tasks().get(task),
                    inCompany ? crosstalk : 1,
                    losesHost && task == part.tasks().size() / 2);
            if (clock > launch.deadline()) {
                clock = launch.deadline();
                return Ending.OUT_OF_TIME;
            }
            if (ending != Ending.FINISHED) {
                return ending;
            }
        }
        return Ending.FINISHED;
    }
}
