package colltune.decide;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.Steps;
import colltune.model.Demand;
import colltune.model.Grid;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Fits the rules of one block to the search's times, for the {@link Proposer}. A block is the rules of one collective
 * at one rank count. It serves all layouts of that rank count, so the layouts are fitted together. In a tuning run the
 * fitted rules go to the judge, and their boundaries tell the search which sizes to time more closely. {@code colltune
 * fit} writes the fitted rules unverified.
 *
 * <p>The cost of a choice at a size is the logarithm of its time over the time of the choice to beat, times the octaves
 * that the size stands for. For example, a choice that takes 0.8 of the time over one octave costs about -0.2.
 * {@link CheapestPath} finds the choices with the least total cost. Each rule has a price, so neighbouring sizes get
 * the same choice unless the evidence against that is strong.
 */
final class BlockFit {
    /** A change of choice between two neighbouring sizes. */
    record Boundary(Choice below, Choice above, long left, long right) {}

    /** The index in {@link #choices} that stands for no new rule, so that the choice to beat stays. */
    private static final int KEEP = 0;

    private final List<? extends Ratios> layouts;
    private final Steps<Choice> toBeat;
    private final Map<Choice, Steps<Boolean>> closed;
    private final Steps<Double> surcharge;

    /** False if Open MPI ignores the message size for this collective, so that all sizes get one choice. */
    private final boolean bySize;

    private final List<Cell> cells;
    private final List<Choice> choices = new ArrayList<>();

    /** The weight of all fitted sizes together. Without profiles, it is the number of octaves that they span. */
    private final double weight;

    private final CheapestPath path;

    /**
     * Does the fit.
     *
     * @param layouts the time ratios of each layout that the block serves
     * @param toBeat the choice that each size has without a new rule
     * @param closed the choices to consider, each with the sizes at which it is not allowed
     * @param surcharge what a choice must gain at each size, on top of {@link Thresholds#LEAST_GAIN}
     */
    BlockFit(
            List<? extends Ratios> layouts,
            Steps<Choice> toBeat,
            Map<Choice, Steps<Boolean>> closed,
            Steps<Double> surcharge,
            Demand demand) {
        this.layouts = layouts;
        this.toBeat = toBeat;
        this.closed = closed;
        this.surcharge = surcharge;
        Ratios first = layouts.getFirst();
        Call call = first.call(0);
        bySize = call.collective().looksUpSize(call.version());
        Grid span = new Grid(
                layouts.stream()
                        .mapToLong(layout -> layout.sizes().first())
                        .max()
                        .orElseThrow(),
                layouts.stream()
                        .mapToLong(layout -> layout.sizes().last())
                        .min()
                        .orElseThrow(),
                call.type());
        NavigableSet<Long> sizes = new TreeSet<>();
        layouts.forEach(layout -> sizes.addAll(layout.sizes()));
        Stream.concat(closed.values().stream(), Stream.of(toBeat))
                .flatMap(steps -> steps.switches().stream())
                .forEach(at -> {
                    // Fit both sides of each size at which a choice is closed or the choice to beat changes. Where one
                    // side is a fitted size already, as after a loss at that size, no size is added.
                    if (!sizes.contains(at) && !sizes.contains(at - 1)) {
                        sizes.addAll(span.around(at));
                    }
                });
        sizes.removeIf(size -> size < span.min() || size > span.max());
        cells = Cell.of(sizes, call.type());
        // A placeholder for the index KEEP.
        choices.add(Choice.DEFAULT);
        choices.addAll(closed.keySet());

        double[][] weighted = new double[cells.size()][choices.size()];
        double total = 0;
        for (int i = 0; i < cells.size(); i++) {
            double cellWeight = cells.get(i).weight(first.series(), demand);
            for (int c = KEEP + 1; c < choices.size(); c++) {
                double cost = cost(cells.get(i).bytes(), choices.get(c));
                weighted[i][c] = Double.isInfinite(cost) ? cost : cellWeight * cost;
            }
            total += cellWeight;
        }
        weight = total;
        // A rule's price is a fixed share of the block's weight, plus the noise at the rule's first size. The noise
        // counts in full if the block spans two octaves or more.
        path = CheapestPath.of(
                weighted,
                bySize,
                i -> Thresholds.RULE_PRICE * weight
                        + (cells.isEmpty()
                                ? 0
                                : Math.min(1, weight / 2)
                                        * first.noise(cells.get(i).bytes())));
    }

    /**
     * Returns the cost of a choice for each octave at a size, as a mean over the layouts. The least gain and a share of
     * the standard error are added to the log ratio, so a tie goes to the choice to beat.
     */
    private double cost(long size, Choice choice) {
        if (requireNonNull(closed.get(choice)).at(size)) {
            return CheapestPath.FORBIDDEN;
        }
        double sum = 0;
        boolean differs = false;
        for (Ratios layout : layouts) {
            Estimate gap = gap(layout, size, choice, toBeat.at(size));
            if (!gap.isKnown() || !runsAsItself(layout, size, choice)) {
                return CheapestPath.FORBIDDEN;
            }
            differs |= !gap.equals(Estimate.SAME);
            sum += gap.bound(Thresholds.CAUTION);
        }
        // Where the choice runs even without a rule, it pays no surcharge. One rule can then span these sizes and serve
        // the sizes on both sides.
        return Thresholds.LEAST_GAIN + (differs ? sum / layouts.size() + surcharge.at(size) : 0);
    }

    private static Estimate gap(Ratios layout, long size, Choice choice, Choice reference) {
        return choice.equals(reference)
                ? Estimate.SAME
                : layout.estimate(size, choice).minus(layout.estimate(size, reference));
    }

    /**
     * Whether a rule for this choice would really run the choice at this size, and not a fallback. That must hold for
     * wider datatypes too: the same bytes are fewer elements there, and ring, for example, falls back with fewer
     * elements than ranks.
     */
    static boolean runsAsItself(Ratios layout, long size, Choice choice) {
        Call call = layout.call(size);
        Choice effective = Fallback.effective(call, choice);
        // Imported times may hold an algorithm only under the name of another that falls back to it. That name is then
        // accepted.
        return (effective.equals(choice) || !layout.estimate(size, effective).isKnown())
                && Stream.of(Datatype.DOUBLE, Datatype.DOUBLE_COMPLEX)
                        .filter(type -> call.type().bytes() < type.bytes() && type.bytes() <= size)
                        .allMatch(type ->
                                Fallback.effective(call.withType(type), choice).equals(effective));
    }

    double cost() {
        return path.cost();
    }

    double weight() {
        return weight;
    }

    private int choiceIndex(int cell) {
        return path.choices().get(cell);
    }

    private Choice choice(int cell) {
        return choiceIndex(cell) == KEEP ? toBeat.at(size(cell)) : choices.get(choiceIndex(cell));
    }

    private long size(int cell) {
        return cells.get(cell).bytes();
    }

    List<Boundary> boundaries() {
        return IntStream.range(1, cells.size())
                .filter(i -> choiceIndex(i - 1) != choiceIndex(i))
                .mapToObj(i -> new Boundary(choice(i - 1), choice(i), size(i - 1), size(i)))
                .toList();
    }

    /**
     * Returns the new rule at each size, or empty where the choice to beat stays. A size is the bytes of one rank's
     * block, as everywhere in the fit. Sizes outside the fitted span get no rule, unless Open MPI ignores the size for
     * this collective.
     */
    Steps<Optional<Choice>> rules() {
        if (cells.isEmpty() || !bySize) {
            return Steps.of(cells.isEmpty() || choiceIndex(0) == KEEP ? Optional.empty() : Optional.of(choice(0)));
        }
        Steps<Optional<Choice>> rules = Steps.of(Optional.empty());
        long start = size(0);
        for (int i = 1; i <= cells.size(); i++) {
            if (i < cells.size() && choiceIndex(i - 1) == choiceIndex(i)) {
                continue;
            }
            long end = i == cells.size() ? size(i - 1) + 1 : reach(i - 1, i);
            long next = i == cells.size() ? end : reach(i, i - 1);
            // If two rules are both trusted far enough to meet or overlap, the boundary goes where their times cross.
            // If they do not meet, the sizes between them get no new rule.
            if (i < cells.size() && choiceIndex(i - 1) != KEEP && choiceIndex(i) != KEEP && next <= end) {
                end = Math.clamp(
                        Crossing.locate(
                                        layouts.getFirst(),
                                        new Boundary(choice(i - 1), choice(i), size(i - 1), size(i)))
                                .bytes(),
                        next,
                        end);
                next = end;
            }
            if (choiceIndex(i - 1) != KEEP) {
                Optional<Choice> choice = Optional.of(choice(i - 1));
                rules = rules.zip(
                        Steps.of(false)
                                .with(start, end, true)
                                .zip(requireNonNull(closed.get(choice.get())), (within, shut) -> within && !shut),
                        (old, ours) -> ours ? choice : old);
            }
            start = next;
        }
        return rules;
    }

    /**
     * Returns the size at which a cell's choice should end, on the way to a neighbouring cell. The choice is trusted
     * all the way if it gains at the neighbour too, and otherwise for half the way to where its gain seems to end. The
     * result is above the smaller of the two cells' sizes, and at most the larger size.
     */
    private long reach(int cell, int neighbour) {
        Choice choice = choice(cell);
        long left = Math.min(size(cell), size(neighbour));
        long right = Math.max(size(cell), size(neighbour));
        if (choiceIndex(cell) == KEEP) {
            return right;
        }
        double share = 1;
        for (Ratios layout : layouts) {
            Optional<Long> change = layout.switches().stream()
                    .filter(at -> left < at && at <= right)
                    .findFirst();
            // The default switches to this very choice on the way, so the rule ends just at that switch.
            if (change.isPresent() && layout.isDefaultAt(size(neighbour), choice)) {
                return change.get();
            }
            Estimate here = gap(layout, size(cell), choice, toBeat.at(size(cell)));
            Estimate there = gap(layout, size(neighbour), choice, toBeat.at(size(neighbour)));
            if (!there.isKnown() || !runsAsItself(layout, size(neighbour), choice)) {
                share = 0;
            } else if (there.bound(1) > 0) {
                share = Math.min(
                        share,
                        change.isPresent() || here.value() >= 0
                                ? 0
                                : here.value() / (here.value() - Math.max(0, there.value())) / 2);
            }
        }
        return Math.clamp(
                Math.round(size(cell) * Math.pow((double) size(neighbour) / size(cell), share)), left + 1, right);
    }
}
