package colltune.verify;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.execute.Testbed;
import colltune.fit.Estimate;
import colltune.model.Grid;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** How a rule that already exists does against the default: over its whole range, and at its worst size. */
public record Audit(Series series, Steps.Step<Choice> rule, Estimate overall, long worstBytes, Estimate worst) {
    public static final int PAIRS = 4;

    /** What looks like a loss gets more launches before it counts as one. */
    private static final int PAIRS_IN_DOUBT = 7;

    private static final double LOSS = 0.03;
    private static final double POINT_LOSS = 0.10;

    /** The ends of each rule of a table, and a size in every other octave between them. */
    public static List<Trial> trials(Testbed testbed, Grid grid, RuleTable table, List<Shape> shapes, Random random) {
        List<Trial> trials = new ArrayList<>();
        for (Collective collective : table.collectives().keySet()) {
            for (Shape shape : shapes) {
                Series series = new Series(collective, shape);
                table.bySize(testbed.call(series, 0)).steps().stream()
                        .filter(rule -> !rule.value().isDefault())
                        .flatMap(rule -> grid.sample(collective, rule, 2, random).stream())
                        .forEach(size -> trials.add(Trial.of(series, size)));
            }
        }
        return trials;
    }

    /** Times the trials in a duel whose challenger loads the table, and judges each rule that they reach. */
    public static List<Audit> run(
            Testbed testbed,
            Duel duel,
            RuleTable table,
            List<Trial> trials,
            double deadline,
            Progress progress,
            String activity) {
        duel.complete(trials, PAIRS, deadline, progress, activity);
        List<Trial> doubtful = trials.stream()
                .filter(trial -> duel.pairs(trial) > 0 && duel.estimate(trial).value() > POINT_LOSS / 2)
                .toList();
        duel.complete(doubtful, PAIRS_IN_DOUBT, deadline, progress.part(1, 1), activity);
        List<Audit> audits = new ArrayList<>();
        trials.stream()
                .filter(trial -> duel.pairs(trial) >= Claim.MIN_PAIRS || duel.broke(trial))
                .collect(Collectors.groupingBy(Trial::series, TreeMap::new, Collectors.toList()))
                .forEach((series, ofSeries) -> {
                    for (Steps.Step<Choice> rule :
                            table.bySize(testbed.call(series, 0)).steps()) {
                        List<Trial> within = ofSeries.stream()
                                .filter(trial -> rule.contains(trial.bytes()))
                                .toList();
                        if (!rule.value().isDefault() && !within.isEmpty()) {
                            Trial worst = Collections.max(
                                    within,
                                    Comparator.comparingDouble(
                                            trial -> duel.estimate(trial).bound(-2.5)));
                            audits.add(new Audit(
                                    series, rule, duel.estimate(within), worst.bytes(), duel.estimate(worst)));
                        }
                    }
                });
        return audits;
    }

    /** Whether it is slower than the default beyond doubt, as a whole or at some size. */
    public boolean loses() {
        return overall.bound(-2.5) > LOSS || worst.bound(-2.5) > POINT_LOSS;
    }

    /** Whether it hung, crashed or was wrong. */
    public boolean broke() {
        return worst.value() == Duel.BROKEN;
    }

    public String name() {
        return series + ": " + Catalog.describe(series.collective(), rule.value()) + " from " + Texts.size(rule.from());
    }

    public String loss() {
        return broke()
                ? name() + " hangs, crashes or is wrong at " + Texts.size(worstBytes)
                : name() + " loses to the default: it takes " + Texts.factor(1 / worst.speedup()) + " as long at "
                        + Texts.size(worstBytes);
    }
}
