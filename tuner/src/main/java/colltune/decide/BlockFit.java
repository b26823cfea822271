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
 * Fits the rules of one collective at one rank count, for all its layouts together. The cost of a choice at a size is the logarithm
 * of its time over that of what is there already, times the octaves that the size stands for. Each rule has a price, so that
 * neighbouring sizes agree unless the evidence against that is strong.
 */
final class BlockFit {
    /** A change of choice between two neighbouring sizes. */
    record Boundary(Choice below, Choice above, long left, long right) {}

    private static final int KEEP = 0;

    private final List<? extends Ratios> layouts;
    private final Steps<Choice> toBeat;
    private final Map<Choice, Steps<Boolean>> closed;
    private final Steps<Double> surcharge;
    private final boolean bySize;
    private final List<Cell> cells;
    private final List<Choice> choices = new ArrayList<>();

    private final double weight;
    private final CheapestPath path;

    /**
     * @param closed the choices to consider, each with the sizes at which it cannot be had
     * @param surcharge what a choice must gain at each size beyond the least gain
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
                    // A loss at a fitted size needs no further one beside it.
                    if (!sizes.contains(at) && !sizes.contains(at - 1)) {
                        sizes.addAll(span.around(at));
                    }
                });
        sizes.removeIf(size -> size < span.min() || size > span.max());
        cells = Cell.of(sizes, call.type());
        // The first place stands for keeping what is there.
        choices.add(Choice.DEFAULT);
        choices.addAll(closed.keySet());

        double[][] weighted = new double[cells.size()][choices.size()];
        double total = 0;
        for (int i = 0; i < cells.size(); i++) {
            double own = cells.get(i).weight(first.series(), demand);
            for (int c = KEEP + 1; c < choices.size(); c++) {
                double cost = cost(cells.get(i).bytes(), choices.get(c));
                weighted[i][c] = Double.isInfinite(cost) ? cost : own * cost;
            }
            total += own;
        }
        weight = total;
        path = CheapestPath.of(
                weighted,
                bySize,
                i -> Thresholds.RULE_PRICE * weight
                        + (cells.isEmpty()
                                ? 0
                                : Math.min(1, weight / 2)
                                        * first.noise(cells.get(i).bytes())));
    }

    /** A gain counts only beyond the least gain and a share of its error, so a tie goes to what is there. */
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
        // Where a choice runs anyway, a rule may still name it, so that one rule serves the sizes on both sides.
        return Thresholds.LEAST_GAIN + (differs ? sum / layouts.size() + surcharge.at(size) : 0);
    }

    private static Estimate gap(Ratios layout, long size, Choice choice, Choice reference) {
        return choice.equals(reference)
                ? Estimate.SAME
                : layout.estimate(size, choice).minus(layout.estimate(size, reference));
    }

    /** A rule names what runs. The same bytes are fewer elements of a wider type, which must not make it fall back either. */
    static boolean runsAsItself(Ratios layout, long size, Choice choice) {
        Call call = layout.call(size);
        Choice effective = Fallback.effective(call, choice);
        // Someone else's times may hold an algorithm only under a name that falls back to it.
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

    private int label(int cell) {
        return path.choices().get(cell);
    }

    private Choice choice(int cell) {
        return label(cell) == KEEP ? toBeat.at(size(cell)) : choices.get(label(cell));
    }

    private long size(int cell) {
        return cells.get(cell).bytes();
    }

    List<Boundary> boundaries() {
        return IntStream.range(1, cells.size())
                .filter(i -> label(i - 1) != label(i))
                .mapToObj(i -> new Boundary(choice(i - 1), choice(i), size(i - 1), size(i)))
                .toList();
    }

    /** The new rules, over one rank's block size. Sizes outside the fitted span get none. */
    Steps<Optional<Choice>> rules() {
        if (cells.isEmpty() || !bySize) {
            return Steps.of(cells.isEmpty() || label(0) == KEEP ? Optional.empty() : Optional.of(choice(0)));
        }
        Steps<Optional<Choice>> rules = Steps.of(Optional.empty());
        long start = size(0);
        for (int i = 1; i <= cells.size(); i++) {
            if (i < cells.size() && label(i - 1) == label(i)) {
                continue;
            }
            long end = i == cells.size() ? size(i - 1) + 1 : reach(i - 1, i);
            long next = i == cells.size() ? end : reach(i, i - 1);
            if (i < cells.size() && label(i - 1) != KEEP && label(i) != KEEP && next <= end) {
                end = Math.clamp(
                        Crossing.locate(
                                        layouts.getFirst(),
                                        new Boundary(choice(i - 1), choice(i), size(i - 1), size(i)))
                                .bytes(),
                        next,
                        end);
                next = end;
            }
            if (label(i - 1) != KEEP) {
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
     * How far the choice of a size can be trusted towards a neighbouring size. That is all the way if it gains there too, and otherwise
     * half the way to where its gain seems to end. The result lies above the smaller size, and is the larger one at most.
     */
    private long reach(int own, int other) {
        Choice choice = choice(own);
        long left = Math.min(size(own), size(other));
        long right = Math.max(size(own), size(other));
        if (label(own) == KEEP) {
            return right;
        }
        double share = 1;
        for (Ratios layout : layouts) {
            Optional<Long> change = layout.switches().stream()
                    .filter(at -> left < at && at <= right)
                    .findFirst();
            if (change.isPresent() && layout.isDefaultAt(size(other), choice)) {
                return change.get();
            }
            Estimate here = gap(layout, size(own), choice, toBeat.at(size(own)));
            Estimate there = gap(layout, size(other), choice, toBeat.at(size(other)));
            if (!there.isKnown() || !runsAsItself(layout, size(other), choice)) {
                share = 0;
            } else if (there.bound(1) > 0) {
                share = Math.min(
                        share,
                        change.isPresent() || here.value() >= 0
                                ? 0
                                : here.value() / (here.value() - Math.max(0, there.value())) / 2);
            }
        }
        return Math.clamp(Math.round(size(own) * Math.pow((double) size(other) / size(own), share)), left + 1, right);
    }
}
