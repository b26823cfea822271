package colltune.simulation;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import colltune.launch.Installation;
import colltune.launch.LaunchOptions;
import colltune.launch.RankStarter;
import colltune.model.Layout;
import colltune.model.Route;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Style;
import colltune.platform.Machine;
import colltune.probe.CallKind;
import colltune.probe.Contender;
import colltune.probe.Plan;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.scheduler.Allocation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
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
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Answers plans as Open MPI would, from known costs and on a clock of its own. It reads the real rules files, and a
 * {@link Route} says what runs for each call. Tests set its public fields to plant faults.
 */
public final class SimulatedCluster implements RankStarter {
    /** A call that takes longer is ended as hung, as by the default of --timeout. */
    static final double PATIENCE = 60;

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

    /** Whether Open MPI never hears of a launch's own rules files. Ranks still obey those that they load while they run. */
    public Predicate<Launch> ignoresRules = _ -> false;

    /** Whether a preloaded guard loads its rules. */
    public Predicate<Launch> guardActs = _ -> true;

    /** How much longer the calls of teams take while others work on other hosts. */
    public double crosstalk = 1;

    /** The communicator whose costs are being asked for, with the ranks on its fullest host. It may be that of a step of han. */
    public Shape team = new Shape(2, 2);

    /** Whether a launch that states no layout deals its ranks out to the hosts in turn, instead of filling each host. */
    public boolean mapsByNode;

    /** The algorithms that the installation has, among those of its version. */
    public BiPredicate<Collective, Algorithm> installed = (_, _) -> true;

    /** What a {@link SimulatedRun} last said that it is doing. */
    public String activity = "";

    /** The MCA variables that every job has, as in a shell. */
    public final Map<String, String> environment = new HashMap<>();

    /** The time of a call in ucc, if ucc serves it. ucc is on while its priority is above tuned's. */
    public Function<Call, OptionalDouble> ucc = _ -> OptionalDouble.empty();

    /** The bytes of a host. */
    public long memory = 256L << 30;

    /** The seconds of the longest call so far, during which the ranks report nothing. */
    public double longestSilence;

    public String pml = "ob1";
    public String processor = "Simulated CPU";
    public String network = "no RDMA";

    /** The host whose links take three times as long. */
    public OptionalInt slowHost = OptionalInt.empty();

    /** Every launch so far. */
    public final List<Launch> launches = new ArrayList<>();

    /** Every plan that those launches were given. */
    public final List<Plan> plans = new ArrayList<>();

    final Version version;
    final Jitter jitter;
    final Random random;
    final SimulatedMpi mpi;
    double clock;
    boolean dropped;
    private final int hosts;
    private final int slots;
    private final SimulatedRoutes stock;
    private final Map<Deployment, SimulatedRoutes> sets = new HashMap<>();
    private final Map<Shape, Layout> layouts = new HashMap<>();
    private final Set<String> leftOut = new HashSet<>();

    public SimulatedCluster(String version, int hosts, int slots, Costs costs, Jitter jitter, long seed) {
        this.version = Version.parse(version);
        this.hosts = hosts;
        this.slots = slots;
        this.costs = costs;
        this.jitter = jitter;
        this.random = new Random(new SplittableRandom(seed).nextLong());
        mpi = new SimulatedMpi(this.version);
        stock = mpi.routes(SimulatedMpi.Setup.STOCK);
    }

    /** One large host with Open MPI 4.1. */
    public SimulatedCluster(Costs costs, Jitter jitter, long seed) {
        this("4.1.4", 1, 8192, costs, jitter, seed);
    }

    /** Where runs keep their pace. */
    public Path cache = Path.of("target", "cache");

    /** The installation and the hosts, as commands find them. */
    public Machine machine() {
        Installation assumed = Installation.assumed(version, environment);
        Map<Collective, Set<Integer>> ids = Stream.of(Collective.values())
                .collect(toMap(
                        each -> each,
                        each -> Catalog.in(version, each).stream()
                                .filter(algorithm -> installed.test(each, algorithm))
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
                        Map.of("XDG_CACHE_HOME", cache.toString())),
                new Installation(
                        prefix.resolve("bin"),
                        prefix,
                        prefix,
                        assumed.release(),
                        assumed.variables(),
                        Stream.concat(
                                        assumed.components().stream(),
                                        environment.containsKey("OMPI_MCA_coll_ucc_priority")
                                                ? Stream.of("coll:ucc")
                                                : Stream.empty())
                                .collect(toSet()),
                        ids),
                new Allocation(names, hosts == 1),
                this);
    }

    /** Lets one call take its time. Returns false if the job is ended as hung before that. */
    boolean waitsFor(double usec) {
        longestSilence = Math.max(longestSilence, usec / 1e6);
        clock += Math.min(PATIENCE, usec / 1e6);
        return usec / 1e6 <= PATIENCE;
    }

    String lastHost() {
        return name(hosts - 1);
    }

    static String name(int host) {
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
        return found ? List.of(lastHost()) : List.of();
    }

    @Override
    public LiveJob start(Launch launch) {
        launches.add(launch);
        return new SimulatedJob(this, launch);
    }

    /** The MCA parameters of the environment. */
    McaSet inherited() {
        Map<String, String> values = new HashMap<>();
        environment.forEach((name, value) -> {
            if (name.startsWith(Mca.ENVIRONMENT_PREFIX)) {
                values.put(name.substring(Mca.ENVIRONMENT_PREFIX.length()), value);
            }
        });
        return new McaSet(values);
    }

    /** The number of the host on which a rank of a job runs. */
    int host(Shape job, int rank) {
        return job.ppn() > 0 ? rank / job.ppn() : mapsByNode ? rank % hosts() : rank / slots;
    }

    /** Where some ranks of a job are. */
    Layout layout(Shape job, IntStream ranks) {
        Map<Integer, Integer> byHost = new HashMap<>();
        ranks.forEach(rank -> byHost.merge(host(job, rank), 1, Integer::sum));
        return new Layout(
                byHost.values().stream().mapToInt(Integer::intValue).sum(),
                byHost.size(),
                Collections.max(byHost.values()));
    }

    /** A call as it is made in a series. */
    public Call call(Series series, long bytes, Datatype type) {
        return route(stock, series, bytes, type).call();
    }

    /** The true time of a forced choice, or of the default, where no rules are loaded. */
    public double truth(Series series, long bytes, Choice choice) {
        SimulatedMpi.Setup forced = SimulatedMpi.Setup.STOCK.with(series.collective(), new Contender.Forced(choice));
        return usec(route(mpi.routes(forced), series, bytes, Datatype.INT));
    }

    /** The true time of a call in a job that has loaded a set's files. */
    public double truth(Series series, long bytes, Deployment set) {
        return usec(route(sets.computeIfAbsent(set, this::loaded), series, bytes, Datatype.INT));
    }

    private SimulatedRoutes loaded(Deployment set) {
        Map<String, String> files = set.ruleFiles();
        return mpi.routes(new SimulatedMpi.Setup(
                set.parameters(Path.of("")).values(),
                files.getOrDefault(Deployment.RULES, ""),
                files.getOrDefault(Deployment.HAN_RULES, "")));
    }

    private Route route(SimulatedRoutes routes, Series series, long bytes, Datatype type) {
        Layout layout = layouts.computeIfAbsent(series.shape(), job -> layout(job, IntStream.range(0, job.ranks())));
        return routes.route(series.collective(), layout, bytes, type);
    }

    /** The choice whose code runs for a call, after fallbacks. */
    static Choice code(Route route) {
        return Route.code(route.call(), route.choice());
    }

    /**
     * The true time of a call. {@link Costs} give it with the further calls that stock Open MPI makes, and rules change
     * it as they change the sum of those. If an Allreduce is a reduce of 40 us and a bcast of 60 us, then a rule that
     * halves the bcast leaves 0.7 of the Allreduce's time.
     */
    double usec(Route route) {
        double ruled = 0;
        double usual = 0;
        for (Route step : route.steps()) {
            Call call = step.call();
            double unruled = usec(stock.route(call.collective(), step.layout(), call.bytes(), call.type()));
            // A step that no rule or variable steers costs what it does in stock Open MPI.
            ruled += step.times() * (step.choice().isDefault() ? unruled : usec(step));
            usual += step.times() * unruled;
        }
        team = new Shape(route.layout().ranks(), route.layout().perHost());
        return costs.usec(route.call(), code(route)) * (usual == 0 ? 1 : ruled / usual);
    }
}
