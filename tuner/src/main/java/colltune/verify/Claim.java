package colltune.verify;

import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.measure.Series;
import java.util.ArrayList;
import java.util.List;

/**
 * A rule's promise in one series: over this range of sizes, it beats the default. The trials are in order of size.
 *
 * @param onlyLayout whether it must win here, as it has no other layout to win in
 */
record Claim(Series series, Steps.Step<Choice> rule, List<Trial> trials, boolean onlyLayout) {
    /** No rule is kept on fewer fresh launches. */
    static final int MIN_PAIRS = 3;

    /** A point above this has lost. */
    private static final double TIE = 0.02;
    /** A rule has won if its gain exceeds this by {@link #SURE} standard errors. */
    private static final double LEAST_GAIN = 0.02;

    private static final double SURE = 3;
    /** A rule in doubt gets more launches only if it might save this much, in logarithms times octaves. */
    private static final double STAKE = 0.12;

    /** The trials that need another pair. */
    List<Trial> open(Duel duel) {
        List<Trial> unfinished =
                trials.stream().filter(trial -> duel.pairs(trial) < MIN_PAIRS).toList();
        boolean hopeless = onlyLayout
                && trials.stream()
                        .allMatch(trial -> duel.pairs(trial) == MIN_PAIRS - 1
                                && duel.estimate(trial).value() > -TIE);
        if (hopeless || trials.stream().anyMatch(duel::broke)) {
            return List.of();
        }
        if (!unfinished.isEmpty()) {
            return unfinished;
        }
        if (!wins(duel)) {
            double gain = standing(duel).isEmpty()
                    ? 0
                    : -duel.estimate(standing(duel)).value();
            return gain > 2 * TIE && gain * Math.max(1, trials.size() - 2) > STAKE ? trials : List.of();
        }
        return standing(duel).stream()
                .filter(trial -> duel.estimate(trial).bound(1) > 2 * TIE)
                .toList();
    }

    boolean wins(Duel duel) {
        return !standing(duel).isEmpty() && duel.estimate(standing(duel)).bound(SURE) < -LEAST_GAIN;
    }

    /** The trials that count for the rule as a whole: those with enough pairs, less those that lost beyond doubt. */
    private List<Trial> standing(Duel duel) {
        return trials.stream()
                .filter(trial ->
                        duel.pairs(trial) >= MIN_PAIRS && duel.estimate(trial).bound(-2) < 2 * TIE)
                .toList();
    }

    /** The ranges around each trial that lost or was not finished, out to the next trials on both sides. */
    List<Steps.Step<Choice>> losses(Duel duel, boolean bySize) {
        if (trials.stream().anyMatch(duel::broke)) {
            return List.of(rule);
        }
        List<Steps.Step<Choice>> losses = new ArrayList<>();
        for (int i = 0; i < trials.size(); i++) {
            if (duel.pairs(trials.get(i)) < MIN_PAIRS
                    || duel.estimate(trials.get(i)).value() > TIE) {
                long from = i == 0 || !bySize ? rule.from() : trials.get(i - 1).bytes() + 1;
                long to = i + 1 == trials.size() || !bySize
                        ? rule.to()
                        : trials.get(i + 1).bytes();
                losses.add(new Steps.Step<>(from, to, rule.value()));
            }
        }
        return losses;
    }
}
