package colltune.fit;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.IntToDoubleFunction;

/**
 * Gives each measured size of one rank count a choice, for the least total time plus a price for each rule.
 * Costs are logarithms of time over the default's, times octaves. With several layouts, a choice must lose in none.
 */
final class Partition {
    /** A gain counts only beyond this margin and one standard error, so a tie goes to the default. */
    private static final double MARGIN = 0.02;
    /** A rule must save as much as this over one octave. */
    private static final double PRICE = 0.04;
    /** A rule that follows another must save this many times the noise as well. */
    private static final double SWITCH_PRICE = 1.5;
    /** A choice that needs a promise from its users must beat the safe ones by this much more. */
    private static final double SURCHARGE = 0.08;

    private static final double FORBIDDEN = Double.POSITIVE_INFINITY;

    private final List<Profile> layouts;
    private final NavigableSet<Long> common;
    private final List<Long> sizes;
    private final List<Choice> labels = new ArrayList<>();
    private double cost;

    Partition(List<Profile> layouts, Policy policy) {
        this.layouts = layouts;
        Profile first = layouts.getFirst();
        common = new TreeSet<>(first.sizes());
        layouts.forEach(layout -> common.retainAll(layout.sizes()));
        sizes = List.copyOf(common);
        List<Choice> choices = new ArrayList<>(List.of(Choice.DEFAULT));
        layouts.stream()
                .flatMap(layout -> layout.choices().stream())
                .distinct()
                .sorted()
                .filter(choice -> policy.allows(first.series(), choice))
                .forEach(choices::add);
        solve(choices, first.series().collective().looksUpSize(policy.platform().version()));
    }

    List<Long> sizes() {
        return sizes;
    }

    /** The choice at each size. */
    List<Choice> labels() {
        return labels;
    }

    double cost() {
        return cost;
    }

    boolean allows(long size, Choice choice) {
        return cost(size, choice) != FORBIDDEN;
    }

    /**
     * The second pass keeps what the first gave to the default, and charges each switch between two rules for the noise,
     * or two equal choices would take turns. In one pass a sliver of the default would get round that charge.
     */
    private void solve(List<Choice> choices, boolean canSwitch) {
        double[][] costs = sizes.stream()
                .map(size -> choices.stream()
                        .mapToDouble(choice -> cost(size, choice))
                        .toArray())
                .toArray(double[][]::new);
        int[] first = path(costs, choices.size(), canSwitch, _ -> PRICE);
        for (int i = 0; i < first.length; i++) {
            Arrays.fill(costs[i], first[i] == 0 ? 1 : 0, first[i] == 0 ? choices.size() : 1, FORBIDDEN);
        }
        int[] second = path(
                costs,
                choices.size(),
                canSwitch,
                i -> PRICE
                        + (first[i - 1] == 0
                                ? 0
                                : SWITCH_PRICE * layouts.getFirst().noise(sizes.get(i))));
        Arrays.stream(second).mapToObj(choices::get).forEach(labels::add);
    }

    /** The cheapest choice for each size, by index, given the price of a rule that starts at a later size than the first. */
    private int[] path(double[][] costs, int n, boolean canSwitch, IntToDoubleFunction price) {
        double[] total = new double[n];
        Arrays.setAll(total, c -> c == 0 ? 0 : PRICE);
        int[][] previous = new int[costs.length][n];
        for (int i = 0; i < costs.length; i++) {
            int best = cheapest(total);
            double toDefault = canSwitch && i > 0 ? total[best] : FORBIDDEN;
            double toRule = i > 0 ? toDefault + price.applyAsDouble(i) : FORBIDDEN;
            for (int c = 0; c < n; c++) {
                double entering = c == 0 ? toDefault : toRule;
                previous[i][c] = entering < total[c] ? best : c;
                total[c] = Math.min(entering, total[c]) + costs[i][c];
            }
        }
        int c = cheapest(total);
        cost = total[c];
        int[] path = new int[costs.length];
        for (int i = path.length - 1; i >= 0; i--) {
            path[i] = c;
            c = previous[i][c];
        }
        return path;
    }

    private static int cheapest(double[] totals) {
        int best = 0;
        for (int c = 1; c < totals.length; c++) {
            best = totals[c] < totals[best] ? c : best;
        }
        return best;
    }

    private double cost(long size, Choice choice) {
        if (choice.isDefault()) {
            return 0;
        }
        double sum = 0;
        boolean differs = false;
        for (Profile layout : layouts) {
            Optional<Estimate> estimate = Policy.usable(layout, size, choice);
            // In one layout of several a tie is enough, and a tie can come out a little above 0.
            if (estimate.isEmpty()
                    || estimate.get().value()
                            > (layouts.size() > 1 && estimate.get().launches() > 1 ? MARGIN : 0)) {
                return FORBIDDEN;
            }
            differs |= !layout.isDefaultAt(size, choice);
            sum += estimate.get().bound(1);
        }
        double surcharge =
                Catalog.needs(layouts.getFirst().series().collective(), choice).isEmpty() ? 0 : SURCHARGE;
        return differs ? (sum / layouts.size() + MARGIN + surcharge) * Profile.weight(common, size) : FORBIDDEN;
    }
}
