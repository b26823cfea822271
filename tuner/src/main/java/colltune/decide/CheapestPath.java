package colltune.decide;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToDoubleFunction;

/**
 * The choice for each message size that gives the least total cost, if each rule also has a price. {@link BlockFit}
 * finds the rules to propose this way, by dynamic programming. A cost is below 0 where a choice is faster than having
 * no rule. The price keeps noise from splitting the sizes into many short rules.
 *
 * @param choices for each size, the index of its choice
 * @param cost the total cost, with the prices of the rules
 */
record CheapestPath(List<Integer> choices, double cost) {
    static final double FORBIDDEN = Double.POSITIVE_INFINITY;

    /**
     * Finds the cheapest path through a table of costs.
     *
     * @param costs a row for each size and a column for each choice. Column 0 stands for no rule, which has no price
     * @param canSwitch false if all sizes must get the same choice
     * @param price the price of a rule that starts in a given row
     */
    static CheapestPath of(double[][] costs, boolean canSwitch, IntToDoubleFunction price) {
        int n = costs.length == 0 ? 1 : costs[0].length;
        // total[c] is the least cost of the rows so far, if the last of them has choice c. previous[i][c] is the choice
        // of row i - 1 on that path.
        double[] total = new double[n];
        Arrays.setAll(total, c -> c == 0 ? 0 : price.applyAsDouble(0));
        int[][] previous = new int[costs.length][n];
        for (int i = 0; i < costs.length; i++) {
            int best = cheapest(total);
            double toNoRule = canSwitch && i > 0 ? total[best] : FORBIDDEN;
            double toRule = toNoRule + price.applyAsDouble(i);
            for (int c = 0; c < n; c++) {
                double entering = c == 0 ? toNoRule : toRule;
                previous[i][c] = entering < total[c] ? best : c;
                total[c] = Math.min(entering, total[c]) + costs[i][c];
            }
        }
        List<Integer> backwards = new ArrayList<>();
        for (int i = costs.length - 1, c = cheapest(total); i >= 0; c = previous[i--][c]) {
            backwards.add(c);
        }
        return new CheapestPath(backwards.reversed(), total[cheapest(total)]);
    }

    private static int cheapest(double[] totals) {
        int best = 0;
        for (int c = 1; c < totals.length; c++) {
            best = totals[c] < totals[best] ? c : best;
        }
        return best;
    }
}
