package colltune.decide;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Why the default stays in a range of sizes. */
public enum KeptReason {
    /** Every other choice was slower. */
    DEFAULT_WON,
    /** Another was as fast, or gained too little for a rule. */
    TIE,
    /** Another looked faster, but that did not stand out from the noise or did not hold in fresh launches. */
    TOO_NOISY,
    /** Only a choice that this set may not hold was faster. */
    UNSAFE,
    /** The faster choice loses in another calling style or layout, at other sizes, or as a step of another call. */
    LOSES_ELSEWHERE,
    NOT_MEASURED;

    /**
     * The reason that holds for most of a range's octaves.
     *
     * @param others the same collective and rank count in the other layouts that share its block
     * @param harmful the fitted rules that were taken out because other calls lose by them */
    public static KeptReason of(
            Profile profile, List<Profile> others, Policy policy, RuleTable harmful, long from, long to) {
        Map<KeptReason, Double> octaves = new EnumMap<>(KeptReason.class);
        for (long size : profile.sizes().subSet(from, true, to, true)) {
            at(profile, others, policy, size)
                    .map(reason -> reason == TOO_NOISY
                                    && !harmful.lookup(profile.call(size)).isDefault()
                            ? LOSES_ELSEWHERE
                            : reason)
                    .ifPresent(reason -> octaves.merge(reason, Profile.weight(profile.sizes(), size), Double::sum));
        }
        return octaves.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(NOT_MEASURED);
    }

    private static Optional<KeptReason> at(Profile profile, List<Profile> others, Policy policy, long size) {
        Map<Choice, Estimate> rivals = new TreeMap<>();
        profile.choices(size).stream()
                .filter(choice -> !profile.isDefaultAt(size, choice))
                .forEach(choice ->
                        rivals.put(choice, profile.measured(size, choice).orElseThrow()));
        if (rivals.isEmpty()) {
            return Optional.empty();
        }
        List<Choice> faster = rivals.entrySet().stream()
                .filter(rival -> rival.getValue().bound(1) < -Thresholds.LEAST_GAIN)
                .map(Map.Entry::getKey)
                .toList();
        List<Choice> safe = faster.stream()
                .filter(choice -> policy.allows(profile.call(size), choice))
                .toList();
        if (!faster.isEmpty()) {
            return Optional.of(
                    safe.isEmpty()
                            ? UNSAFE
                            : safe.stream()
                                            .allMatch(choice ->
                                                    profile.usable(size, choice).isEmpty()
                                                            || movesOtherSizes(profile, choice)
                                                            || !policy.shared()
                                                                    .open(profile.call(size), choice)
                                                                    .at(size)
                                                            || others.stream()
                                                                    .anyMatch(other -> other.usable(size, choice)
                                                                            .isEmpty()))
                                    ? LOSES_ELSEWHERE
                                    : TOO_NOISY);
        }
        Estimate best = Collections.min(rivals.values(), Comparator.comparingDouble(Estimate::value));
        return Optional.of(
                best.bound(-1) > Thresholds.LEAST_GAIN
                        ? DEFAULT_WON
                        : best.value() < -Thresholds.LEAST_LOSS ? TOO_NOISY : TIE);
    }

    /** A parameter for the whole process is refused where it loses at any size. */
    private static boolean movesOtherSizes(Profile profile, Choice choice) {
        return Catalog.parameters(profile.series().collective(), choice).stream()
                .anyMatch(parameter -> parameter.processWide() && parameter.of(choice) != parameter.builtIn());
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
