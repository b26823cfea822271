package colltune.decide;

import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Rivals;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.McaSet;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Sets tuned with our rules against the components that own its calls today. Their priority is one number for all
 * collectives, so ours must win in those that were tuned, and lose in none that the rivals serve.
 */
public final class RivalContest implements Experiment {
    /** The octaves between the sizes of the collectives that are only guarded, and of the other calling styles. */
    private static final double SPARSE = 2;

    private final PairedComparison comparison;
    private final List<Point> tuned = new ArrayList<>();
    private final List<Point> guarded = new ArrayList<>();

    /**
     * How ours did.
     *
     * @param gain over the tuned collectives
     * @param objection why the rivals stay, if they do
     */
    public record Result(Rivals rivals, Estimate gain, Optional<Objection> objection) {}

    /** Why the rivals stay, as the reason of each range and in words. */
    public record Objection(KeptReason reason, String text) {}

    private final Rivals rivals;

    /** {@code loading} loads our rules, on a base that has lowered the rivals. */
    public RivalContest(
            Conditions conditions,
            Collection<Collective> collectives,
            Rivals rivals,
            McaSet base,
            McaSet loading,
            long seed) {
        this.rivals = rivals;
        comparison = new PairedComparison("rivals-" + Long.toHexString(seed), conditions, base, loading)
                .against(rivals.asTheyAre());
        Random random = new Random(seed);
        Grid grid = conditions.grid();
        for (Collective collective :
                Arrays.stream(Collective.values()).filter(rivals::affect).toList()) {
            for (Shape shape : conditions.shapes()) {
                Series series = new Series(collective, shape);
                boolean ours = collectives.contains(collective);
                Steps.Step<Choice> span = new Steps.Step<>(
                        0,
                        Math.max(grid.min(), grid.max() / (ours ? 1 : collective.largestBuffer(shape.ranks(), 1))) + 1,
                        Choice.DEFAULT);
                if (ours && rivals.served().contains(collective)) {
                    grid.sample(collective, span, 1, random)
                            .forEach(size -> tuned.add(Point.of(series, Style.PLAIN, size)));
                }
                for (long size : grid.sample(collective, span, SPARSE, random)) {
                    Stream.concat(Stream.of(Style.PLAIN), conditions.styles(series, size).stream())
                            .forEach(style -> guarded.add(Point.of(series, style, size)));
                }
            }
        }
    }

    /** The other collectives are timed only once the tuned ones have won, and only until one point loses. */
    @Override
    public List<Request> next(Journal journal) {
        Estimate gain = comparison.mean(journal, tuned);
        if (tuned.stream().anyMatch(point -> comparison.launches(journal, point) < Thresholds.LEAST_LAUNCHES)
                || (Verdict.of(gain) == Verdict.UNDECIDED && Verdict.promises(gain))) {
            return comparison.requests(journal, tuned);
        }
        return Verdict.of(gain) != Verdict.WINS || all().anyMatch(point -> fails(journal, point))
                ? List.of()
                : comparison.requests(
                        journal,
                        all().filter(point -> comparison.isOpen(journal, point)).toList());
    }

    private Stream<Point> all() {
        return Stream.concat(tuned.stream(), guarded.stream());
    }

    private boolean fails(Journal journal, Point point) {
        return Set.of(Verdict.LOSES, Verdict.BROKEN).contains(comparison.judge(journal, point));
    }

    public Result result(Journal journal) {
        Estimate gain = comparison.mean(journal, tuned);
        return new Result(
                rivals,
                gain,
                switch (Verdict.of(gain)) {
                    case WINS ->
                        all().filter(point -> fails(journal, point) || comparison.looksSlower(journal, point))
                                .findFirst()
                                .map(point ->
                                        new Objection(KeptReason.LOSES_ELSEWHERE, point + describe(journal, point)))
                                .or(() -> all().filter(point ->
                                                comparison.isOpen(journal, point) && !comparison.holds(journal, point))
                                        .findFirst()
                                        .map(point -> new Objection(
                                                KeptReason.NOT_MEASURED, "no time was left for " + point)));
                    case LOSES -> Optional.of(new Objection(KeptReason.DEFAULT_WON, "that is slower"));
                    default -> Optional.of(new Objection(KeptReason.TIE, "that is no significant gain"));
                });
    }

    private String describe(Journal journal, Point point) {
        return comparison.judge(journal, point) == Verdict.BROKEN
                ? " fails"
                : " takes "
                        + Texts.factor(
                                1 / comparison.mean(journal, List.of(point)).speedup()) + " as long";
    }
}
