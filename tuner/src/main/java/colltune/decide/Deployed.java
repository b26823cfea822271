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
 * What jobs get today beside the site's own rules: nothing for a run of {@code tune}, and the current release for a night.
 *
 * @param sets by subfolder
 * @param rolledBack for each set, the rules that an administrator has taken away again. New rules must beat those too
 * @param measured the series that earlier nights have timed
 * @param frozen the rank counts whose rules a run must leave as they are, because jobs on more hosts than it has use them too
 */
public record Deployed(
        Map<String, RuleTable> sets,
        Map<String, RuleTable> rolledBack,
        McaSet transport,
        Set<Series> measured,
        IntPredicate frozen) {
    public static final Deployed NOTHING = new Deployed(Map.of(), Map.of(), McaSet.EMPTY, Set.of(), _ -> false);

    /** A job that has no such set to load gets its stand-in. */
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

    /** A set that a run had no time to judge stays as it is, or follows its parent if it adds nothing to that. */
    public RuleTable unjudged(SetPlan plan, RuleTable parent) {
        return set(plan.folder()).equals(set(plan.parent())) ? parent : set(plan.folder());
    }

    /** A guarded set that a run could not prove stays as it is too, or follows the set that its jobs start with. */
    public RuleTable unproven(SetPlan plan, Map<String, RuleTable> tonight) {
        String fallback = Guard.fallback(plan.folder(), tonight.keySet());
        return set(plan.folder()).equals(set(fallback))
                ? tonight.getOrDefault(fallback, RuleTable.EMPTY)
                : set(plan.folder());
    }

    /**
     * Where a set starts from: what its jobs get today, with the changes that the run makes to its parent. A layout's set may lack a rule
     * of its parent because the rule lost in that layout. A set for the same layouts as its parent has no such reason.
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

    /** Whether rules disagree on a process-wide variable, such as a radix. A set has only one value of each. */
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
