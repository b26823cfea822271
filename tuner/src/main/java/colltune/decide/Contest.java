package colltune.decide;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.rules.Deployment;
import colltune.stats.Estimate;
import colltune.stats.Term;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Sets new rules against released ones, at a random size in each octave. Each set runs beside the default in fresh launches. */
public final class Contest implements Experiment {
    /** A set, and its comparison with the default. */
    public record Entrant(Deployment set, PairedComparison comparison) {}

    /** How the new rules do over all sizes of the series where they do best, and a series in which they lose. */
    public record Score(Series best, Estimate gain, boolean wins, Optional<Series> losesIn) {}

    private final Conditions conditions;
    private final Entrant ours;
    private final Entrant theirs;
    private final Map<Series, List<Point>> disputed = new TreeMap<>();
    private final Map<Series, Integer> octaves = new HashMap<>();

    public Contest(Conditions conditions, List<Collective> collectives, Entrant ours, Entrant theirs, Random random) {
        this.conditions = conditions;
        this.ours = ours;
        this.theirs = theirs;
        for (Collective collective : collectives) {
            List<Long> sampled =
                    conditions.grid().sample(collective, new Steps.Step<>(0, Steps.END, Choice.DEFAULT), 1, random);
            // Without the ends, each size stands for one octave.
            List<Long> sizes = sampled.size() > 2 ? sampled.subList(1, sampled.size() - 1) : sampled;
            for (Shape shape : conditions.shapes()) {
                Series series = new Series(collective, shape);
                List<Point> points = sizes.stream()
                        .map(size -> Point.of(series, Style.PLAIN, size))
                        .filter(point -> !choice(ours, point).equals(choice(theirs, point))
                                || !ours.set().transport().equals(theirs.set().transport()))
                        .toList();
                if (!points.isEmpty()) {
                    disputed.put(series, points);
                    octaves.put(series, sizes.size());
                }
            }
        }
    }

    private Choice choice(Entrant entrant, Point point) {
        return entrant.set().table().lookup(conditions.call(point.series(), point.bytes()));
    }

    /** The points at which a set differs from the default. At the others it needs no timing. */
    private List<Point> active(Entrant entrant, Series series) {
        return requireNonNull(disputed.get(series)).stream()
                .filter(point -> !choice(entrant, point).isDefault()
                        || !entrant.set().transport().isEmpty())
                .toList();
    }

    private boolean isTimed(Journal journal, Series series) {
        return Stream.of(ours, theirs)
                .allMatch(entrant -> active(entrant, series).stream()
                        .allMatch(point -> entrant.comparison().launches(journal, point) >= Thresholds.LEAST_LAUNCHES));
    }

    private Estimate gain(Journal journal, Series series) {
        double weight = 1.0 / requireNonNull(octaves.get(series));
        List<Term> terms = new ArrayList<>();
        active(ours, series).forEach(point -> terms.addAll(ours.comparison().terms(journal, point, weight)));
        active(theirs, series).forEach(point -> terms.addAll(theirs.comparison().terms(journal, point, -weight)));
        return Estimate.of(terms);
    }

    /** Goes on while a gain that would be worth a change is in doubt. */
    @Override
    public List<Request> next(Journal journal) {
        boolean won = score(journal).filter(Score::wins).isPresent();
        List<Series> open = disputed.keySet().stream()
                .filter(series -> !isTimed(journal, series) || (!won && isWorthAChange(gain(journal, series))))
                .toList();
        return Stream.of(ours, theirs)
                .flatMap(entrant -> entrant
                        .comparison()
                        .requests(
                                journal,
                                open.stream()
                                        .flatMap(series -> active(entrant, series).stream())
                                        .toList())
                        .stream())
                .toList();
    }

    private static boolean isWorthAChange(Estimate gain) {
        return gain.value() < -Thresholds.WORTH_A_CHANGE;
    }

    /** Nothing if the two make the same choices, or if some series was not timed often enough. */
    public Optional<Score> score(Journal journal) {
        List<Series> all = List.copyOf(disputed.keySet());
        if (all.isEmpty() || !all.stream().allMatch(series -> isTimed(journal, series))) {
            return Optional.empty();
        }
        List<Estimate> gains = all.stream().map(series -> gain(journal, series)).toList();
        List<Verdict> verdicts = Verdict.ofFamily(gains);
        IntPredicate wins = i -> verdicts.get(i) == Verdict.WINS && isWorthAChange(gains.get(i));
        int best = IntStream.range(0, all.size())
                .boxed()
                .min(Comparator.comparing((Integer i) -> !wins.test(i))
                        .thenComparingDouble(i -> gains.get(i).value()))
                .orElseThrow();
        return Optional.of(new Score(
                all.get(best),
                gains.get(best),
                wins.test(best),
                Optional.of(verdicts.indexOf(Verdict.LOSES)).filter(i -> i >= 0).map(all::get)));
    }
}
