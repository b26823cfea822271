package colltune.site;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Collective;
import colltune.decide.Deployed;
import colltune.decide.SetPlan;
import colltune.model.JobMix;
import colltune.model.Layout;
import colltune.model.Series;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.Guard;
import colltune.rules.RuleTable;
import colltune.rules.SetIndex;
import colltune.store.RuleList;
import colltune.store.Summary;
import colltune.tune.Sets;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;

/**
 * All sets of a release.
 *
 * @param all by subfolder, the top-level set first
 * @param audiences the jobs that each set is for, by subfolder
 */
record ReleaseSets(SortedMap<String, Deployment> all, Map<String, Audience> audiences) {
    ReleaseSets {
        all = Collections.unmodifiableSortedMap(new TreeMap<>(all));
    }

    /** The sets of a site that has no rules yet, each being {@code none}. */
    static ReleaseSets without(Deployment none) {
        return new ReleaseSets(new TreeMap<>(Map.of(SetPlan.TOP, none, SetPlan.COMMUTATIVE, none)), Map.of())
                .withGuardedTwins();
    }

    Deployment top() {
        return requireNonNull(all.get(SetPlan.TOP));
    }

    /** A job that has no such opt-in set to load gets its stand-in. */
    Deployment get(String folder) {
        return all.containsKey(folder) ? all.get(folder) : get(SetIndex.standIn(folder, all));
    }

    Audience audience(String folder) {
        return audiences.getOrDefault(folder, Audience.NOBODY);
    }

    /** Whether a table has other rules for a collective than the set of a folder has. */
    boolean differs(String folder, RuleTable table, Collective collective) {
        return !table.only(Set.of(collective)).equals(get(folder).table().only(Set.of(collective)));
    }

    /** What a run starts from, given the series that earlier nights have measured. */
    Deployed toBeat(List<RolledBackRules> rolledBack, Set<Series> measured, IntPredicate frozen) {
        Map<String, RuleTable> tables = new TreeMap<>();
        all.forEach((folder, set) -> tables.put(folder, set.table()));
        Map<String, RuleTable> undone = new TreeMap<>();
        rolledBack.forEach(
                each -> each.rules().forEach((folder, table) -> undone.merge(folder, table, RuleTable::overlay)));
        return new Deployed(tables, undone, top().transport(), measured, frozen);
    }

    /** Whether a set is guarded, and holds other rules than the set that its jobs start with. */
    boolean needsTheGuard(String folder) {
        return !get(folder).equals(get(Guard.fallback(folder, all.keySet())));
    }

    boolean gainsFromTheGuard() {
        return all.keySet().stream().anyMatch(this::needsTheGuard);
    }

    /** Those of a set, by rank count and size. */
    List<Summary.Rule> rules(String folder) {
        return new RuleList(get(folder).table(), top().target()).all();
    }

    /** The rules of guarded/ that the top-level set lacks. */
    List<Summary.Rule> addedByTheGuard() {
        return new RuleList(get(SetPlan.GUARDED).table().except(top().table()), top().target()).all();
    }

    boolean steers(Collective collective) {
        return all.values().stream().anyMatch(set -> set.table().steered().contains(collective));
    }

    /** A launch has only one transport, so only such releases can be timed together. */
    boolean hasTheTransportOf(ReleaseSets other) {
        return top().transport().equals(other.top().transport());
    }

    /** The same folders, as they are before a site has any rule. */
    ReleaseSets withoutRules() {
        return resetTo(new Deployment(RuleTable.EMPTY, top().target()));
    }

    /** How much of a cluster's work gets one of the sets. */
    Optional<JobMix.Served> serving(JobMix jobs) {
        return jobs.servedBy(isEmpty() ? List.of() : audiences.values());
    }

    /** Whether no set changes anything for a job. */
    boolean isEmpty() {
        return all.values().stream().noneMatch(Deployment::changesAnything);
    }

    /** The set that the scripts of a family's folder give a job, if one fits: the narrowest layout's, or else the folder's own. */
    Optional<String> folderFor(String family, Layout job) {
        return all.keySet().stream()
                .filter(folder -> SetPlan.family(folder).equals(family)
                        && audience(folder).fits(job.hosts(), job.perHost()))
                .min(Comparator.comparing(folder -> SetIndex.layout(folder).orElse(Integer.MAX_VALUE)));
    }

    /** Gives the top-level set and each layout's set a guarded twin with the same rules, unless it has one. */
    ReleaseSets withGuardedTwins() {
        SortedMap<String, Deployment> sets = new TreeMap<>(all);
        Map<String, Audience> served = new TreeMap<>(audiences);
        all.forEach((folder, set) -> {
            if (SetPlan.family(folder).equals(SetPlan.TOP)
                    && sets.putIfAbsent(Guard.guarded(folder), set) == null
                    && audiences.containsKey(folder)) {
                served.put(Guard.guarded(folder), audience(folder));
            }
        });
        return new ReleaseSets(sets, served);
    }

    ReleaseSets map(BiFunction<String, Deployment, Deployment> change) {
        SortedMap<String, Deployment> changed = new TreeMap<>(all);
        changed.replaceAll(change);
        return new ReleaseSets(changed, audiences);
    }

    /** Every set becomes this one, and is for no job. Job scripts may name a folder, so every folder stays. */
    ReleaseSets resetTo(Deployment set) {
        return new ReleaseSets(map((_, _) -> set).all, Map.of());
    }

    /** With the sets of a run. Those for other layouts stay as they are. */
    ReleaseSets with(Sets run) {
        SortedMap<String, Deployment> changed = new TreeMap<>(all);
        changed.replaceAll((folder, set) ->
                run.outcome().tables().containsKey(folder) ? run.top().with(run.table(folder)) : set);
        changed.putAll(run.optIn());
        return new ReleaseSets(changed, audiences);
    }

    /** Also for the jobs that other sets were measured for. */
    ReleaseSets alsoFor(Map<String, Audience> others) {
        Map<String, Audience> both = new TreeMap<>(audiences);
        others.forEach((folder, audience) -> both.merge(folder, audience, Audience::and));
        return new ReleaseSets(all, both);
    }
}
