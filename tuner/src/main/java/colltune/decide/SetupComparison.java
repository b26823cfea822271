package colltune.decide;

import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Choice;
import colltune.decide.Curve.Piece;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Style;
import colltune.rules.McaSet;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Times collectives under two setups, which cannot share a launch and so take turns. Every point gets a few launches, and those that may differ get more.
 */
public final class SetupComparison {
    /** The setups' names in the journal. Neither is the default, whose wrong result would end the command with no comparison. */
    public static final Candidate A = new Candidate.Loaded(Choice.DEFAULT, "A");

    public static final Candidate B = new Candidate.Loaded(Choice.DEFAULT, "B");

    private static final String PURPOSE = "compare";

    /** The median times at a point, in microseconds, and what they show. */
    public record Finding(Point point, double usecA, double usecB, Difference difference) {}

    /** {@code mean} is over all the points that both setups have times for. */
    public record Result(Difference verdict, Estimate mean, List<Finding> findings) {}

    private final Conditions conditions;
    private final Journal journal;
    private final Judge judge;
    private final List<Curve> curves;

    public SetupComparison(Conditions conditions, Journal journal, McaSet a, McaSet b) {
        this.conditions = conditions;
        this.journal = journal;
        judge = new Judge(
                conditions, new EvidenceCache(journal), PURPOSE, Thresholds.LEAST_LAUNCHES, Thresholds.MOST_LAUNCHES);
        curves = Duel.curves(
                conditions,
                conditions.series().stream()
                        .flatMap(series -> conditions.grid().sizes(series).stream()
                                .map(size -> Point.of(series, Style.PLAIN, size)))
                        .toList(),
                Entrant.launched(B, b),
                Entrant.launched(A, a));
    }

    private List<Piece> pieces() {
        return curves.stream().flatMap(curve -> judge.pieces(curve).stream()).toList();
    }

    /** What needs another launch of each setup. The caller limits the attempts, as it alone knows how many turns there were. */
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

    /** One round of one setup's part in the open timings. Short of time, it takes an equal share among so many turns. */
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
                .filter(piece -> piece.estimate().launches() >= Thresholds.LEAST_LAUNCHES)
                .toList();
        Estimate mean = judge.mean(
                timed.stream().flatMap(piece -> piece.pairings().stream()).toList());
        // Launches of one setup fall into fast and slow ones by as much as a rule may cost.
        List<Difference> notable = Difference.ofFamily(
                Stream.concat(timed.stream().map(Piece::estimate), Stream.of(mean))
                        .toList(),
                Thresholds.HARM);
        List<Finding> findings = new ArrayList<>();
        for (int i = 0; i < timed.size(); i++) {
            for (Pairing pairing : timed.get(i).pairings()) {
                findings.add(new Finding(
                        pairing.point(), usec(pairing.point(), A), usec(pairing.point(), B), notable.get(i)));
            }
        }
        return new Result(notable.stream().reduce(Difference.SAME, Difference::and), mean, findings);
    }

    private double usec(Point point, Candidate side) {
        return Math.exp(
                judge.evidence(point.workload()).times(point.bytes(), side).median());
    }
}
