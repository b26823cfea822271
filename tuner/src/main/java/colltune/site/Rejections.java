package colltune.site;

import colltune.algorithms.Collective;
import colltune.decide.Deployed;
import colltune.model.Series;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.store.Event;
import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** What an administrator has rolled back. New rules that do not beat it count as the same, and stay out. */
record Rejections(Site site, Map<String, String> identity) {
    /** So many rollbacks are remembered. */
    private static final int REMEMBERED = 3;

    /** For each such release, the deployed sets with just those of its rules that the rollback took away. */
    Map<String, ReleaseSets> over(ReleaseSets deployed) throws IOException {
        Map<String, ReleaseSets> rejected = new LinkedHashMap<>();
        Set<String> restored = new HashSet<>(Set.of(site.currentId()));
        for (Event event : site.history().reversed().stream()
                .filter(each -> each.kind() == Event.Kind.ROLLED_BACK)
                .limit(REMEMBERED)
                .toList()) {
            Optional<ReleaseSets> undone = sets(event.previous());
            if (restored.add(event.previous())
                    && undone.filter(own -> !own.isEmpty()).isPresent()) {
                ReleaseSets target = sets(event.release()).orElse(deployed);
                rejected.put(
                        event.previous(),
                        undone.get().map((folder, set) -> changes(set, target.get(folder), deployed.get(folder))));
            }
            restored.add(event.release());
            site.releases().getIfWhole(event.release()).map(Release::copyOf).ifPresent(restored::add);
        }
        return rejected;
    }

    /** What a run starts from, given the releases that were rolled back and the series of earlier nights. */
    static Deployed start(ReleaseSets deployed, Collection<ReleaseSets> rejected, Set<Series> earlier) {
        Map<String, RuleTable> tables = new TreeMap<>();
        deployed.all().forEach((folder, set) -> tables.put(folder, set.table()));
        Map<String, RuleTable> rolledBack = new TreeMap<>();
        rejected.forEach(release -> release.all()
                .forEach((folder, set) -> rolledBack.merge(
                        folder, set.table().except(deployed.get(folder).table()), RuleTable::overlay)));
        return new Deployed(tables, rolledBack, deployed.top().transport(), earlier);
    }

    private static Deployment changes(Deployment undone, Deployment target, Deployment deployed) {
        List<Collective> changed = undone.table().steered().stream()
                .filter(each ->
                        !undone.table().only(Set.of(each)).equals(target.table().only(Set.of(each))))
                .toList();
        return deployed.with(deployed.table()
                        .except(deployed.table().only(changed))
                        .overlay(undone.table().only(changed)))
                .with(undone.transport().equals(target.transport()) ? deployed.transport() : undone.transport());
    }

    /** Nothing for another installation's release, or for a damaged one, which may be why it was rolled back. */
    private Optional<ReleaseSets> sets(String id) throws IOException {
        if (site.releases().damage(id).isPresent()) {
            return Optional.empty();
        }
        Release release = site.releases().get(id);
        return release.changesTo(identity).isEmpty()
                ? Optional.of(site.releases().sets(release))
                : Optional.empty();
    }
}
