package colltune.decide;

import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The rules of one collective at one rank count, over one rank's block size. */
public final class Block {
    private final List<Profile> layouts;
    private final Partition partition;
    private final List<Long> sizes;
    private final List<Choice> labels;
    private final List<Boundary> boundaries = new ArrayList<>();
    private final Steps<Boolean> bands;
    private final Steps<Choice> choices;

    /** A change of choice between two measured sizes, with its crossover in each layout. */
    public record Boundary(long left, long right, List<Crossover> crossovers) {}

    public Block(List<Profile> layouts, Policy policy) {
        this.layouts = layouts;
        bands = policy.demand().bands(layouts.getFirst().series());
        partition = new Partition(layouts, policy);
        sizes = partition.sizes();
        labels = new ArrayList<>(partition.labels());
        boolean bySize = layouts.getFirst()
                .series()
                .collective()
                .looksUpSize(policy.platform().version());
        choices = sizes.isEmpty()
                ? RuleTable.FENCE
                : policy.shared()
                        .within(
                                layouts.getFirst().call(0),
                                bySize
                                        ? place().zip(bands, (choice, measured) -> measured ? choice : Choice.DEFAULT)
                                        : Steps.of(labels.getFirst()));
    }

    public Steps<Choice> choices() {
        return choices;
    }

    public List<Boundary> boundaries() {
        return boundaries;
    }

    /** Sizes outside the measured span keep the default. */
    private Steps<Choice> place() {
        if (layouts.size() == 1) {
            followCurves();
        }
        Steps.Builder<Choice> steps = new Steps.Builder<>(Choice.DEFAULT);
        long start = sizes.getFirst();
        for (int i = 0; i + 1 < sizes.size(); i++) {
            Choice below = labels.get(i);
            Choice above = labels.get(i + 1);
            if (!below.equals(above)) {
                long left = sizes.get(i);
                long right = sizes.get(i + 1);
                List<Crossover> crossovers = crossovers(below, above, left, right);
                // Between two bands of a profile nothing was measured, so no crossover lies there.
                if (bands.switches().stream().noneMatch(at -> left < at && at <= right)) {
                    boundaries.add(new Boundary(left, right, crossovers));
                }
                long end = safeUntil(below, left, right);
                long next = safeFrom(above, left, right);
                if (!below.isDefault() && !above.isDefault() && next <= end) {
                    end = Math.clamp(crossovers.getFirst().bytes(), next, end);
                    next = end;
                }
                steps.set(start, below.isDefault() ? start : end, below);
                start = next;
            }
        }
        return steps.set(start, labels.getLast().isDefault() ? start : sizes.getLast() + 1, labels.getLast())
                .build();
    }

    /** Near a crossing of two winners single sizes are mostly noise, so the fitted curves decide their side. */
    private void followCurves() {
        for (int i = 0; i + 1 < sizes.size(); i++) {
            Choice below = labels.get(i);
            Choice above = labels.get(i + 1);
            if (below.equals(above) || below.isDefault() || above.isDefault()) {
                continue;
            }
            long at = crossovers(below, above, sizes.get(i), sizes.get(i + 1))
                    .getFirst()
                    .bytes();
            for (int j = i;
                    j > 0
                            && sizes.get(j) >= at
                            && labels.get(j - 1).equals(below)
                            && partition.allows(sizes.get(j), above);
                    j--) {
                labels.set(j, above);
            }
            while (i + 2 < sizes.size()
                    && sizes.get(i + 1) < at
                    && labels.get(i + 2).equals(above)
                    && partition.allows(sizes.get(i + 1), below)) {
                labels.set(++i, below);
            }
        }
    }

    /** The exclusive end of the stretch beyond {@code left} in which a choice can be trusted not to lose to the default. */
    private long safeUntil(Choice choice, long left, long right) {
        if (choice.isDefault() || winsAcross(choice, left, right)) {
            return right;
        }
        if (losesInAStyle(right, choice)) {
            return gainsAt(right, choice)
                    ? styledSizes(choice, left, right)
                                    .takeWhile(size -> !losesInAStyle(size, choice))
                                    .reduce(left, Math::max)
                            + 1
                    : left + 1;
        }
        return Math.clamp(
                crossovers(choice, Choice.DEFAULT, left, right).stream()
                        .mapToLong(Crossover::low)
                        .min()
                        .orElseThrow(),
                left + 1,
                right);
    }

    private long safeFrom(Choice choice, long left, long right) {
        if (choice.isDefault() || winsAcross(choice, left, right)) {
            return left + 1;
        }
        if (losesInAStyle(left, choice)) {
            return gainsAt(left, choice)
                    ? styledSizes(choice, left, right)
                            .sorted(Comparator.reverseOrder())
                            .takeWhile(size -> !losesInAStyle(size, choice))
                            .reduce(right, Math::min)
                    : right;
        }
        return Math.clamp(
                crossovers(Choice.DEFAULT, choice, left, right).stream()
                        .mapToLong(Crossover::high)
                        .max()
                        .orElseThrow(),
                left + 1,
                right);
    }

    private boolean losesInAStyle(long size, Choice choice) {
        return layouts.stream().anyMatch(layout -> layout.losesInAStyle(size, choice));
    }

    /** The sizes between two others at which a choice was timed in other styles, in order. */
    private Stream<Long> styledSizes(Choice choice, long left, long right) {
        return layouts.stream()
                .flatMap(layout -> layout.styledSizes(choice))
                .filter(size -> left < size && size < right)
                .sorted();
    }

    private boolean winsAcross(Choice choice, long left, long right) {
        return LongStream.of(left, right).allMatch(size -> partition.allows(size, choice) && gainsAt(size, choice));
    }

    private boolean gainsAt(long size, Choice choice) {
        return layouts.stream()
                .allMatch(layout -> layout.estimate(size, choice)
                        .filter(estimate -> estimate.bound(1) <= 0)
                        .isPresent());
    }

    private List<Crossover> crossovers(Choice below, Choice above, long left, long right) {
        return layouts.stream()
                .map(layout -> Crossing.locate(layout, below, above, left, right))
                .toList();
    }
}
