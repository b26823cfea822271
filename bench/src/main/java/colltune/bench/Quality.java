package colltune.bench;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Sizes;
import colltune.algorithms.Version;
import colltune.bench.Rig.Point;
import colltune.model.Texts;
import colltune.report.Table;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * The benchmark {@code bench/run quality}, which shows on a real Open MPI how long tuning Allreduce takes and how good
 * the rules are. It runs {@code tune} several times, and one other tuner once: a simple baseline, or
 * ompi-collectives-tuning, the "incumbent". A separate C program then times the algorithms at fresh sizes, which are
 * random sizes that no tuner picked, and all rules are scored on those times.
 *
 * <p>In the printed table, "over best safe" is the time with the rules over that of the fastest safe choice at each
 * point. A choice is safe if it needs no assumption, such as that reductions commute. Bad scores do not change the exit
 * code.
 */
@Command(
        name = "quality",
        mixinStandardHelpOptions = true,
        description = "Tuning time and rule quality for Allreduce, beside a baseline or ompi-collectives-tuning.")
final class Quality implements Callable<Integer> {
    private static final int JUDGING_LAUNCHES = 8;

    /** A point loses, or two tuners differ at it, if one time is more than this many times the other. */
    private static final double LOSS = 1.10;

    @Option(names = "--ranks", split = ",", defaultValue = "2,4,6,8")
    List<Integer> ranks = new ArrayList<>();

    @Option(names = "--judged", split = ",", description = "The rank counts to judge at. Default: those of --ranks.")
    List<Integer> judged = new ArrayList<>();

    @Option(names = "--no-rival", description = "Run only colltune.")
    boolean noRival;

    @Option(names = "--largest", paramLabel = "SIZE", description = "Default: 4M.")
    String largest = "4M";

    @Option(names = "--runs", description = "Of colltune. Default: 3.")
    int runs = 3;

    @Option(names = "--edges", description = "Also judge both sides of every rule's start.")
    boolean edges;

    @Option(names = "--rules", split = ",", paramLabel = "FILE", description = "Judge these files instead of tuning.")
    List<Path> given = new ArrayList<>();

    @Option(
            names = "--incumbent",
            paramLabel = "DIR",
            description = "A checkout of ompi-collectives-tuning, to run instead of the baseline.")
    @Nullable
    Path incumbent;

    @Option(
            names = "--osu",
            paramLabel = "DIR",
            description = "The folder of osu_allreduce, version 7.1 or later, for the incumbent.")
    Path osu = Path.of("");

    @Mixin
    Rig.Options options = new Rig.Options();

    /** A tuner's rules, and how long it took. */
    record Entry(String name, RuleTable table, double seconds) {}

    @Override
    public Integer call() throws IOException {
        try (Rig rig = new Rig(options)) {
            long bytes = Sizes.parse(largest);
            List<Entry> entries = new ArrayList<>();
            for (Path file : given) {
                entries.add(new Entry(file.toString(), rig.table(file), 0));
            }
            for (int i = 1; i <= runs && given.isEmpty(); i++) {
                Rig.Run run = rig.tune(ranks, bytes);
                System.out.println("colltune " + i + ": " + run.launches() + " launches and "
                        + Texts.decimal(run.seconds(), 0) + " s; --dry-run said "
                        + run.forecast().path("launches").asInt() + " and "
                        + run.forecast().path("seconds").asInt() + " s");
                entries.add(
                        new Entry("colltune " + i, rig.table(run.folder().resolve(Deployment.RULES)), run.seconds()));
            }
            List<Entry> ours = List.copyOf(entries);
            if (given.isEmpty() && !noRival) {
                entries.add(
                        incumbent == null
                                ? Rivals.baseline(rig, ranks, bytes)
                                : Rivals.incumbent(rig, ranks, bytes, incumbent, osu));
            }
            entries.add(new Entry("default", RuleTable.EMPTY, 0));
            judged = judged.isEmpty() ? ranks : judged;
            Judge judge = new Judge(rig, entries, bytes);
            Table table = new Table()
                    .add(
                            "",
                            "seconds",
                            "speed-up",
                            "over best safe",
                            "worst over default",
                            "losing points",
                            "unsafe rules");
            entries.forEach(entry -> judge.score(entry, table));
            System.out.print("Allreduce on " + rig.installation + ", ranks " + Texts.list(judged)
                    + ", judged from C at " + judge.times.size() + " fresh points\n" + table);
            for (int i = 0; i < ours.size(); i++) {
                for (int j = i + 1; j < ours.size(); j++) {
                    System.out.println(
                            "  " + ours.get(i).name() + " and " + ours.get(j).name() + " differ by over 10% at "
                                    + judge.disagreements(ours.get(i), ours.get(j)) + " points");
                }
                judge.losses(ours.get(i)).forEach(loss -> System.out.println("  " + loss));
            }
        }
        return 0;
    }

    /** Times the safe algorithms and each entry's choices at fresh sizes, and scores all entries on those times. */
    private final class Judge {
        final Map<Point, Map<Choice, List<Double>>> times;
        final Version version;
        final List<Choice> safe = new ArrayList<>(List.of(Choice.DEFAULT));

        Judge(Rig rig, List<Entry> entries, long bytes) throws IOException {
            version = rig.installation.version();
            Catalog.in(version, Collective.ALLREDUCE).stream()
                    .map(Algorithm::forced)
                    .filter(choice ->
                            Catalog.needs(Collective.ALLREDUCE, choice).isEmpty())
                    .forEach(safe::add);
            List<Long> fresh = Rig.freshSizes(bytes, new Random());
            Map<Point, Set<Choice>> wanted = new LinkedHashMap<>();
            for (int count : judged) {
                TreeSet<Long> sizes = new TreeSet<>(fresh);
                entries.stream()
                        .filter(_ -> edges)
                        .flatMap(entry -> entry.table().block(Collective.ALLREDUCE, count).switches().stream())
                        .map(start -> Math.ceilDiv(start, 4) * 4)
                        .forEach(start -> sizes.addAll(List.of(start - 4, start)));
                for (long size : sizes.subSet(4L, bytes + 1)) {
                    Point point = new Point(Collective.ALLREDUCE, count, size);
                    wanted.put(
                            point,
                            Stream.concat(safe.stream(), entries.stream().map(entry -> chosen(entry, point)))
                                    .collect(Collectors.toCollection(TreeSet::new)));
                }
            }
            times = rig.time(wanted, rig.installation.platform().neutral(), JUDGING_LAUNCHES);
        }

        Choice chosen(Entry entry, Point point) {
            return entry.table().lookup(point.call(version));
        }

        double ratio(Point point, Choice choice, Choice reference) {
            return Rig.ratio(requireNonNull(times.get(point)), choice, reference, _ -> true);
        }

        /**
         * Returns the time of the fastest safe choice over the default's time, at one point. The winner is picked on
         * half of the launches and timed on the rest, so luck earns nothing.
         */
        double best(Map<Choice, List<Double>> cell) {
            return Rig.geometricMean(IntStream.of(0, 1)
                    .mapToDouble(half -> Rig.ratio(
                            cell,
                            Collections.min(
                                    safe,
                                    Comparator.comparingDouble(
                                            choice -> Rig.ratio(cell, choice, Choice.DEFAULT, i -> i % 2 == half))),
                            Choice.DEFAULT,
                            i -> i % 2 != half)));
        }

        void score(Entry entry, Table table) {
            double[] overDefault = times.keySet().stream()
                    .mapToDouble(point -> ratio(point, chosen(entry, point), Choice.DEFAULT))
                    .toArray();
            double mean = Rig.geometricMean(Arrays.stream(overDefault));
            table.add(
                    entry.name(),
                    Texts.decimal(entry.seconds(), 0),
                    Texts.decimal(1 / mean, 3),
                    Texts.decimal(
                            mean / Rig.geometricMean(times.values().stream().mapToDouble(this::best)), 3),
                    Texts.decimal(Arrays.stream(overDefault).max().orElseThrow(), 3),
                    losses(entry).size(),
                    entry.table()
                            .choices(Collective.ALLREDUCE)
                            .filter(choice ->
                                    !Catalog.needs(Collective.ALLREDUCE, choice).isEmpty())
                            .count());
        }

        List<String> losses(Entry entry) {
            return times.keySet().stream()
                    .filter(point -> ratio(point, chosen(entry, point), Choice.DEFAULT) > LOSS)
                    .map(point -> entry.name() + " loses at " + point + ": "
                            + Texts.factor(ratio(point, chosen(entry, point), Choice.DEFAULT)))
                    .toList();
        }

        long disagreements(Entry first, Entry second) {
            return times.keySet().stream()
                    .mapToDouble(point -> ratio(point, chosen(first, point), chosen(second, point)))
                    .filter(ratio -> Math.max(ratio, 1 / ratio) > LOSS)
                    .count();
        }
    }
}
