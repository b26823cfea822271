package colltune.decide;

import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.algorithms.Version;
import colltune.decide.Curve.Piece;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Journal;
import colltune.model.Measurement;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Point;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.rules.McaSet;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * Compares the collectives of two setups, A and B, and says at which sizes B is faster or slower. In a live
 * {@code compare} the setups cannot share a launch, so they take turns. Every point (a series at one size) gets a few
 * launches, and the points at which the setups may differ get more.
 *
 * <p>{@link #ofMeasured} compares benchmark files instead, and launches nothing. It gives the verdict of
 * {@code compare} on files. It also tells {@code import}, {@code compare} and {@code investigate} whether two files
 * with the same settings are too unlike to be pooled.
 */
public final class SetupComparison {
    /**
     * The name of setup A in the journal; {@link #B} is the other. Neither is named as the default, because a wrong
     * result of the default would end the command with no comparison.
     */
    public static final Candidate A = new Candidate.Loaded(Choice.DEFAULT, "A");

    public static final Candidate B = new Candidate.Loaded(Choice.DEFAULT, "B");

    private static final String PURPOSE = "compare";

    /** Stands in for a cluster when files are compared. No job fits on it, so no timing is ever requested. */
    private static final Conditions NOTHING_TO_TIME = new Conditions(
            Platform.assumed(new Version(5, 0, 0)),
            new Grid(1, 1, Datatype.CHAR),
            List.of(),
            List.of(),
            Shape::stated,
            _ -> false,
            -1);

    /** The median times of both setups at a point, in microseconds, and how B differs from A around that point. */
    public record Finding(Point point, double usecA, double usecB, Difference difference) {}

    /**
     * The outcome of a comparison. {@code mean} is the log ratio of B's time over A's, across all points that both
     * setups have enough times for.
     */
    public record Result(Difference verdict, Estimate mean, List<Finding> findings) {}

    private final Conditions conditions;
    private final Journal journal;
    private final Judge judge;
    private final List<Curve> curves;

    /** The launches of each side that a point needs for a verdict. */
    private final int leastLaunches;

    public SetupComparison(Conditions conditions, Journal journal, McaSet a, McaSet b) {
        this(
                conditions,
                journal,
                conditions.series().stream()
                        .flatMap(series -> conditions.grid().sizes(series).stream()
                                .map(size -> Point.of(series, Style.PLAIN, size)))
                        .toList(),
                a,
                b,
                Thresholds.LEAST_LAUNCHES);
    }

    /**
     * Compares times that were measured elsewhere, at the points that both sides have. No launch can be added, so one
     * launch is enough for a verdict, but gets the wide error of {@link Estimate#doubted}.
     */
    public static SetupComparison ofMeasured(List<Measurement> a, List<Measurement> b) {
        Journal journal = new Journal();
        Function<Measurement, Point> point = each -> Point.of(each.series(), Style.PLAIN, each.bytes());
        // A gets even launch numbers and B odd ones. Times with the same number would count as pairs from one launch.
        a.forEach(each -> journal.add(
                new Observation(PURPOSE, point.apply(each), A, 2 * each.launch(), each.status(), each.usec()),
                Datatype.CHAR));
        b.forEach(each -> journal.add(
                new Observation(PURPOSE, point.apply(each), B, 2 * each.launch() + 1, each.status(), each.usec()),
                Datatype.CHAR));
        Set<Point> ofB = b.stream().map(point).collect(toSet());
        return new SetupComparison(
                NOTHING_TO_TIME,
                journal,
                a.stream().map(point).filter(ofB::contains).distinct().toList(),
                McaSet.EMPTY,
                McaSet.EMPTY,
                1);
    }

    private SetupComparison(
            Conditions conditions, Journal journal, List<Point> points, McaSet a, McaSet b, int leastLaunches) {
        this.leastLaunches = leastLaunches;
        this.conditions = conditions;
        this.journal = journal;
        judge = new Judge(conditions, new EvidenceCache(journal), PURPOSE);
        curves = Duel.curves(conditions, points, Entrant.launched(B, b), Entrant.launched(A, a));
    }

    private List<Piece> pieces() {
        return curves.stream().flatMap(curve -> judge.pieces(curve).stream()).toList();
    }

    /**
     * Returns the timings that need another launch of each setup. The caller must limit the attempts, since only the
     * caller knows how many turns there were.
     */
    public List<Timing> open() {
        Set<Point> decided = result().findings().stream()
                .filter(finding -> finding.difference() != Difference.SAME)
                .map(Finding::point)
                .collect(toSet());
        List<Timing> open = new ArrayList<>();
        for (Piece piece : pieces()) {
            boolean mayDiffer =
                    Math.abs(piece.estimate().value()) + piece.estimate().error() > Thresholds.HARM;
            for (Pairing pairing : piece.pairings()) {
                Point point = pairing.point();
                int wanted = !mayDiffer
                        ? Thresholds.LEAST_LAUNCHES
                        : decided.contains(point) ? Thresholds.MAJORITY_LAUNCHES : Thresholds.MOST_LAUNCHES;
                if (judge.launches(pairing) < wanted && !failed(point, A) && !failed(point, B)) {
                    Timing.of(conditions, PURPOSE, point, List.of(pairing.theirs(), pairing.ours()))
                            .ifPresent(open::add);
                }
            }
        }
        return open;
    }

    /**
     * Returns an experiment of one round, in which one setup does its half of the open timings. If time is short, the
     * round gets an equal share among the {@code turnsLeft} turns.
     */
    public Experiment turn(Candidate side, List<Timing> open, int turnsLeft) {
        int first = journal.nextLaunch();
        List<Timing> own = open.stream()
                .map(timing -> timing.with(timing.entrants().stream()
                        .filter(entrant -> entrant.name().equals(side))
                        .toList()))
                .toList();
        return new Experiment() {
            @Override
            public List<Timing> next(int since) {
                return since == first ? own : List.of();
            }

            @Override
            public int leastRounds() {
                return turnsLeft;
            }
        };
    }

    public Estimate mean(Collection<Point> points) {
        Set<Point> chosen = Set.copyOf(points);
        return judge.mean(
                pairings().filter(pairing -> chosen.contains(pairing.point())).toList());
    }

    private Stream<Pairing> pairings() {
        return curves.stream().flatMap(curve -> curve.pairings().stream());
    }

    /** The points at which a setup hung, crashed or gave a wrong result. */
    public List<Point> broken(Candidate side) {
        return pairings()
                .map(Pairing::point)
                .filter(point -> failed(point, side))
                .toList();
    }

    private boolean failed(Point point, Candidate side) {
        return judge.evidence(point.workload()).failed(point.bytes(), side);
    }

    public Result result() {
        List<Piece> timed = pieces().stream()
                .filter(piece -> piece.estimate().launches() >= leastLaunches)
                .toList();
        Estimate mean = judge.mean(
                timed.stream().flatMap(piece -> piece.pairings().stream()).toList());
        // Launches of one and the same setup fall into fast and slow ones, by as much as Thresholds.HARM. So only a
        // difference beyond that counts.
        List<Difference> notable = judge(Stream.concat(timed.stream().map(Piece::estimate), Stream.of(mean)));
        List<Finding> findings = new ArrayList<>();
        for (int i = 0; i < timed.size(); i++) {
            for (Pairing pairing : timed.get(i).pairings()) {
                findings.add(new Finding(
                        pairing.point(), usec(pairing.point(), A), usec(pairing.point(), B), notable.get(i)));
            }
        }
        return new Result(notable.stream().reduce(Difference.SAME, Difference::and), mean, findings);
    }

    /**
     * Judges estimates together; a difference must exceed {@link Thresholds#HARM}, about 10%. A verdict needs three
     * launches, which files may not have. So each known estimate is given at least that count, and an estimate from one
     * launch gets a wide error instead.
     */
    private static List<Difference> judge(Stream<Estimate> estimates) {
        return Difference.ofFamily(
                estimates
                        .map(Estimate::doubted)
                        .map(each -> new Estimate(
                                each.value(),
                                each.error(),
                                each.freedom(),
                                each.isKnown() ? Math.max(each.launches(), Thresholds.LEAST_LAUNCHES) : 0))
                        .toList(),
                Thresholds.HARM);
    }

    /**
     * Returns roughly the least factor by which the setups would have to differ, over all sizes together, for the
     * existing runs to show a difference.
     */
    public double leastVisible() {
        Estimate mean = result().mean();
        return DoubleStream.iterate(1, factor -> factor + 0.05)
                .filter(factor -> factor > 10
                        || judge(Stream.of(new Estimate(
                                                Math.log(factor), mean.error(), mean.freedom(), mean.launches())))
                                        .getFirst()
                                != Difference.SAME)
                .findFirst()
                .orElseThrow();
    }

    private double usec(Point point, Candidate side) {
        return Math.exp(
                judge.evidence(point.workload()).times(point.bytes(), side).median());
    }
}
