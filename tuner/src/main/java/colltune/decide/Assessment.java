package colltune.decide;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Phase;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Style;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * Times the final rules once more, for the figures alone. The launches that chose or passed a rule flatter it, and
 * these decide nothing. Choices are forced, so all sets share launches and are paired with the default, under han too.
 */
public final class Assessment implements Experiment {
    /** Sizes in an octave. */
    private static final int DENSITY = 2;

    private final Conditions conditions;
    private final McaSet inner;
    private final String purpose;
    private final EvidenceCache cache;
    private final Map<Point, Set<Choice>> wanted = new LinkedHashMap<>();

    /**
     * Picks the sizes and choices to time.
     *
     * @param sets the tables that serve a series, the top-level one first
     * @param inner loads the rules that the choices of this phase obey
     */
    public Assessment(Conditions conditions, Phase phase, Function<Series, List<RuleTable>> sets, McaSet inner) {
        this.conditions = conditions;
        this.inner = inner;
        for (Collective collective : phase.collectives()) {
            for (Series series : conditions.series(collective, phase.underHan())) {
                List<Steps<Choice>> tables = sets.apply(series).stream()
                        .map(table -> table.bySize(conditions.call(series, 0)))
                        .toList();
                tables.getFirst().steps().forEach(rule -> want(series, rule, List.of(rule.value())));
                for (Steps<Choice> other : tables) {
                    other.zip(
                                    tables.getFirst(),
                                    (ours, top) -> ours.equals(top) ? List.<Choice>of() : List.of(ours, top))
                            .steps()
                            .forEach(range -> want(series, range, range.value()));
                }
            }
        }
        purpose = "assess-" + Integer.toHexString(wanted.toString().hashCode());
        cache = new EvidenceCache(purpose);
    }

    private void want(Series series, Steps.Step<?> range, List<Choice> choices) {
        for (long size : conditions.grid().of(series.collective()).lattice(series.collective(), range, DENSITY)) {
            choices.stream()
                    .filter(choice -> !conditions.isDefault(series, size, choice))
                    .forEach(choice -> wanted.computeIfAbsent(
                                    Point.of(series, Style.PLAIN, size), _ -> new TreeSet<>(Set.of(Choice.DEFAULT)))
                            .add(choice));
        }
    }

    @Override
    public int leastRounds() {
        return 1;
    }

    @Override
    public int usualRounds() {
        return Thresholds.FIGURE_LAUNCHES;
    }

    @Override
    public List<Request> next(Journal journal) {
        return Request.of(
                purpose,
                inner,
                conditions,
                wanted.entrySet().stream()
                        .filter(wish -> cache.of(journal, wish.getKey().workload())
                                .filter(known -> known.times(wish.getKey().bytes(), Candidate.DEFAULT)
                                                        .count()
                                                >= launches(known, wish.getKey(), wish.getValue())
                                        || known.curves().launches().size() >= Thresholds.MOST_ATTEMPTS
                                        || known.curves()
                                                .failure(wish.getKey().bytes(), Candidate.DEFAULT)
                                                .isPresent())
                                .isEmpty())
                        .map(wish -> new Request.Timing(
                                wish.getKey(),
                                wish.getValue().stream().map(Candidate::of).toList()))
                        .toList());
    }

    /** One odd time of two would make a point look harmful, so such a point gets a third. */
    private static int launches(Evidence known, Point point, Set<Choice> choices) {
        return choices.stream()
                        .flatMap(choice ->
                                known.compare(point.bytes(), Candidate.of(choice), Candidate.DEFAULT).stream())
                        .anyMatch(estimate -> estimate.value() > Thresholds.HARM)
                ? Thresholds.LEAST_LAUNCHES
                : Thresholds.FIGURE_LAUNCHES;
    }

    /** What the launches showed, for the series that have rules. */
    public List<Profile> profiles(Journal journal) {
        return wanted.keySet().stream()
                .map(Point::series)
                .distinct()
                .flatMap(series -> Profile.of(journal, cache, series, conditions.platform(), conditions.han()).stream())
                .toList();
    }
}
