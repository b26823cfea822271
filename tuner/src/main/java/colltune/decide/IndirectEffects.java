package colltune.decide;

import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Shape;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;

/** Loads new rules, and times the collectives that they can harm without naming them. It keeps the rules that do no such harm. */
public final class IndirectEffects implements Experiment {
    private final Conditions conditions;
    private final RuleTable added;
    private final List<IndirectEffectCheck> checks;
    private final PairedComparison comparison;

    /** {@code loading} loads the whole set, with the added rules. */
    public IndirectEffects(
            Conditions conditions,
            McaSet base,
            McaSet loading,
            RuleTable whole,
            RuleTable added,
            List<Shape> shapes,
            long seed) {
        String purpose =
                "indirect-" + Integer.toHexString(Objects.hash(whole.toString(), added.toString(), shapes.toString()));
        Random random = new Random(seed + purpose.hashCode());
        this.conditions = conditions;
        this.added = added;
        checks = shapes.stream()
                .flatMap(shape -> IndirectEffectCheck.of(conditions, shape, whole, added, random).stream())
                .map(check -> check.within(conditions, added))
                .toList();
        comparison = new PairedComparison(purpose, conditions, base, loading);
    }

    @Override
    public List<Request> next(Journal journal) {
        return comparison.requests(
                journal,
                checks.stream()
                        .flatMap(check -> check.points().stream())
                        .filter(point -> comparison.isOpen(journal, point)
                                && comparison.launches(journal, point)
                                        < (comparison.looksSlower(journal, point)
                                                ? Thresholds.MOST_LAUNCHES
                                                : Thresholds.VERIFY_LAUNCHES))
                        .toList());
    }

    public RuleTable kept(Journal journal) {
        RuleTable kept = added;
        for (IndirectEffectCheck check : checks) {
            for (Point point : check.points()) {
                kept = comparison.holds(journal, point) ? kept : check.withoutCauses(conditions, kept, point);
            }
        }
        return kept;
    }

    /** For the journal: each blames a choice for a hang, a crash or a wrong result. */
    public List<Observation> faults(Journal journal) {
        List<Observation> faults = new ArrayList<>();
        for (IndirectEffectCheck check : checks) {
            check.points().stream()
                    .filter(point -> comparison.judge(journal, point) == Verdict.BROKEN)
                    .forEach(point -> check.suspects(conditions, added, point)
                            .forEach((collective, choices) -> choices.forEach(
                                    choice -> faults.add(comparison.blame(journal, point, collective, choice)))));
        }
        return faults;
    }
}
