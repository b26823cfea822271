package colltune.decide;

import java.util.ArrayList;
import colltune.model.Candidate;
import java.util.Collection;
import colltune.model.Conditions;
import colltune.stats.Estimate;
import colltune.model.Journal;
import java.util.List;
import java.util.Map;
import colltune.rules.McaSet;
import colltune.model.Point;
import java.util.Set;
import java.util.stream.Stream;
import colltune.model.Style;
import colltune.stats.Thresholds;
import static java.util.stream.Collectors.toMap;

import colltune.decide.Curve.Piece;

/**
 * Times collectives under two setups, which cannot share a launch and so take turns. In the journal A is the default and B is the
 * loaded set. Every point gets a few launches, and those that seem to differ get more.
 */
public final class SetupComparison {
    /** The median times at a point, in microseconds, and what they show. */
    public record Finding(Point point, double usecA, double usecB, Difference difference) {}

    /** {@code mean} is over all the points that both setups have times for. */
    public record Result(Difference verdict, Estimate mean, List<Finding> findings) {}

    private final Judge judge;
    private final List<Curve> curves;

    public SetupComparison(Conditions conditions, Journal journal, McaSet a, McaSet b) {
        judge = new Judge(conditions, new EvidenceCache(journal), "compare", Thresholds.LEAST_LAUNCHES, Thresholds.MOST_LAUNCHES);
        curves = Duel.curves(
                conditions,
                conditions.series().stream().flatMap(series -> conditions.grid().sizes(series).stream().map(size -> Point.of(series, Style.PLAIN, size))).toList(),
                Entrant.launched(Candidate.LOADED, b),
                Entrant.launched(Candidate.DEFAULT, a));
    }

    private List<Piece> pieces() {
        return curves.stream().flatMap(curve -> judge.pieces(curve).stream()).toList();
    }

    /** What needs another launch of each setup. */
    public List<Timing> open() {
        Map<Point, Difference> known = result().findings().stream().collect(toMap(Finding::point, Finding::difference));
        return pieces().stream().flatMap(piece -> {
                    boolean differs = Math.abs(piece.estimate().value()) > Thresholds.HARM;
                    boolean decided = known.getOrDefault(piece.stations().getFirst().point(), Difference.SAME) != Difference.SAME;
                    return judge.timings(piece.stations(), !differs ? Thresholds.LEAST_LAUNCHES : decided ? Thresholds.MAJORITY_LAUNCHES : Thresholds.MOST_LAUNCHES).stream();
                })
                .toList();
    }

    public Estimate mean(Collection<Point> points) {
        Set<Point> chosen = Set.copyOf(points);
        return judge.mean(stations().filter(station -> chosen.contains(station.point())).toList());
    }

    private Stream<Station> stations() {
        return curves.stream().flatMap(curve -> curve.stations().stream());
    }

    /** The points at which a setup hung, crashed or gave a wrong result. */
    public List<Point> broken(Candidate side) {
        return stations().map(Station::point).filter(point -> judge.evidence(point.workload()).failed(point.bytes(), side)).toList();
    }

    public Result result() {
        List<Piece> timed = pieces().stream().filter(piece -> piece.estimate().launches() >= Thresholds.LEAST_LAUNCHES).toList();
        Estimate mean = judge.mean(timed.stream().flatMap(piece -> piece.stations().stream()).toList());
        // Launches of one setup fall into fast and slow ones by as much as a rule may cost.
        List<Difference> notable = Difference.ofFamily(Stream.concat(timed.stream().map(Piece::estimate), Stream.of(mean)).toList(), Thresholds.HARM);
        List<Finding> findings = new ArrayList<>();
        for (int i = 0; i < timed.size(); i++) {
            for (Station station : timed.get(i).stations()) {
                findings.add(new Finding(station.point(), usec(station.point(), Candidate.DEFAULT), usec(station.point(), Candidate.LOADED), notable.get(i)));
            }
        }
        return new Result(notable.stream().reduce(Difference.SAME, Difference::and), mean, findings);
    }

    private double usec(Point point, Candidate side) {
        return Math.exp(judge.evidence(point.workload()).times(point.bytes(), side).median());
    }
}
