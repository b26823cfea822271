package colltune.verify;

import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.fit.Profile;
import colltune.model.Series;
import colltune.probe.Task;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A rule's promise in one series: over this range of sizes, it beats the default. The trials are in order of size.
 *
 * @param onlyLayout whether it must win here, as it has no other layout to win in
 * @param campaign what the rule was fitted to, unless its rank count was not measured
 */
record Claim(
        Series series, Steps.Step<Choice> rule, List<Trial> trials, boolean onlyLayout, Optional<Profile> campaign) {
    /** No rule is kept on fewer fresh launches. */
    static final int MIN_PAIRS = 3;

    /** A point above this has lost. */
    private static final double TIE = 0.02;
    /** A rule has won if its gain exceeds this by {@link #SURE} standard errors. */
    private static final double LEAST_GAIN = 0.02;

    private static final double SURE = 3;
    /** A rule in doubt gets more launches only if it might save this much, in logarithms times octaves. */
    private static final double STAKE = 0.12;

    /** A point that does this much worse than in the campaign depends on the state of the heap or the machine. */
    private static final double SURPRISE = 0.35;
    /** Such a point takes every round, and has lost if it is this slow in any. */
    private static final double SLOW = Math.log(1.1);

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
        if (onUsedHeap() && !wins(duel)) {
            double gain = standing(duel).isEmpty()
                    ? 0
                    : -duel.estimate(standing(duel)).value();
            return gain > 2 * TIE && gain * Math.max(1, trials.size() - 2) > STAKE ? trials : List.of();
        }
        return standing(duel).stream()
                .filter(trial ->
                        duel.estimate(trial).bound(1) > 2 * TIE || (surprises(duel, trial) && !wasSlow(duel, trial)))
                .toList();
    }

    /** Whether a trial falls far short of the campaign on both sides of it, and is no large win in spite of that. */
    private boolean surprises(Duel duel, Trial trial) {
        return duel.estimate(trial).value() > -SURPRISE
                && campaign.stream()
                                .flatMap(profile -> Stream.of(
                                                profile.sizes().floor(trial.bytes()),
                                                profile.sizes().ceiling(trial.bytes()))
                                        .filter(Objects::nonNull)
                                        .flatMap(size -> profile.measured(size, rule.value()).stream()))
                                .mapToDouble(before -> duel.estimate(trial).value() - before.value())
                                .min()
                                .orElse(0)
                        > SURPRISE;
    }

    private boolean lost(Duel duel, Trial trial) {
        return duel.pairs(trial) < MIN_PAIRS
                || duel.estimate(trial).value() > TIE
                || (surprises(duel, trial) && (duel.pairs(trial) < Verifier.MAX_ROUNDS || wasSlow(duel, trial)));
    }

    private static boolean wasSlow(Duel duel, Trial trial) {
        return Arrays.stream(duel.logRatios(trial)).anyMatch(ratio -> ratio > SLOW);
    }

    /** Trials on a fresh heap can only cut a rule. */
    boolean onUsedHeap() {
        return ((Task.Timing) trials.getFirst().task()).usedHeap();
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
            if (lost(duel, trials.get(i))) {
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
