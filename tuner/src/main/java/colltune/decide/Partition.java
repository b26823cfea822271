package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.model.Demand;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;

/**
 * Gives each measured size of one rank count a choice, by dynamic programming, for the least total time plus a price
 * for each rule. The cost of a choice at a size is the logarithm of its time over the default's, times the octaves that
 * the size stands for. The prices make neighbouring sizes agree unless the evidence against that is strong.
 */
final class Partition {

    private final List<Profile> layouts;
    private final NavigableSet<Long> measured = new TreeSet<>();
    private final List<Long> sizes;
    private final List<Choice> choices = new ArrayList<>(List.of(Choice.DEFAULT));
    private final CheapestPath path;
    private final Steps<Double> credit;
    private final Demand demand;
    private final Map<Choice, Steps<Boolean>> open = new HashMap<>();

    /** A size that only some layouts have is judged in the others by its neighbours. */
    Partition(List<Profile> layouts, Policy policy) {
        this.layouts = layouts;
        demand = policy.demand();
        Call call = layouts.getFirst().call(0);
        layouts.forEach(layout -> measured.addAll(layout.sizes()));
        layouts.forEach(layout -> measured.addAll(layout.sizesLostInAStyle()));
        measured.removeIf(size -> layouts.stream()
                .anyMatch(layout ->
                        layout.sizes().floor(size) == null || layout.sizes().ceiling(size) == null));
        sizes = List.copyOf(measured);
        layouts.stream()
                .flatMap(layout -> layout.choices().stream())
                .distinct()
                .sorted()
                .filter(choice -> policy.allows(call, choice))
                .forEach(choices::add);
        credit = policy.shared().credit(call);
        choices.forEach(choice -> open.put(choice, policy.shared().open(call, choice)));
        path = solve(call.collective().looksUpSize(policy.platform().version()));
    }

    List<Long> sizes() {
        return sizes;
    }

    /** The choice at each size. */
    List<Choice> labels() {
        return path.choices().stream().map(choices::get).toList();
    }

    double cost() {
        return path.cost();
    }

    boolean allows(long size, Choice choice) {
        return cost(size, choice) != CheapestPath.FORBIDDEN;
    }

    /**
     * The first pass decides where there are rules. The second decides which, and charges each switch between two rules
     * for the noise. In a single pass, a sliver of the default between them would get round that charge.
     */
    private CheapestPath solve(boolean canSwitch) {
        double[][] costs = sizes.stream()
                .map(size -> choices.stream()
                        .mapToDouble(choice -> cost(size, choice))
                        .toArray())
                .toArray(double[][]::new);
        CheapestPath where = CheapestPath.of(costs, canSwitch, _ -> Thresholds.RULE_PRICE);
        List<Integer> first = where.choices();
        if (first.stream().allMatch(choice -> choice == 0)) {
            return where;
        }
        for (int i = 0; i < first.size(); i++) {
            Arrays.fill(
                    costs[i],
                    first.get(i) == 0 ? 1 : 0,
                    first.get(i) == 0 ? choices.size() : 1,
                    CheapestPath.FORBIDDEN);
        }
        return CheapestPath.of(
                costs,
                canSwitch,
                i -> Thresholds.RULE_PRICE
                        + (first.get(i - 1) == 0
                                ? 0
                                : Thresholds.SWITCH_PRICE
                                        * layouts.getFirst().plain().noise(sizes.get(i))));
    }

    /** A gain counts only beyond the least gain and a share of its error, so a tie goes to the default. */
    private double cost(long size, Choice choice) {
        if (choice.isDefault()) {
            return 0;
        }
        if (!Objects.requireNonNull(open.get(choice)).at(size)) {
            return CheapestPath.FORBIDDEN;
        }
        double sum = 0;
        boolean differs = false;
        for (Profile layout : layouts) {
            Optional<Estimate> estimate = layout.usable(size, choice);
            if (estimate.isEmpty()) {
                return CheapestPath.FORBIDDEN;
            }
            differs |= !layout.isDefaultAt(size, choice);
            sum += layout.asUsed(size, choice, demand).orElse(estimate.get()).bound(Thresholds.CAUTION);
        }
        double surcharge =
                Catalog.needs(layouts.getFirst().series().collective(), choice).isEmpty()
                        ? 0
                        : Thresholds.ASSUMPTION_SURCHARGE;
        return differs
                ? (sum / layouts.size() + Thresholds.LEAST_GAIN + surcharge - credit.at(size))
                        * Profile.weight(measured, size, layouts.getFirst().series(), demand)
                : CheapestPath.FORBIDDEN;
    }
}
