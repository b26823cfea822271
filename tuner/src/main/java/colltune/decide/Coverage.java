package colltune.decide;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.rules.RuleTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Extends rules to unmeasured rank counts, where the measured ones around them agree. */
public final class Coverage {
    private Coverage() {}

    /**
     * The blocks for unmeasured counts alone. The built-in table changes at each power of two, and powers of two behave
     * differently, so a count gets a choice only if both its measured neighbours have it, and so has a measured count
     * that is no power of two and lies in the same band. An unmeasured power of two gets none.
     */
    public static RuleTable between(RuleTable table, NavigableSet<Integer> measured, Version version) {
        RuleTable gaps = RuleTable.EMPTY;
        for (Collective collective : table.collectives().keySet()) {
            for (int below : measured.headSet(measured.last())) {
                int above = requireNonNull(measured.higher(below));
                for (int band = Integer.highestOneBit(below); band < above; band *= 2) {
                    int from = Math.max(below, band) + 1;
                    int to = Math.min(above, 2 * band);
                    if (from < to && !measured.subSet(band + 1, 2 * band).isEmpty()) {
                        int witness = below > band
                                ? below
                                : measured.subSet(band + 1, 2 * band).first();
                        Steps<Choice> agreed = agree(
                                agree(table.block(collective, below), table.block(collective, above)),
                                table.block(collective, witness));
                        gaps = gaps.with(collective, from, to, withoutFallbacks(agreed, collective, from, to, version));
                    }
                }
            }
        }
        return gaps;
    }

    private static Steps<Choice> agree(Steps<Choice> first, Steps<Choice> second) {
        return first.zip(second, (a, b) -> a.equals(b) ? a : Choice.DEFAULT);
    }

    /** Some algorithms fall back on odd counts, or when a rule's first size is too few elements for more ranks. */
    private static Steps<Choice> withoutFallbacks(
            Steps<Choice> block, Collective collective, int from, int to, Version version) {
        Steps<Choice> kept = block;
        for (Steps.Step<Choice> rule : block.steps()) {
            boolean fallsBack = IntStream.of(from, Math.min(from + 1, to - 1), to - 1)
                    .anyMatch(ranks -> !Fallback.chain(
                                    new Call(
                                            version,
                                            collective,
                                            ranks,
                                            collective.blockSize(version, ranks, rule.from()),
                                            Datatype.INT,
                                            true),
                                    rule.value())
                            .isEmpty());
            kept = fallsBack ? kept.with(rule.from(), rule.to(), Choice.DEFAULT) : kept;
        }
        return kept;
    }

    /** The unmeasured count at which to verify: the smallest that can be tried and whose rules reach at least half as far as any. */
    public static Optional<Integer> sample(RuleTable gaps, IntPredicate canBeTried) {
        List<Integer> counts = gaps.collectives().values().stream()
                .flatMap(blocks -> blocks.steps().stream())
                .filter(block -> !block.value().equals(RuleTable.FENCE))
                .map(block -> (int) Math.min(block.to() - 1, ((block.from() + block.to() - 1) / 2) | 1))
                .filter(canBeTried::test)
                .sorted()
                .toList();
        double most =
                counts.stream().mapToDouble(ranks -> reach(gaps, ranks)).max().orElse(0);
        return counts.stream().filter(ranks -> reach(gaps, ranks) >= most / 2).findFirst();
    }

    /** How far the rules of a rank count reach, over the logarithm of size. */
    private static double reach(RuleTable table, int ranks) {
        return table.collectives().keySet().stream()
                .flatMap(collective -> table.block(collective, ranks).steps().stream())
                .filter(rule -> !rule.value().isDefault())
                .mapToDouble(rule -> Math.min(20, Math.log1p(rule.to() / (rule.from() + 1.0))))
                .sum();
    }

    /** The rules of all unmeasured counts, as far as the same ones held at one of them. */
    public static RuleTable asHeld(RuleTable gaps, RuleTable held, int ranks) {
        Map<Collective, Steps<Steps<Choice>>> kept = new HashMap<>();
        gaps.collectives()
                .forEach((collective, blocks) -> kept.put(
                        collective,
                        blocks.map(block -> block.zip(
                                held.block(collective, ranks),
                                (choice, verified) -> choice.equals(verified) ? choice : Choice.DEFAULT))));
        return new RuleTable(kept);
    }
}
