package colltune.cli;

import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.application.Profiles;
import colltune.execute.Executor;
import colltune.importer.SacctReader;
import colltune.model.Demand;
import colltune.model.Failure;
import colltune.model.Grid;
import colltune.model.JobMix;
import colltune.model.Platform;
import colltune.model.Program;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.platform.Machine;
import colltune.report.Table;
import colltune.scheduler.Allocation;
import colltune.scheduler.TimeLimit;
import colltune.tune.Forecast;
import colltune.tune.JobPlan;
import colltune.tune.Layouts;
import colltune.tune.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The options that say what {@code tune} and {@code nightly} measure, which become the run's {@link Settings}. The rank
 * counts come from {@code --profile}, else from {@code --ranks}, else from the past jobs in {@code --jobs}, else from
 * the hosts' slots. {@code colltune job} forecasts a run from these options, to choose its time limit.
 *
 * <p>The static methods for the deadline also serve {@code compare} and {@code investigate}, and {@code compare} parses
 * its {@code --collectives} here.
 */
final class TuneOptions {

    /** The share of an allocation's remaining time that a command may use. The rest is slack for the scheduler. */
    private static final double ALLOCATION_SHARE = 0.88;

    @Option(
            names = "--ranks",
            split = ",",
            paramLabel = "N",
            order = 10,
            description = "Rank counts. Default: powers of two, the counts half-way between, and all slots.")
    List<Integer> ranks = new ArrayList<>();

    @Option(
            names = "--ppn",
            split = ",",
            paramLabel = "N",
            order = 11,
            description = "Layouts, as ranks on a host. Default on several hosts: whole nodes, and one rank a host.")
    List<Integer> ppn = new ArrayList<>();

    @Option(
            names = "--sizes",
            paramLabel = "MIN:MAX",
            order = 12,
            description = "Bytes of one rank's block; K, M and G are binary. Default: 4:16M.")
    Values.@Nullable Span sizes;

    @Option(
            names = "--collectives",
            split = ",",
            paramLabel = "NAME",
            order = 13,
            description = "Such as bcast,reduce, or all. Default: allreduce.")
    List<String> collectives = new ArrayList<>();

    @Option(
            names = "--datatype",
            paramLabel = "TYPE",
            order = 14,
            description = "int, long, float or double. Default: int.")
    @Nullable
    Datatype type;

    @Option(
            names = "--profile",
            split = ",",
            paramLabel = "FILE",
            order = 9,
            description = "Measure just what these jobs use, weighted by their time. See 'colltune profile'.")
    List<Path> profiles = new ArrayList<>();

    @Option(
            names = "--jobs",
            paramLabel = "FILE",
            order = 9,
            description =
                    "Output of sacct --parsable2. Tunes the node counts and ranks a node that used the most core-hours.")
    @Nullable
    Path jobs;

    @Option(
            names = "--assume",
            split = ",",
            paramLabel = "uniform-calls",
            hideParamSyntax = true,
            order = 15,
            description = "Also write rules that need all ranks of a call to pass the same counts and datatypes.")
    List<Assumption> assumed = new ArrayList<>();

    @Option(
            names = "--budget",
            paramLabel = "TIME",
            order = 16,
            description = "Finish within this time, such as 90s or 2h. A short budget gives fewer rules.")
    @Nullable
    Duration budget;

    @Option(
            names = "--explore",
            order = 17,
            description = "First race transports, eager limits and coll components, then tune under the winner.")
    boolean explore;

    @Option(
            names = "--seed",
            paramLabel = "N",
            order = 18,
            description = "Decides the order of timings and the sizes of the verification. Default: random.")
    long seed = new Random().nextInt(1_000_000);

    /**
     * The settings of a night's run. Non-blocking collectives are left out of profiles, and refused in --collectives.
     * Their rules are variables of libnbc, which apply to every rank count of every program, and a night times only
     * some rank counts.
     */
    Settings forANight(Machine machine, Console console) {
        Settings settings = settings(machine, Collective::isBlocking, console);
        if (!settings.collectives().stream().allMatch(Collective::isBlocking)) {
            throw Failure.usage(
                    "nightly tunes only blocking collectives, since a variable of libnbc would act on all jobs at all sizes. Use tune for the others");
        }
        return settings;
    }

    /**
     * The settings of a run on this machine. Of the collectives in profiles, only those that pass {@code steerable} are
     * tuned.
     */
    Settings settings(Machine machine, Predicate<Collective> steerable, Console console) {
        Layouts layouts = Layouts.of(machine.allocation(), ppn, machine.options());
        JobMix mix = jobMix(layouts, Allocation.partition(console.environment()), console.err()::println);
        return settings(
                layouts, seconds(budget, machine), machine.installation().platform(), mix, steerable);
    }

    /** Reads from --jobs how many core-hours the site's past jobs used at each node count and layout. */
    private JobMix jobMix(Layouts layouts, String partition, Consumer<String> remarks) {
        try {
            return jobs == null
                    ? JobMix.UNKNOWN
                    : SacctReader.read(jobs, partition, layouts.allocation().perHost(), remarks);
        } catch (IOException e) {
            throw Failure.usage("--jobs " + Failure.describe(e));
        }
    }

    /**
     * Forecasts the cost of the run on a number of hosts with {@code slots} slots each. The hosts need not be
     * allocated.
     */
    Forecast forecast(int hosts, int slots, boolean oversubscribe) {
        Map<String, Integer> names = new LinkedHashMap<>();
        IntStream.range(0, hosts).forEach(host -> names.put("host" + host, slots));
        Layouts layouts = new Layouts(new Allocation(names, false), ppn, false, oversubscribe);
        Platform platform = Platform.assumed(Version.parse("5.0"));
        return Forecast.of(
                settings(layouts, Executor.NO_DEADLINE, platform, jobMix(layouts, "", _ -> {}), _ -> true), platform);
    }

    private Settings forProfiles(Layouts given, double seconds, Predicate<Collective> steerable) {
        if (!ranks.isEmpty() || sizes != null || !collectives.isEmpty()) {
            throw Failure.usage(
                    "--profile decides the rank counts, sizes and collectives, so it takes no --ranks, --sizes or --collectives");
        }
        List<Program> programs = new ArrayList<>();
        try {
            for (Path file : Values.distinct(profiles)) {
                programs.add(Profiles.read(file).only(steerable));
            }
        } catch (IOException e) {
            throw Failure.usage("--profile " + Failure.describe(e));
        }
        Demand demand = Demand.of(programs, Optional.ofNullable(type).map(Values::measurable));
        Layouts layouts = given.serving(demand);
        return new Settings(
                demand.collectives(),
                layouts.shapes(demand.rankCounts()),
                layouts,
                demand.grid(),
                Values.forTopLevel(assumed),
                explore,
                seconds);
    }

    /**
     * Plans the run, which may take {@code seconds}. The past jobs in {@code mix} choose the rank counts and layouts
     * only if no --profile, --ranks or --ppn is given. Otherwise they do not change what is measured.
     */
    Settings settings(Layouts layouts, double seconds, Platform platform, JobMix mix, Predicate<Collective> steerable) {
        if (!profiles.isEmpty()) {
            return forProfiles(layouts, seconds, steerable).with(mix);
        }
        if (jobs == null || !ranks.isEmpty() || !ppn.isEmpty()) {
            return forCounts(layouts, ranks.isEmpty() ? layouts.defaultRanks() : ranks, seconds)
                    .with(mix);
        }
        // A batch job's remaining time differs by some seconds from night to night. It is rounded up to whole minutes,
        // so that the plan stays the same.
        double plannedSeconds =
                Math.min(budget == null ? Executor.NO_DEADLINE : budget.toMillis() / 1e3, 60 * Math.ceil(seconds / 60));
        return JobPlan.settings(mix, layouts, platform, plannedSeconds, this::forCounts)
                .withBudget(seconds);
    }

    private Settings forCounts(Layouts layouts, List<Integer> rankCounts, double seconds) {
        List<Shape> shapes = layouts.shapes(rankCounts);
        List<Collective> chosen = collectives(collectives);
        int mostRanks = shapes.getLast().ranks();
        Datatype measured = type == null ? Datatype.INT : type;
        return new Settings(
                chosen,
                shapes,
                layouts,
                sizes != null ? sizes.of(measured) : Grid.usual(chosen, mostRanks, Values.measurable(measured)),
                Values.forTopLevel(assumed),
                explore,
                seconds);
    }

    /**
     * The deadline of a command, in seconds since its start: the end of its budget, or well inside its allocation's
     * time limit if that comes first.
     */
    static double seconds(@Nullable Duration budget, Machine machine) {
        return seconds(
                budget, machine.options().environment(), machine.cluster().now());
    }

    static double seconds(@Nullable Duration budget, Map<String, String> environment, double now) {
        return Math.min(
                budget == null ? Executor.NO_DEADLINE : budget.toMillis() / 1e3,
                TimeLimit.left(environment)
                        .map(left -> now + ALLOCATION_SHARE * left.toSeconds())
                        .orElse(Executor.NO_DEADLINE));
    }

    static List<Collective> collectives(List<String> collectives) {
        if (collectives.stream().anyMatch(name -> name.strip().equalsIgnoreCase("all"))) {
            return Collective.BLOCKING;
        }
        try {
            return collectives.isEmpty()
                    ? List.of(Collective.ALLREDUCE)
                    : collectives.stream()
                            .map(Collective::parse)
                            .distinct()
                            .sorted()
                            .toList();
        } catch (IllegalArgumentException e) {
            throw Failure.usage("--collectives: " + e.getMessage() + ", or all");
        }
    }

    /** Prints the settings, before anything is measured. */
    static void announce(Console console, Machine machine, Settings settings, String label, Path folder) {
        Map<String, String> facts = settings.describe();
        facts.putAll(machine.describe());
        facts.put("budget", Double.isFinite(settings.budget()) ? Texts.decimal(settings.budget(), 0) + " s" : "");
        facts.put(label, folder.toString());
        console.err().print("Tuning " + machine.installation() + "\n" + Table.of(facts));
        console.err().flush();
    }
}
