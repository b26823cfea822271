package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.model.Style;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;

/** Why the default stays in a range of sizes. */
public enum KeptReason {
    /** Every other choice was slower. */
    DEFAULT_WON,
    /** Another was as fast, or gained too little for a rule. */
    TIE,
    /** Another may be faster, but that did not stand out from the noise or did not hold in fresh launches. */
    TOO_NOISY,
    /** The fastest choice is one that this set may not hold. */
    UNSAFE,
    /** The fastest choice loses in another calling style or layout, at other sizes, or as a step of another call. */
    LOSES_ELSEWHERE,
    NOT_MEASURED;

    /**
     * The reason that holds for most of a range's octaves.
     *
     * @param table the top-level set's rules, and {@code failed} those that it has lost because they were slower somewhere
     */
    public static KeptReason of(
            Fit fit, Policy policy, Profile profile, RuleTable table, RuleTable failed, long from, long to) {
        // What was slower in any other layout or calling style that shares the block.
        Map<Choice, Steps<Boolean>> elsewhere = new HashMap<>();
        for (Profile other : fit.profiles()) {
            if (other.call(0).equals(profile.call(0))) {
                fit.losses(other.series(), Proposer.JUDGED, style -> !other.equals(profile) || style != Style.PLAIN)
                        .forEach((choice, sizes) -> elsewhere.merge(choice, sizes, Losses::either));
            }
        }
        Call call = profile.call(0);
        BiPredicate<Long, Choice> losesElsewhere = (size, choice) ->
                elsewhere.getOrDefault(choice, Steps.of(false)).at(size)
                        || failed.lookup(call.withBytes(size)).equals(choice)
                        || policy.closed(call, choice, table).at(size)
                        || !BlockFit.runsAsItself(profile, size, choice)
                        // A parameter for the whole process is refused where it loses at any size.
                        || !fit.platform().keepsVariables(call.collective(), choice);
        Map<KeptReason, Double> octaves = new EnumMap<>(KeptReason.class);
        for (Cell cell : Cell.of(profile.sizes().subSet(from, true, to, true), profile.type())) {
            at(profile, policy, losesElsewhere, cell.bytes())
                    .ifPresent(reason -> octaves.merge(reason, Cell.octaves(cell.from(), cell.to()), Double::sum));
        }
        KeptReason most = octaves.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(NOT_MEASURED);
        return (most == TIE || most == DEFAULT_WON) && mayHideAGain(profile, policy, from, to) ? TOO_NOISY : most;
    }

    /** A single time rules out little, so each choice is judged by its mean over the range. */
    private static boolean mayHideAGain(Profile profile, Policy policy, long from, long to) {
        return profile.choices().stream()
                .filter(choice -> policy.allows(profile.call(0), choice))
                .anyMatch(choice -> {
                    List<Long> sizes = profile.sizes().subSet(from, true, to, true).stream()
                            .filter(size -> !profile.isDefaultAt(size, choice)
                                    && profile.forced(size, choice).isKnown())
                            .toList();
                    return Verdict.mayHideAGain(Estimate.of(sizes.stream()
                            .flatMap(size -> profile.terms(size, choice, Choice.DEFAULT, 1.0 / sizes.size()).stream())
                            .toList()));
                });
    }

    private static Optional<KeptReason> at(
            Profile profile, Policy policy, BiPredicate<Long, Choice> losesElsewhere, long size) {
        List<Choice> rivals = profile.choices().stream()
                .filter(choice -> !profile.isDefaultAt(size, choice)
                        && profile.estimate(size, choice).isKnown())
                .toList();
        Optional<Choice> fastest = rivals.stream()
                .filter(choice -> profile.estimate(size, choice).bound(1) < -Thresholds.LEAST_GAIN)
                .min(Comparator.comparingDouble(
                        choice -> profile.estimate(size, choice).bound(1)));
        if (fastest.isPresent()) {
            return fastest.map(choice -> !policy.allows(profile.call(size), choice)
                    ? UNSAFE
                    : losesElsewhere.test(size, choice) ? LOSES_ELSEWHERE : TOO_NOISY);
        }
        return rivals.stream()
                .map(choice -> profile.estimate(size, choice))
                .min(Comparator.comparingDouble(Estimate::value))
                .map(best -> best.bound(-1) > Thresholds.LEAST_GAIN
                        ? DEFAULT_WON
                        : Verdict.isSlower(Estimate.SAME.minus(best)) ? TOO_NOISY : TIE);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
