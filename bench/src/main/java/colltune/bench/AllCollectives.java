package colltune.bench;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import colltune.bench.Rig.Point;
import colltune.model.Texts;
import colltune.report.Table;
import colltune.rules.Deployment;
import colltune.rules.McaFile;
import colltune.rules.RuleTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * The benchmark {@code bench/run collectives}, which shows on a real Open MPI what tuning all blocking collectives
 * costs and gains. It times a {@code tune} of all fourteen against one of Allreduce alone. A separate C program then
 * times the top-level set against the default, at random sizes that the run did not pick. It prints each collective's
 * speed-up and the points that lose, but a loss does not change the exit code.
 */
@Command(
        name = "collectives",
        mixinStandardHelpOptions = true,
        description = "Tunes all fourteen collectives, and times the written set against the default from C.")
final class AllCollectives implements Callable<Integer> {
    private static final List<Integer> RANKS = List.of(2, 3, 4, 8);
    private static final long LARGEST = 1 << 20;
    private static final int JUDGING_LAUNCHES = 15;

    /** A point is listed as a loss if it takes more than this many times the default's time. */
    private static final double LOSS = 1.10;

    @Option(names = "--run", paramLabel = "DIR", description = "Judge this run instead of tuning.")
    @Nullable
    Path given;

    @Mixin
    Rig.Options options = new Rig.Options();

    @Override
    public Integer call() throws IOException {
        try (Rig rig = new Rig(options)) {
            Path folder = given;
            if (folder == null) {
                double alone = rig.tune(RANKS, LARGEST).seconds();
                Rig.Run all = rig.tune(RANKS, LARGEST, "--collectives", "all");
                System.out.println("All collectives on " + rig.installation + ": " + Texts.decimal(all.seconds(), 0)
                        + " s, " + Texts.factor(all.seconds() / alone) + " the " + Texts.decimal(alone, 0)
                        + " s of Allreduce alone");
                folder = all.folder();
            }
            judge(rig, folder);
        }
        return 0;
    }

    private static void judge(Rig rig, Path folder) throws IOException {
        Version version = rig.installation.version();
        RuleTable table = rig.table(folder.resolve(Deployment.RULES));
        List<Long> sizes = Rig.freshSizes(LARGEST, new Random());
        Map<Point, Set<Choice>> wanted = new LinkedHashMap<>();
        for (Collective collective : Collective.BLOCKING) {
            for (int ranks : RANKS) {
                // Where no rule reaches a collective, both communicators run the same code.
                boolean reached = Stream.concat(
                                Stream.of(collective), collective.inner(rig.installation.version()).stream())
                        .anyMatch(each -> !table.block(each, ranks).equals(RuleTable.FENCE));
                (collective.has(Collective.Trait.NO_DATA) ? List.of(0L) : sizes)
                        .stream()
                                .filter(_ -> reached)
                                .forEach(size -> wanted.put(
                                        new Point(collective, ranks, size), Set.of(Rig.STOCK, Choice.DEFAULT)));
            }
        }
        Map<Point, Double> ratios = new LinkedHashMap<>();
        rig.time(wanted, McaFile.read(folder.resolve(Deployment.PARAMETERS)), JUDGING_LAUNCHES)
                .forEach((point, cell) -> ratios.put(point, Rig.ratio(cell, Choice.DEFAULT, Rig.STOCK, _ -> true)));
        Table out = new Table().add("collective", "rules", "speed-up", "worst over default");
        for (Collective collective : Collective.BLOCKING) {
            double[] own = ratios.entrySet().stream()
                    .filter(entry -> entry.getKey().collective() == collective)
                    .mapToDouble(Map.Entry::getValue)
                    .toArray();
            // The mean is over all points. A point that no rule reaches was not timed, and counts as a ratio of 1.
            int points = RANKS.size() * (collective.has(Collective.Trait.NO_DATA) ? 1 : sizes.size());
            out.add(
                    collective,
                    table.choices(collective).count(),
                    Texts.factor(Math.exp(-Arrays.stream(own).map(Math::log).sum() / points)),
                    Texts.factor(Arrays.stream(own).max().orElse(1)));
        }
        System.out.print("The written set against the default, from C, at " + ratios.size()
                + " fresh points that rules can reach\n" + out);
        ratios.forEach((point, ratio) -> {
            if (ratio > LOSS) {
                System.out.println("  loses at " + point + " with "
                        + Catalog.describe(point.collective(), table.lookup(point.call(version))) + ": "
                        + Texts.factor(ratio));
            }
        });
    }
}
