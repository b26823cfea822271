package colltune.decide;

import colltune.algorithms.Catalog;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.model.Series;
import colltune.rules.Guard;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.SetIndex;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;

/**
 * The rules that a tuning run starts from: what jobs get today on top of the site's own rules. The search and the
 * verification build each set on these rules, so a new rule must beat them and not just the default.
 *
 * <p>A night starts from the current release, unless the night's run uses another transport than the release. Every
 * other run starts from {@link #NOTHING}.
 *
 * @param sets the rules of each deployed set, by subfolder
 * @param rolledBack for each set, the rules that an administrator has rolled back. New rules must beat these rules too
 * @param transport the MCA parameters of the transport under which the rules were measured
 * @param measured the series that earlier nights have timed
 * @param frozen the rank counts whose rules the run must not change, because jobs on more hosts than the run has use
 *     them too
 */
public record Deployed(
        Map<String, RuleTable> sets,
        Map<String, RuleTable> rolledBack,
        McaSet transport,
        Set<Series> measured,
        IntPredicate frozen) {
    public static final Deployed NOTHING = new Deployed(Map.of(), Map.of(), McaSet.EMPTY, Set.of(), _ -> false);

    /**
     * Returns the deployed rules of a set. If the release has no such set, these are the rules of its stand-in: the set
     * that its jobs load instead, usually the parent.
     */
    RuleTable set(String folder) {
        return in(sets, folder);
    }

    RuleTable rolledBack(String folder) {
        return in(rolledBack, folder);
    }

    private RuleTable in(Map<String, RuleTable> tables, String folder) {
        return tables.containsKey(folder) || folder.isEmpty()
                ? tables.getOrDefault(folder, RuleTable.EMPTY)
                : in(tables, SetIndex.standIn(folder, sets));
    }

    /**
     * Returns the rules for a set that the run had no time to judge. The set keeps its deployed rules. If those equal
     * the deployed rules of its parent, it gets the parent's new rules instead.
     */
    public RuleTable unjudged(SetPlan plan, RuleTable parent) {
        return set(plan.folder()).equals(set(plan.parent())) ? parent : set(plan.folder());
    }

    /**
     * Returns the rules for a guarded set that the run could not prove. The set keeps its deployed rules. If those
     * equal the deployed rules of the set that its jobs have when MPI starts, it gets tonight's rules of that set
     * instead.
     */
    public RuleTable unproven(SetPlan plan, Map<String, RuleTable> tonight) {
        String fallback = Guard.fallback(plan.folder(), tonight.keySet());
        return set(plan.folder()).equals(set(fallback))
                ? tonight.getOrDefault(fallback, RuleTable.EMPTY)
                : set(plan.folder());
    }

    /**
     * Returns the rules that a set starts from: its deployed rules, with the changes that the run makes to its parent.
     *
     * <p>A set for one layout may lack a rule of its parent because the rule lost in that layout, so the rule is not
     * put back. A set for the same layouts as its parent has no such reason, and inherits all of the parent's rules. A
     * collective whose rules would then need two values of a process-wide variable keeps its deployed rules.
     */
    RuleTable base(SetPlan plan, RuleTable parent) {
        RuleTable today = set(plan.folder());
        if (plan.isTop()) {
            return today;
        }
        RuleTable changed = today.withChanges(set(plan.parent()), parent);
        RuleTable base = plan.ppn() > 0 ? changed : parent.overlay(changed);
        List<Collective> clashing = base.steered().stream()
                .filter(collective -> needsTwoValues(base, collective))
                .toList();
        return clashing.isEmpty() ? base : base.except(base.only(clashing)).overlay(today.only(clashing));
    }

    /**
     * Whether a collective's rules disagree on a process-wide variable, such as a radix. A set can give each variable
     * only one value.
     */
    private static boolean needsTwoValues(RuleTable table, Collective collective) {
        List<Parameter> needed = table.choices(collective)
                .flatMap(choice -> Catalog.parameters(collective, choice).stream()
                        .filter(Parameter::processWide)
                        .map(each -> Map.entry(each, each.of(choice))))
                .distinct()
                .map(Map.Entry::getKey)
                .toList();
        return Set.copyOf(needed).size() < needed.size();
    }
}
