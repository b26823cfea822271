package colltune.decide;

import java.util.Map;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.rules.SetIndex;

/**
 * What jobs get today beside the site's own rules: nothing for a run of {@code tune}, and the current release for a night.
 *
 * @param sets by subfolder
 * @param rolledBack for each set, the rules that an administrator has taken away again. New rules must beat those too
 */
public record Deployed(Map<String, RuleTable> sets, Map<String, RuleTable> rolledBack, McaSet transport) {
    public static final Deployed NOTHING = new Deployed(Map.of(), Map.of(), McaSet.EMPTY);

    /** A job that has no such set to load gets the parent. */
    RuleTable set(String folder) {
        return in(sets, folder);
    }

    RuleTable rolledBack(String folder) {
        return in(rolledBack, folder);
    }

    private static RuleTable in(Map<String, RuleTable> tables, String folder) {
        return tables.containsKey(folder) || folder.isEmpty() ? tables.getOrDefault(folder, RuleTable.EMPTY) : in(tables, SetIndex.parent(folder));
    }

    /** A set that a run had no time to judge stays as it is, or follows its parent if it adds nothing to that. */
    public RuleTable unjudged(SetPlan plan, RuleTable parent) {
        return set(plan.folder()).equals(set(plan.parent())) ? parent : set(plan.folder());
    }

    /** Where a set starts from: its parent's new table, with what the set adds to its parent today. */
    RuleTable base(SetPlan plan, RuleTable parent) {
        return plan.isTop() ? set(plan.folder()) : parent.overlay(set(plan.folder()).except(set(plan.parent())));
    }
}
