package colltune.site;

import colltune.report.RuleText;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.store.RuleList;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Describes what changes for jobs when one release replaces another. The lines go into each release's changes.txt, the
 * night's log, and the site's page while a candidate waits. After a withdrawal they also decide whether a candidate is
 * still needed: a candidate that would change nothing is dropped.
 */
final class Changes {
    static final String FILE = "changes.txt";

    private Changes() {}

    /** Returns the changes.txt of the new release {@code id}, which compares its sets with release {@code replaced}. */
    static String file(Site site, String replaced, String id, ReleaseSets sets) throws IOException {
        Optional<ReleaseSets> before = StoredRelease.setsIfWhole(site, replaced);
        List<String> lines = between(before.orElse(sets.withoutRules()), sets);
        return "Release " + id + ", compared with " + (before.isPresent() ? "release " + replaced : "no rules") + ":\n"
                + (lines.isEmpty() ? "The rules are the same." : String.join("\n", lines)) + "\n";
    }

    /**
     * Returns a line for each rule that is added or removed, each set that serves other jobs than before, and a change
     * of the transport settings. A line names the sets that have the change, unless all sets have it.
     */
    static List<String> between(ReleaseSets before, ReleaseSets after) {
        Map<String, List<String>> sets = new LinkedHashMap<>();
        after.all().forEach((folder, set) -> {
            RuleTable old = before.get(folder).table();
            List<String> lines = new ArrayList<>();
            new RuleList(set.table().except(old), set.target())
                    .all()
                    .forEach(rule -> lines.add("added: " + RuleText.line(rule)));
            new RuleList(old.except(set.table()), before.top().target())
                    .all()
                    .forEach(rule -> lines.add("removed: " + RuleText.line(rule)));
            if (set.changesAnything() && !after.audience(folder).equals(before.audience(folder))) {
                lines.add("jobs served: " + after.audience(folder).describe());
            }
            lines.forEach(
                    line -> sets.computeIfAbsent(line, _ -> new ArrayList<>()).add(folder));
        });
        List<String> changes = new ArrayList<>();
        sets.forEach((line, folders) -> changes.add(
                line + (folders.size() == after.all().size() ? "" : " (in " + Removals.names(folders) + ")")));
        McaSet transport = after.top().transport();
        if (!transport.equals(before.top().transport())) {
            changes.add("transport settings: " + (transport.isEmpty() ? "none" : transport));
        }
        return changes;
    }
}
