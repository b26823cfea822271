package colltune.decide;

import colltune.algorithms.Collective;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Status;
import colltune.model.Style;
import colltune.rules.McaSet;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Times collectives under two setups, which cannot share a launch and so take turns. In the journal A is the default
 * and B is the loaded set. Every point gets a few launches, and those that seem to differ get more.
 */
public final class SetupComparison {
    private static final String PURPOSE = "compare";

    /** The median times at a point, in microseconds, and what they show. */
    public record Finding(Point point, double usecA, double usecB, Difference difference) {}

    /** {@code mean} is over all the points that both setups have times for. */
    public record Result(Difference verdict, Estimate mean, List<Finding> findings) {}

    private final Conditions conditions;
    private final List<Point> points;
    private final PairedComparison comparison;
    private final EvidenceCache cache = new EvidenceCache(PURPOSE);

    public SetupComparison(Conditions conditions, List<Collective> collectives) {
        this.conditions = conditions;
        comparison = new PairedComparison(PURPOSE, conditions, McaSet.EMPTY, McaSet.EMPTY);
        points = collectives.stream()
                .flatMap(collective -> conditions.shapes().stream().map(shape -> new Series(collective, shape)))
                .flatMap(series -> conditions.grid().sizes(series.collective()).stream()
                        .map(size -> Point.of(series, Style.PLAIN, size)))
                .toList();
    }

    /** The points that need another launch of each setup. */
    public List<Point> open(Journal journal) {
        Result result = result(journal);
        Set<Point> decided = result.findings().stream()
                .filter(finding -> finding.difference() != Difference.SAME)
                .map(Finding::point)
                .collect(Collectors.toSet());
        boolean allDiffer = Math.abs(result.mean().value()) > Thresholds.WORTH_A_MENTION;
        return points.stream()
                .filter(point -> failure(journal, point, Candidate.DEFAULT).isEmpty()
                        && failure(journal, point, Candidate.LOADED).isEmpty())
                .filter(point -> {
                    boolean differs = Math.abs(mean(journal, List.of(point)).value()) > Thresholds.WORTH_A_MENTION;
                    return comparison.launches(journal, point)
                            < (differs && !decided.contains(point)
                                    ? Thresholds.MOST_LAUNCHES
                                    : differs || allDiffer ? Thresholds.MAJORITY_LAUNCHES : Thresholds.LEAST_LAUNCHES);
                })
                .toList();
    }

    /** One launch of one setup. Short of time, it leaves room for so many launches in all. */
    public Experiment turn(Journal journal, Candidate side, McaSet parameters, List<Point> open, int launchesAhead) {
        int first = journal.nextLaunch();
        List<Request> requests = Request.of(
                PURPOSE,
                parameters,
                conditions,
                open.stream()
                        .map(point -> new Request.Timing(point, List.of(side)))
                        .toList());
        return new Experiment() {
            @Override
            public List<Request> next(Journal now) {
                return now.nextLaunch() == first ? requests : List.of();
            }

            @Override
            public int leastRounds() {
                return launchesAhead;
            }

            @Override
            public int usualRounds() {
                return 1;
            }
        };
    }

    public Estimate mean(Journal journal, List<Point> some) {
        return comparison.mean(journal, some);
    }

    /** The points at which a setup hung, crashed or gave a wrong result. */
    public List<Point> broken(Journal journal, Candidate side) {
        return points.stream()
                .filter(point -> failure(journal, point, side).isPresent())
                .toList();
    }

    private Optional<Status> failure(Journal journal, Point point, Candidate side) {
        return journal.curves(PURPOSE, point.workload()).flatMap(curves -> curves.failure(point.bytes(), side));
    }

    public Result result(Journal journal) {
        List<Point> timed = points.stream()
                .filter(point -> comparison.launches(journal, point) >= Thresholds.LEAST_LAUNCHES)
                .toList();
        Estimate mean = mean(journal, timed);
        List<Estimate> family = Stream.concat(
                        timed.stream().map(point -> mean(journal, List.of(point))), Stream.of(mean))
                .toList();
        List<Difference> notable = Difference.ofFamily(family, Thresholds.WORTH_A_MENTION);
        return new Result(
                notable.stream().reduce(Difference.SAME, Difference::and),
                mean,
                IntStream.range(0, timed.size())
                        .mapToObj(i -> new Finding(
                                timed.get(i),
                                usec(journal, timed.get(i), Candidate.DEFAULT),
                                usec(journal, timed.get(i), Candidate.LOADED),
                                notable.get(i)))
                        .toList());
    }

    private double usec(Journal journal, Point point, Candidate side) {
        return Math.exp(cache.of(journal, point.workload())
                .orElseThrow()
                .times(point.bytes(), side)
                .median());
    }
}
