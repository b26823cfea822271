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
 * All sets of a release, in memory. A night reads the current release into this form, derives the next release from it
 * by withdrawing and promoting rules, and has the result written. Rollbacks, approvals and the site's page read
 * releases in this form too. No method changes these sets or touches a file.
 *
 * <p>A set is named by its subfolder, such as {@code guarded} or {@code guarded/ppn-8}; the top-level set has the empty
 * name.
 *
 * @param all the sets by subfolder, the top-level set first
 * @param audiences the jobs that each set is for, by subfolder
 */
record ReleaseSets(SortedMap<String, Deployment> all, Map<String, Audience> audiences) {
    ReleaseSets {
        all = Collections.unmodifiableSortedMap(new TreeMap<>(all));
    }

    /** Returns the sets of a site that has no rules yet. Each of them is {@code none}. */
    static ReleaseSets without(Deployment none) {
        return new ReleaseSets(new TreeMap<>(Map.of(SetPlan.TOP, none, SetPlan.COMMUTATIVE, none)), Map.of())
                .withGuardedTwins();
    }

    Deployment top() {
        return requireNonNull(all.get(SetPlan.TOP));
    }

    /**
     * Returns the set of a subfolder. If the release has no such set, this returns the set that jobs get in its place.
     */
    Deployment get(String folder) {
        return all.containsKey(folder) ? all.get(folder) : get(SetIndex.standIn(folder, all));
    }

    Audience audience(String folder) {
        return audiences.getOrDefault(folder, Audience.NOBODY);
    }

    /** Whether {@code table} and the set of {@code folder} have different rules for a collective. */
    boolean differs(String folder, RuleTable table, Collective collective) {
        return !table.only(Set.of(collective)).equals(get(folder).table().only(Set.of(collective)));
    }

    /**
     * Returns these sets as the starting point of a night's run. {@code frozen} tells the rank counts whose rules the
     * run must not change.
     */
    Deployed toBeat(List<RolledBackRules> rolledBack, Set<Series> measured, IntPredicate frozen) {
        Map<String, RuleTable> tables = new TreeMap<>();
        all.forEach((folder, set) -> tables.put(folder, set.table()));
        Map<String, RuleTable> undone = new TreeMap<>();
        rolledBack.forEach(
                each -> each.rules().forEach((folder, table) -> undone.merge(folder, table, RuleTable::overlay)));
        return new Deployed(tables, undone, top().transport(), measured, frozen);
    }

    /**
     * Whether a set is guarded and gains something from the guard. A guarded job's MCA parameters name the rules of an
     * unguarded set, and the guard replaces those rules with its own in MPI_Init. So the guard is needed only if the
     * two sets differ.
     */
    boolean needsTheGuard(String folder) {
        return !get(folder).equals(get(Guard.fallback(folder, all.keySet())));
    }

    boolean gainsFromTheGuard() {
        return all.keySet().stream().anyMatch(this::needsTheGuard);
    }

    /** Returns the rules of one set, as a summary lists them. */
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

    /** Whether two releases have the same transport settings. Only then can one launch time the rules of both. */
    boolean hasTheTransportOf(ReleaseSets other) {
        return top().transport().equals(other.top().transport());
    }

    /** Returns the same subfolders with no rules in them, as before a site's first promotion. */
    ReleaseSets withoutRules() {
        return resetTo(new Deployment(RuleTable.EMPTY, top().target()));
    }

    /** Returns how much of the cluster's work gets one of these sets. Empty if the cluster's jobs are not known. */
    Optional<JobMix.Served> serving(JobMix jobs) {
        return jobs.servedBy(isEmpty() ? List.of() : audiences.values());
    }

    /** Whether no set changes anything for a job. */
    boolean isEmpty() {
        return all.values().stream().noneMatch(Deployment::changesAnything);
    }

    /**
     * Returns the subfolder of the set that a job gets from the scripts of {@code family}, which is the top level,
     * {@code commutative} or {@code guarded}. Of the sets that fit the job, the {@code ppn-N} set with the smallest N
     * wins, and the family's general set comes last. Empty if no set fits.
     */
    Optional<String> folderFor(String family, Layout job) {
        return all.keySet().stream()
                .filter(folder -> SetPlan.family(folder).equals(family)
                        && audience(folder).fits(job.hosts(), job.perHost()))
                .min(Comparator.comparing(folder -> SetIndex.layout(folder).orElse(Integer.MAX_VALUE)));
    }

    /**
     * Adds any missing guarded set as a copy of its unguarded twin: {@code guarded} for the top-level set, and
     * {@code guarded/ppn-8} for {@code ppn-8}. So a job script can name {@code guarded/env.sh} in every release.
     */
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

    /**
     * Replaces every set by {@code set}, and offers the sets to no job. Every subfolder stays, because job scripts may
     * name it.
     */
    ReleaseSets resetTo(Deployment set) {
        return new ReleaseSets(map((_, _) -> set).all, Map.of());
    }

    /**
     * Returns these sets with a run's sets in their place. The sets of layouts that the run did not have stay as they
     * are.
     */
    ReleaseSets with(Sets run) {
        SortedMap<String, Deployment> changed = new TreeMap<>(all);
        changed.replaceAll((folder, set) ->
                run.outcome().tables().containsKey(folder) ? run.top().with(run.table(folder)) : set);
        changed.putAll(run.optIn());
        return new ReleaseSets(changed, audiences);
    }

    /** Returns the same sets, each also offered to the jobs that {@code others} gives for its subfolder. */
    ReleaseSets alsoFor(Map<String, Audience> others) {
        Map<String, Audience> both = new TreeMap<>(audiences);
        others.forEach((folder, audience) -> both.merge(folder, audience, Audience::union));
        return new ReleaseSets(all, both);
    }
}
