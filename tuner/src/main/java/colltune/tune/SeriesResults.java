package colltune.tune;

import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.decide.Crossover;
import colltune.decide.KeptRanges;
import colltune.decide.KeptReason;
import colltune.decide.Policy;
import colltune.decide.RivalContest;
import colltune.decide.SearchTimes;
import colltune.model.Grid;
import colltune.model.Rivals;
import colltune.model.Series;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import colltune.rules.SafeSteps;
import colltune.stats.Estimate;
import colltune.store.RuleList;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/**
 * Describes what the top-level set does in each measured series, for the summary and the report of a run or a fit. It
 * cuts a series into ranges of message sizes. Each range gets the algorithm before and after tuning, the speed-up, and
 * the reason if the default was kept. The rules are final by then, and nothing is timed.
 */
final class SeriesResults {
    private final Sets sets;
    private final Policy policy;
    private final RuleList rules;

    /** {@code rules} are those of the top-level set. */
    SeriesResults(Sets sets, RuleList rules) {
        this.sets = sets;
        this.rules = rules;
        policy = sets.fit().policy(sets.plans().getFirst());
    }

    /** The sizes that were measured. */
    static Grid span(SearchTimes times) {
        return new Grid(times.sizes().first(), times.sizes().last(), times.type());
    }

    /**
     * Describes one series. A range ends wherever the set or the default changes its choice, so each range has one
     * algorithm before and one after.
     */
    Summary.Result of(SearchTimes times) {
        Grid span = span(times);
        Series series = times.series();
        Collective collective = series.collective();
        Steps<Choice> choices = sets.top().table().bySize(times.call(0));
        List<Summary.Range> ranges = new ArrayList<>();
        for (Steps.Step<Map.Entry<Choice, String>> piece :
                choices.zip(before(times), Map::entry).steps()) {
            long from = span.first(piece);
            long to = piece.to() > span.max() ? span.max() : span.last(piece);
            Choice choice = piece.value().getKey();
            if (from <= to) {
                Estimate gain = gain(series, new Grid(from, to, span.type()));
                Optional<KeptRanges.Explanation> kept =
                        choice.isDefault() ? Optional.of(whyKept(times, from, to)) : Optional.empty();
                ranges.add(new Summary.Range(
                        from,
                        to,
                        piece.value().getValue(),
                        Catalog.describe(collective, choice),
                        choice.algorithm(),
                        rules.numberFor(times.call(from)),
                        kept.map(each -> each.reason().toString()).orElse(""),
                        kept.flatMap(KeptRanges.Explanation::why),
                        Texts.rounded(gain.speedup()),
                        Texts.rounded(gain.speedupLow()),
                        Texts.rounded(gain.speedupHigh())));
            }
        }
        List<Summary.Crossing> crossings = sets.outcome().crossovers().getOrDefault(series, List.of()).stream()
                .flatMap(crossover ->
                        crossing(collective, crossover, choices, times.type().bytes()).stream())
                .filter(crossing -> !crossing.note().isEmpty() || !isWithheldAround(crossing, ranges))
                .toList();
        Estimate gain = gain(series, span);
        return new Summary.Result(
                collective.toString(),
                series.shape().ranks(),
                series.shape().ppn(),
                sets.parts().contains(series.shape()),
                Texts.rounded(gain.speedup()),
                Texts.rounded(gain.speedupLow()),
                Texts.rounded(gain.speedupHigh()),
                ranges,
                crossings);
    }

    /** Says why a range has no rule. If a rival component keeps the collective, that is the reason for all ranges. */
    private KeptRanges.Explanation whyKept(SearchTimes times, long from, long to) {
        Optional<RivalContest.Result> contest = sets.rivals()
                .filter(own -> own.rivalsStay()
                        && own.rivals()
                                .affect(times.call(0).version(), times.series().collective()));
        if (contest.isPresent()) {
            RivalContest.Result result = contest.get();
            return new KeptRanges.Explanation(
                    result.outcome().worst().isPresent() ? KeptReason.LOSES_ELSEWHERE : KeptReason.DEFAULT_WON,
                    Optional.of("tuned was tried in place of " + result.rivals() + ", but " + result.objection()));
        }
        return new KeptRanges(sets.fit(), policy, times, sets.outcome()).explain(from, to);
    }

    /**
     * Returns the name of what jobs run without the rules, by message size. The name can change where the built-in
     * table switches. It can also change where a fallback ends: at 2 elements, at one element for each rank, and at the
     * largest power of two within the rank count.
     */
    private Steps<String> before(SearchTimes times) {
        Collective collective = times.series().collective();
        Optional<Rivals> staying = sets.rivals()
                .filter(RivalContest.Result::rivalsStay)
                .map(RivalContest.Result::rivals)
                .filter(rivals -> rivals.served().contains(collective));
        if (staying.isPresent()) {
            return Steps.of(staying.get().toString());
        }
        LongFunction<String> name = size -> times.owner() == Owner.HAN
                        && sets.fit().platform().today(times.call(size)).isDefault()
                ? "han"
                : Catalog.label(collective, times.usual(size).algorithm());
        long width = times.type().bytes();
        long ranks = times.series().shape().ranks();
        Steps.Builder<String> names =
                new Steps.Builder<>(name.apply(times.sizes().first()));
        Stream.concat(times.switches().stream(), Stream.of(width * Long.highestOneBit(ranks), width * ranks, 2 * width))
                .sorted()
                .filter(size -> size > times.sizes().first())
                .forEach(size -> names.set(size, Steps.END, name.apply(size)));
        return names.build()
                .zip(sentToBasic(times), (usual, basic) -> basic ? usual + " (coll/basic in han_simple)" : usual);
    }

    /**
     * Returns the sizes at which the set makes coll/basic run this series as a step of han's algorithm han_simple. The
     * set does so where the series has no rule and tuned's built-in choice would be unsafe as a step.
     */
    private Steps<Boolean> sentToBasic(SearchTimes times) {
        Call call = times.call(0);
        if (times.owner() == Owner.HAN || !sets.parts().contains(times.series().shape())) {
            return Steps.of(false);
        }
        return sets.top().table().ofHan().getOrDefault(call.collective(), Steps.of(RuleTable.FENCE)).steps().stream()
                .filter(block -> block.to() - 1 > call.ranks())
                .map(block -> block.value().map(HanChoices.SIMPLE::equals))
                .reduce(Steps.of(false), (one, other) -> one.zip(other, Boolean::logicalOr))
                .zip(SafeSteps.substituted(call), Boolean::logicalAnd)
                .zip(sets.top().table().bySize(call), (unsafe, rule) -> unsafe && rule.isDefault());
    }

    /**
     * Describes a crossover that the search found, with a note if a rule stops short of it. Empty unless the final
     * rules switch between the crossover's two choices within a factor of 2 of its interval.
     */
    private static Optional<Summary.Crossing> crossing(
            Collective collective, Crossover crossover, Steps<Choice> choices, long elementBytes) {
        Optional<Long> end = choices.steps().stream()
                .filter(rule -> rule.value().equals(crossover.below()))
                .map(Steps.Step::to)
                .filter(at -> isNear(crossover, at))
                .max(Long::compare);
        Optional<Long> start = choices.steps().stream()
                .filter(rule -> rule.value().equals(crossover.above()))
                .map(Steps.Step::from)
                .filter(at -> isNear(crossover, at))
                .min(Long::compare);
        if (end.isEmpty() || start.isEmpty()) {
            return Optional.empty();
        }
        String note = !crossover.below().isDefault() && end.get() < crossover.bytes()
                ? shortfall("ends", "above", (end.get() - 1) / elementBytes * elementBytes, end.get() < crossover.low())
                : !crossover.above().isDefault() && start.get() > crossover.bytes()
                        ? shortfall(
                                "starts",
                                "below",
                                Math.ceilDiv(start.get(), elementBytes) * elementBytes,
                                start.get() > crossover.high())
                        : "";
        return Optional.of(new Summary.Crossing(
                Catalog.describe(collective, crossover.below()),
                Catalog.describe(collective, crossover.above()),
                crossover.bytes(),
                crossover.low(),
                crossover.high(),
                crossover.kind().toString(),
                note));
    }

    /**
     * Whether the default was kept around this crossover only because the faster algorithm loses in other calls. The
     * rule's end is then no crossover, since its algorithm is still faster in plain calls.
     */
    private static boolean isWithheldAround(Summary.Crossing crossing, List<Summary.Range> ranges) {
        return ranges.stream()
                .anyMatch(range -> range.from() <= crossing.high()
                        && crossing.low() <= range.to()
                        && range.reason().equals(KeptReason.LOSES_ELSEWHERE.toString()));
    }

    private static boolean isNear(Crossover crossover, long size) {
        return size >= crossover.low() / 2 && size <= 2 * crossover.high();
    }

    private static String shortfall(String verb, String side, long size, boolean outsideInterval) {
        return "The rule " + verb + " at " + Texts.size(size) + ", since " + side + " that it "
                + (outsideInterval ? "was not the faster one in every test." : "is not sure to be the faster one.");
    }

    private Estimate gain(Series series, Grid span) {
        return sets.gains().mean(sets.top().table(), RuleTable.EMPTY, Map.of(series, span));
    }
}
