package colltune.decide;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Style;
import colltune.stats.Thresholds;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Asks for a rule's choice to be timed in the other calling styles, until it is known to do no harm there or is shown
 * to lose. The fit then ends the rule before that size, or takes the next best choice.
 */
record StyleCheck(Profile profile, Wishes wishes, Conditions conditions) {
    /** Below this size a call's time is all latency, so sizes differ little. */
    static final long LATENCY_BOUND = 1024;

    void of(Steps.Step<Choice> rule) {
        Choice choice = rule.value();
        Candidate candidate = Candidate.of(choice);
        for (long size : sizes(rule)) {
            for (Style style :
                    profile.isDefaultAt(size, choice) ? List.<Style>of() : conditions.styles(profile.series(), size)) {
                Optional<Evidence> evidence = profile.style(style);
                if (evidence.map(known -> known.isOpen(size, candidate)).orElse(true)) {
                    // What is still in doubt once a verdict is possible gets no launch of its own. The verification
                    // will return to it.
                    wishes.want(
                            style,
                            size,
                            choice,
                            evidence.map(known -> known.times(size, candidate).count())
                                            .orElse(0)
                                    < Thresholds.LEAST_LAUNCHES);
                }
            }
        }
    }

    /** Goes back to the losses that are not certain. They have taken their choice out of the rules, so nothing else would. */
    void ofDoubtfulLosses() {
        for (Style style : Style.values()) {
            profile.style(style)
                    .ifPresent(known -> known.candidates()
                            .forEach(candidate -> known.sizes(candidate).stream()
                                    .filter(size -> !candidate.equals(Candidate.DEFAULT)
                                            && known.looksSlower(size, candidate)
                                            && known.isOpen(size, candidate))
                                    .forEach(size -> wishes.want(
                                            style,
                                            size,
                                            candidate.forced(),
                                            known.times(size, candidate).count() <= Thresholds.LEAST_LAUNCHES))));
        }
    }

    /** The same sizes in every round, wherever the rule's ends move: every half octave, and fewer where latency rules. */
    private List<Long> sizes(Steps.Step<Choice> rule) {
        Grid grid = conditions.grid().of(profile.series().collective());
        if (profile.series().collective().has(Collective.Trait.NO_DATA)) {
            return List.of(0L);
        }
        List<Long> sizes = LongStream.iterate(
                        4, size -> size <= grid.max(), size -> size * (size < LATENCY_BOUND ? 4 : 2))
                .flatMap(size -> size < LATENCY_BOUND
                        ? LongStream.of(size)
                        : LongStream.of(
                                size, Math.round(size * Math.sqrt(2) / Style.COMMON_WIDTH) * Style.COMMON_WIDTH))
                .filter(size -> grid.first(rule) <= size && size <= grid.last(rule))
                .boxed()
                .toList();
        return sizes.isEmpty() && grid.first(rule) <= grid.last(rule) ? List.of(grid.first(rule)) : sizes;
    }
}
