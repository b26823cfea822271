package colltune.tune;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.decide.Crossover;
import colltune.decide.KeptReason;
import colltune.decide.Policy;
import colltune.decide.Profile;
import colltune.decide.RivalContest;
import colltune.model.Grid;
import colltune.model.Rivals;
import colltune.model.Series;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.store.RuleList;
import colltune.store.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** What a set does in each measured series, range by range. */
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
    static Grid span(Profile profile) {
        return new Grid(profile.sizes().first(), profile.sizes().last(), profile.type());
    }

    /** A range ends wherever the set or the default changes its choice, so that it replaces one algorithm. */
    Summary.Result of(Profile profile) {
        Grid span = span(profile);
        Series series = profile.series();
        Collective collective = series.collective();
        Steps<Choice> choices = sets.top().table().bySize(profile.call(0));
        List<Summary.Range> ranges = new ArrayList<>();
        for (Steps.Step<Map.Entry<Choice, String>> piece :
                choices.zip(before(profile), Map::entry).steps()) {
            long from = span.first(piece);
            long to = piece.to() > span.max() ? span.max() : span.last(piece);
            Choice choice = piece.value().getKey();
            if (from <= to) {
                Estimate gain = gain(series, new Grid(from, to, span.type()));
                ranges.add(new Summary.Range(
                        from,
                        to,
                        piece.value().getValue(),
                        Catalog.describe(collective, choice),
                        choice.algorithm(),
                        rules.numberFor(profile.call(from)),
                        choice.isDefault() ? reason(profile, from, to).toString() : "",
                        Texts.rounded(gain.speedup()),
                        Texts.rounded(gain.speedupLow()),
                        Texts.rounded(gain.speedupHigh())));
            }
        }
        List<Summary.Crossing> crossings = sets.outcome().crossovers().getOrDefault(series, List.of()).stream()
                .flatMap(crossover -> crossing(collective, crossover, choices).stream())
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

    private KeptReason reason(Profile profile, long from, long to) {
        Optional<RivalContest.Result> contest = sets.rivals()
                .filter(own -> own.rivalsStay()
                        && own.rivals()
                                .affect(
                                        profile.call(0).version(),
                                        profile.series().collective()));
        if (contest.isPresent()) {
            return contest.get().outcome().worst().isPresent() ? KeptReason.LOSES_ELSEWHERE : KeptReason.DEFAULT_WON;
        }
        return KeptReason.of(
                sets.fit(), policy, profile, sets.top().table(), sets.outcome().failed(), from, to);
    }

    /** What today's jobs run, over sizes. Fallbacks are judged at each end of the table's ranges and at each measured size. */
    private Steps<String> before(Profile profile) {
        Collective collective = profile.series().collective();
        Optional<Rivals> staying = sets.rivals()
                .filter(RivalContest.Result::rivalsStay)
                .map(RivalContest.Result::rivals)
                .filter(rivals -> rivals.served().contains(collective));
        if (staying.isPresent()) {
            return Steps.of(staying.get().toString());
        }
        LongFunction<String> name = size -> profile.owner() == Owner.HAN
                        && sets.fit().platform().today(profile.call(size)).isDefault()
                ? "han"
                : Catalog.label(collective, profile.usual(size).algorithm());
        long width = profile.type().bytes();
        long ranks = profile.series().shape().ranks();
        Steps.Builder<String> names =
                new Steps.Builder<>(name.apply(profile.sizes().first()));
        Stream.concat(
                        profile.switches().stream(),
                        Stream.of(width * Long.highestOneBit(ranks), width * ranks, 2 * width))
                .sorted()
                .filter(size -> size > profile.sizes().first())
                .forEach(size -> names.set(size, Steps.END, name.apply(size)));
        return names.build();
    }

    /** Nothing unless the verified rules change between its two choices nearby. */
    private static Optional<Summary.Crossing> crossing(
            Collective collective, Crossover crossover, Steps<Choice> choices) {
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
                ? shortfall("ends at", end.get() - 1, end.get() < crossover.low())
                : !crossover.above().isDefault() && start.get() > crossover.bytes()
                        ? shortfall("starts at", start.get(), start.get() > crossover.high())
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

    /** There the rule ends although its choice is still the faster one, and the range's reason says why. */
    private static boolean isWithheldAround(Summary.Crossing crossing, List<Summary.Range> ranges) {
        return ranges.stream()
                .anyMatch(range -> range.from() <= crossing.high()
                        && crossing.low() <= range.to()
                        && range.reason().equals(KeptReason.LOSES_ELSEWHERE.toString()));
    }

    private static boolean isNear(Crossover crossover, long size) {
        return size >= crossover.low() / 2 && size <= 2 * crossover.high();
    }

    private static String shortfall(String verb, long size, boolean outsideInterval) {
        return "The rule " + verb + " " + Texts.size(size) + ", since beyond that it "
                + (outsideInterval
                        ? "did not hold in every calling style, layout and fresh launch."
                        : "is not sure to be the faster one.");
    }

    private Estimate gain(Series series, Grid span) {
        return sets.gains().mean(sets.top().table(), RuleTable.EMPTY, Map.of(series, span));
    }
}
