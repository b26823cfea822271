package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Loads proposed rules in fresh launches, times them against the default at new sizes, and keeps what wins and loses nowhere. */
public final class Verification implements Experiment {
    /**
     * What the launches showed.
     *
     * @param kept the proposed rules that held
     * @param faults for the journal: each blames a choice for a hang, a crash or a wrong result
     */
    public record Result(RuleTable kept, List<Observation> faults, int points) {}

    private final Conditions conditions;
    private final PairedComparison comparison;
    private final RuleTable proposed;
    private final List<Claim> claims;
    private final List<IndirectEffectCheck> indirect;

    /**
     * Picks the points at which to test the proposed rules.
     *
     * @param trusted the set that is already verified, on top of which the rules are tried
     * @param stage gives the parameters that load a set
     */
    public Verification(
            Conditions conditions,
            McaSet base,
            Deployment trusted,
            RuleTable proposed,
            List<Shape> shapes,
            Function<Deployment, McaSet> stage,
            long seed) {
        Deployment whole = trusted.with(trusted.table().overlay(proposed));
        String purpose = "verify-"
                + Integer.toHexString(Objects.hash(
                        whole.ruleFiles().toString(), whole.variables().toString(), shapes.toString()));
        Random random = new Random(seed + purpose.hashCode());
        this.conditions = conditions;
        this.proposed = proposed;
        comparison = new PairedComparison(
                purpose,
                conditions,
                base,
                stage.apply(whole).filter(name -> trusted.transport().get(name).isEmpty()));
        claims = Claim.of(conditions, trusted.with(proposed), shapes, random);
        indirect = shapes.stream()
                .flatMap(shape -> IndirectEffectCheck.of(conditions, shape, proposed, random).stream())
                .toList();
    }

    @Override
    public List<Request> next(Journal journal) {
        List<Estimate> gains = gains(journal, point -> comparison.judge(journal, point) != Verdict.LOSES);
        List<Verdict> verdicts = Verdict.ofFamily(gains);
        // A rule that has lost all hope in every layout needs no more launches in any.
        Set<List<Object>> alive = new HashSet<>();
        List<Point> points = new ArrayList<>();
        for (int i = 0; i < claims.size(); i++) {
            Claim claim = claims.get(i);
            List<Point> plain = claim.plain(point -> comparison.judge(journal, point) != Verdict.LOSES);
            boolean unseen = plain.stream().anyMatch(point -> comparison.launches(journal, point) < 2);
            if (unseen || Verdict.promises(gains.get(i))) {
                alive.add(rule(claim));
                if (verdicts.get(i) != Verdict.WINS) {
                    points.addAll(plain);
                }
            }
        }
        for (Claim claim : claims) {
            if (alive.contains(rule(claim))) {
                claim.stations().stream()
                        .filter(station -> station.points().stream()
                                .noneMatch(point -> comparison.judge(journal, point) == Verdict.LOSES))
                        .flatMap(station -> station.points().stream())
                        .filter(point -> comparison.isOpen(journal, point))
                        .forEach(points::add);
            }
        }
        if (!alive.isEmpty()) {
            indirect.stream()
                    .flatMap(check -> check.points().stream())
                    .filter(point -> comparison.isOpen(journal, point))
                    .forEach(points::add);
        }
        return comparison.requests(journal, points);
    }

    /** What the claims of one rule have in common across layouts. */
    private static List<Object> rule(Claim claim) {
        return List.of(claim.series().collective(), claim.series().shape().ranks(), claim.rule());
    }

    private List<Estimate> gains(Journal journal, Predicate<Point> counts) {
        return claims.stream()
                .map(claim -> comparison.mean(journal, claim.plain(counts)))
                .toList();
    }

    /** A rule must win in some layout. It is cut around each size that loses in any, or that the time did not reach. */
    public Result result(Journal journal) {
        Predicate<Point> holds = point -> comparison.holds(journal, point);
        List<Verdict> verdicts = Verdict.ofFamily(gains(
                journal,
                point -> holds.test(point)
                        && (point.workload().style() != Style.PLAIN
                                || comparison.launches(journal, point) >= Thresholds.LEAST_LAUNCHES)));
        RuleTable kept = RuleTable.EMPTY;
        List<Observation> faults = new ArrayList<>();
        for (int i = 0; i < claims.size(); i++) {
            Claim claim = claims.get(i);
            kept = verdicts.get(i) == Verdict.WINS
                    ? paint(kept, claim, claim.rule(), claim.rule().value())
                    : kept;
        }
        for (Claim claim : claims) {
            for (Steps.Step<Choice> range :
                    claim.outside(holds, conditions.platform().version())) {
                kept = paint(kept, claim, range, Choice.DEFAULT);
            }
            broken(journal, claim.points())
                    .forEach(point -> faults.add(fault(
                            journal,
                            point,
                            claim.series().collective(),
                            claim.rule().value())));
        }
        for (IndirectEffectCheck check : indirect) {
            for (Point point : check.points()) {
                kept = holds.test(point) ? kept : check.withoutCauses(conditions, kept, point);
            }
            broken(journal, check.points())
                    .forEach(point -> check.suspects(conditions, proposed, point)
                            .forEach((collective, choices) ->
                                    choices.forEach(choice -> faults.add(fault(journal, point, collective, choice)))));
        }
        return new Result(kept, faults, (int) claims.stream()
                .flatMap(claim -> claim.points().stream())
                .filter(point -> comparison.launches(journal, point) > 0)
                .count());
    }

    private Stream<Point> broken(Journal journal, List<Point> points) {
        return points.stream().filter(point -> comparison.judge(journal, point) == Verdict.BROKEN);
    }

    private Observation fault(Journal journal, Point point, Collective collective, Choice choice) {
        return new Observation(
                Observation.SEARCH,
                Point.of(new Series(collective, point.series().shape()), Style.PLAIN, point.bytes()),
                Candidate.of(choice),
                journal.nextLaunch(),
                comparison.failure(journal, point).orElseThrow(),
                Double.NaN);
    }

    private RuleTable paint(RuleTable table, Claim claim, Steps.Step<?> range, Choice choice) {
        Call call = conditions.call(claim.series(), 0);
        return table.withBySize(call, table.bySize(call).with(range.from(), range.to(), choice));
    }
}
