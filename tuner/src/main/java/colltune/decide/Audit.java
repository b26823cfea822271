package colltune.decide;

import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.algorithms.Version;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.stats.Estimate;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;

/** Times rules that already exist against the default. They need not win again, and go only where they are shown to lose. */
public final class Audit implements Experiment {
    /**
     * How one rule did.
     *
     * @param worst its slowest point, or one at which it loses or breaks
     * @param verdict that of the worst point
     * @param lost the points that lose or break
     * @param losing the ranges of sizes around the points that lose
     */
    public record Finding(
            Claim claim,
            Estimate overall,
            Point worst,
            Estimate atWorst,
            Verdict verdict,
            List<Point> lost,
            List<Steps.Step<Choice>> losing) {
        public boolean fails() {
            return !losing.isEmpty();
        }

        public String loss() {
            String where = " at " + Texts.size(worst.bytes())
                    + (worst.workload().style() == Style.PLAIN
                            ? ""
                            : " in style " + worst.workload().style());
            return claim
                    + (verdict == Verdict.BROKEN
                            ? " hangs, crashes or is wrong"
                            : " loses to the default: it takes " + Texts.factor(1 / atWorst.speedup()) + " as long")
                    + where;
        }
    }

    private final PairedComparison launches;
    private final boolean forced;
    private final List<Claim> claims;
    private final Version version;

    /** The comparison's challenger must load the set. */
    public Audit(Conditions conditions, PairedComparison comparison, Deployment set, Random random) {
        this(conditions, comparison, false, Claim.of(conditions, set, conditions.shapes(), random));
    }

    /** With {@code forced}, each claim's choice is forced on top of what the comparison loads, so the claims of all sets share launches. */
    Audit(Conditions conditions, PairedComparison launches, boolean forced, List<Claim> claims) {
        this.launches = launches;
        this.forced = forced;
        this.claims = claims;
        version = conditions.platform().version();
    }

    /** Whether no rule applies to the run's rank counts and sizes. */
    public boolean isEmpty() {
        return claims.isEmpty();
    }

    private PairedComparison comparison(Claim claim) {
        return forced ? launches.forcing(claim.rule().value()) : launches;
    }

    @Override
    public List<Request> next(Journal journal) {
        return launches.requests(
                journal,
                claims.stream()
                        .flatMap(claim -> claim.points().stream())
                        .filter(point -> launches.isOpen(journal, point))
                        .toList());
    }

    /** For forced claims. A point in doubt gets a few launches, and all that it needs if it looks slower. */
    List<Request.Timing> timings(Journal journal, int few) {
        return claims.stream()
                .flatMap(claim -> {
                    PairedComparison own = comparison(claim);
                    return own
                            .timings(
                                    journal,
                                    claim.points().stream()
                                            .filter(point -> own.isOpen(journal, point)
                                                    && (own.launches(journal, point) < few
                                                            || own.looksSlower(journal, point)))
                                            .toList())
                            .stream();
                })
                .toList();
    }

    /** For each rule that was reached. */
    public List<Finding> findings(Journal journal) {
        List<Finding> findings = new ArrayList<>();
        for (Claim claim : claims) {
            PairedComparison comparison = comparison(claim);
            Predicate<Point> stands =
                    point -> !Set.of(Verdict.LOSES, Verdict.BROKEN).contains(comparison.judge(journal, point));
            claim.points().stream()
                    .filter(point -> comparison.launches(journal, point) > 0 || !stands.test(point))
                    .max(Comparator.comparing((Point point) -> comparison.judge(journal, point) == Verdict.BROKEN)
                            .thenComparing(point -> !stands.test(point))
                            .thenComparingDouble(point ->
                                    comparison.mean(journal, List.of(point)).value()))
                    .ifPresent(worst -> findings.add(new Finding(
                            claim,
                            comparison.mean(journal, claim.plain(_ -> true)),
                            worst,
                            comparison.mean(journal, List.of(worst)),
                            comparison.judge(journal, worst),
                            claim.points().stream().filter(stands.negate()).toList(),
                            claim.outside(stands, version))));
        }
        return findings;
    }
}
