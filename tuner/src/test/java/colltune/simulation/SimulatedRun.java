package colltune.simulation;

import static java.util.stream.Collectors.toMap;

import colltune.algorithms.Assumption;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.decide.Deployed;
import colltune.execute.Executor;
import colltune.execute.Testbed;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Platform;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.StagingArea;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.site.Nightly;
import colltune.stats.Estimate;
import colltune.store.RunFolder;
import colltune.store.Staging;
import colltune.store.Summary;
import colltune.tune.Layouts;
import colltune.tune.Session;
import colltune.tune.Sets;
import colltune.tune.Settings;
import colltune.tune.Tuning;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A whole tuning on a simulated cluster, kept in memory. Tests set its public fields and then run it. */
public final class SimulatedRun {
    public static final Grid GRID = new Grid(4, 4 << 20, Datatype.INT);

    public List<Collective> collectives = List.of(Collective.ALLREDUCE);
    public List<Integer> ppn = List.of();
    public Grid grid = GRID;
    public Set<Assumption> assumed = Set.of();
    public double budget = Executor.NO_DEADLINE;
    public Journal journal = new Journal();

    private final SimulatedCluster cluster;
    private final List<Integer> ranks;

    /** What a run gave. */
    public record Outcome(
            SimulatedCluster cluster, Settings settings, Sets sets, List<String> notes, List<String> checks) {
        public RuleTable table() {
            return sets.top().table();
        }

        public Steps<Choice> block(int ranks) {
            return table().withoutHan()
                    .overlay(new RuleTable(table().ofHan()))
                    .blocks(
                            Collective.ALLREDUCE,
                            Owner.tuned(
                                    cluster.version,
                                    cluster.machine().allocation().hosts()))
                    .at(ranks);
        }

        public boolean hasRules() {
            return Stream.concat(Stream.of(sets.top()), sets.optIn().values().stream())
                    .anyMatch(set -> !set.table().isEmpty());
        }

        private Stream<Series> series() {
            return settings.collectives().stream()
                    .flatMap(collective -> settings.shapes().stream().map(shape -> new Series(collective, shape)));
        }

        /** So many to an octave. */
        private List<Long> sizes(Series series, int density) {
            return settings.grid()
                    .of(series.collective())
                    .lattice(series.collective(), new Steps.Step<>(0, Steps.END, Choice.DEFAULT), density);
        }

        /** The true time under the top-level set over the default's, at finely spaced sizes. */
        public DoubleStream overDefault(Series series) {
            return sizes(series, 40).stream()
                    .mapToDouble(size ->
                            cluster.truth(series, size, sets.top()) / cluster.truth(series, size, Choice.DEFAULT));
        }

        /** The true time under the top-level set over that of the best safe choice at each size, as a geometric mean. A choice counts only where elements of this type do not make it fall back. */
        public double overBestSafe(Series series, Datatype widest) {
            return Math.exp(sizes(series, 10).stream()
                    .mapToDouble(size -> Math.log(cluster.truth(series, size, sets.top())
                            / IntStream.of(0, 1, 2, 3, 6)
                                    .filter(algorithm -> !HanChoices.reachesHansReduce(
                                            cluster.call(series, size, widest), algorithm))
                                    .filter(algorithm -> size < widest.bytes()
                                            || Fallback.chain(
                                                            series.call(cluster.version, size, widest),
                                                            Choice.of(algorithm))
                                                    .isEmpty())
                                    .mapToDouble(algorithm -> cluster.truth(series, size, Choice.of(algorithm)))
                                    .min()
                                    .orElseThrow()))
                    .average()
                    .orElseThrow());
        }

        /** The logarithm of the true speed-up, with each octave and each series weighing the same. */
        public double trueGain() {
            return series().mapToDouble(series -> {
                        Grid span = settings.grid().of(series.collective());
                        double octaves = Math.log((double) (span.max() + Integer.BYTES) / span.min());
                        List<Long> sizes = sizes(series, 40);
                        double[] ratios = overDefault(series).toArray();
                        return sizes.size() == 1
                                ? -Math.log(ratios[0])
                                : IntStream.range(1, ratios.length)
                                        .mapToDouble(i -> -Math.log(ratios[i - 1])
                                                * Math.log((double) sizes.get(i) / sizes.get(i - 1))
                                                / octaves)
                                        .sum();
                    })
                    .average()
                    .orElseThrow();
        }

        /** The speed-up that the summary would give. */
        public Estimate reportedGain() {
            return sets.gains()
                    .mean(
                            table(),
                            RuleTable.EMPTY,
                            series().collect(toMap(
                                    each -> each,
                                    each -> each.collective().has(Collective.Trait.NO_DATA)
                                            ? new Grid(0, 0, Datatype.INT)
                                            : settings.grid().of(each.collective()))));
        }
    }

    public SimulatedRun(SimulatedCluster cluster, Integer... ranks) {
        this.cluster = cluster;
        this.ranks = List.of(ranks);
    }

    /** The sizes that {@code tune} takes by default when its largest job has so many ranks. */
    public static Grid defaultGrid(int ranks) {
        return Grid.usual(Collective.BLOCKING, ranks, Datatype.INT);
    }

    public Settings settings() {
        Layouts layouts = new Layouts(cluster.machine().allocation(), ppn, false, false);
        return new Settings(collectives, layouts.shapes(ranks), layouts, grid, assumed, false, budget);
    }

    /** As {@code tune} would, into a folder. */
    public Summary into(Path out) throws IOException {
        return tune(cluster, settings(), out, 1, Progress.SILENT);
    }

    static Summary tune(SimulatedCluster cluster, Settings settings, Path out, long seed, Progress progress)
            throws IOException {
        try (RunFolder folder = RunFolder.open(out, false);
                Session session = new Session(cluster.machine(), settings, folder, _ -> false, seed, progress)) {
            return session.tune(folder, settings, Deployed.NOTHING).summary();
        }
    }

    /** As {@code nightly} would. */
    public Nightly.Result night(Path site, int retuneAfter, long seed) throws IOException {
        return Nightly.run(
                new Nightly.Options(site, "", 3, retuneAfter, seed),
                _ -> {},
                _ -> cluster.machine(),
                (machine, nightly) -> nightly.tune(machine, settings(), Progress.SILENT));
    }

    public Outcome run() {
        Settings settings = settings();
        Platform platform = cluster.machine().installation().platform();
        Shape largest = settings.shapes().getLast();
        try (Executor executor = new Executor(cluster, grid.type(), 1);
                Staging staging = new Staging(Files.createTempDirectory("colltune-simulated-"))) {
            var _ = executor.survey(largest, platform.neutral(), List.of(), Executor.NO_DEADLINE, _ -> {});
            executor.use(journal);
            StagingArea unsynced = new StagingArea() {
                @Override
                public McaSet stage(Deployment set) {
                    try {
                        Path folder = Files.createTempDirectory(staging.folder(), "set");
                        for (Map.Entry<String, String> file : set.ruleFiles().entrySet()) {
                            Files.writeString(folder.resolve(file.getKey()), file.getValue());
                        }
                        return set.parameters(folder);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                }

                @Override
                public McaSet stageGuarded(Deployment wide, Deployment fallback) {
                    return staging.stageGuarded(wide, fallback);
                }
            };
            Tuning tuning = new Tuning(
                    new Testbed(
                            executor,
                            platform,
                            platform.neutral(),
                            executor.placement(largest).orElseThrow()),
                    settings,
                    unsynced,
                    Deployed.NOTHING,
                    1,
                    new Progress() {
                        @Override
                        public void step(String activity) {
                            cluster.activity = activity;
                        }

                        @Override
                        public void note(String message) {}
                    });
            return new Outcome(
                    cluster,
                    settings,
                    tuning.run(McaSet.EMPTY, Optional.empty()),
                    tuning.notes().all(),
                    tuning.notes().checks());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
