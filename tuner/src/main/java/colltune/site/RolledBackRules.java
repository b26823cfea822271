package colltune.site;

import colltune.algorithms.Collective;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.store.Event;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * The rules that one rollback took away. A night reads them before it tunes, so that it does not undo the rollback. The
 * night's new rules must clearly beat these rules, or else count as the same rules and stay out. Transport settings
 * that were rolled back are not promoted again either.
 *
 * @param release the release that was rolled back
 * @param rules the rules that the rollback took away and that are not deployed today, by subfolder
 * @param transport the transport settings of the release that was rolled back; empty if the rollback did not change
 *     them
 */
record RolledBackRules(String release, Map<String, RuleTable> rules, Optional<McaSet> transport) {
    /** How many of the latest rollbacks count. */
    private static final int REMEMBERED = 3;

    /**
     * Returns what the latest rollbacks took away, the newest first. A release that was restored since does not count.
     * Nor does a damaged release, because the damage may be why it was rolled back.
     */
    static List<RolledBackRules> in(Site site, Map<String, String> installation, ReleaseSets deployed)
            throws IOException {
        List<RolledBackRules> all = new ArrayList<>();
        Set<String> restored = new HashSet<>(Set.of(site.currentId()));
        for (Event event : site.history().reversed().stream()
                .filter(each -> each.kind() == Event.Kind.ROLLED_BACK)
                .limit(REMEMBERED)
                .toList()) {
            Optional<ReleaseSets> undone =
                    StoredRelease.usableOn(installation, site, event.previous()).map(StoredRelease::sets);
            if (restored.add(event.previous())
                    && undone.isPresent()
                    && !undone.get().isEmpty()) {
                ReleaseSets target = StoredRelease.usableOn(installation, site, event.release())
                        .map(StoredRelease::sets)
                        .orElse(deployed);
                all.add(of(event.previous(), undone.get(), target, deployed));
            }
            restored.add(event.release());
            site.releases().getIfWhole(event.release()).map(Release::copyOf).ifPresent(restored::add);
        }
        return all;
    }

    /**
     * Returns the rules of the collectives that a rollback changed, less the rules that are deployed today.
     *
     * @param undone the sets that were current before the rollback
     * @param target the sets that the rollback made current
     */
    private static RolledBackRules of(String release, ReleaseSets undone, ReleaseSets target, ReleaseSets deployed) {
        Map<String, RuleTable> rules = new TreeMap<>();
        undone.all().forEach((folder, set) -> {
            List<Collective> changed = set.table().steered().stream()
                    .filter(collective -> target.differs(folder, set.table(), collective))
                    .toList();
            rules.put(
                    folder,
                    set.table().only(changed).except(deployed.get(folder).table()));
        });
        return new RolledBackRules(
                release,
                rules,
                Optional.of(undone.top().transport())
                        .filter(own -> !own.equals(target.top().transport())));
    }

    boolean steers(Collective collective) {
        return rules.values().stream().anyMatch(table -> table.steered().contains(collective));
    }
}
