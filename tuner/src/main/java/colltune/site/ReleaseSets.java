package colltune.site;

import colltune.decide.SetPlan;
import colltune.rules.Audience;
import colltune.rules.Deployment;
import colltune.rules.SetIndex;
import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * All sets of a release.
 *
 * @param optIn by subfolder
 * @param audiences the jobs that each set is for, by subfolder
 */
record ReleaseSets(Deployment top, SortedMap<String, Deployment> optIn, Map<String, Audience> audiences) {

    ReleaseSets {
        optIn = Collections.unmodifiableSortedMap(new TreeMap<>(optIn));
    }

    ReleaseSets(Deployment top, SortedMap<String, Deployment> optIn) {
        this(top, optIn, Map.of());
    }

    /** The sets of a site that has no rules yet, each being {@code none}. */
    static ReleaseSets without(Deployment none) {
        return new ReleaseSets(none, new TreeMap<>(Map.of(SetPlan.COMMUTATIVE, none)));
    }

    Audience audience(String folder) {
        return audiences.getOrDefault(folder, Audience.NOBODY);
    }

    /** The set that the scripts give a job, if one fits: the narrowest layout's, or else the top-level one. */
    Optional<String> folderFor(int hosts, int perHost) {
        return Stream.concat(
                        optIn.keySet().stream()
                                .filter(folder -> SetPlan.condition(folder).isEmpty())
                                .sorted(Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder())),
                        Stream.of(SetPlan.TOP))
                .filter(folder -> audience(folder).fits(hosts, perHost))
                .findFirst();
    }

    /** Also for the jobs that other sets were measured for. */
    ReleaseSets alsoFor(Map<String, Audience> others) {
        Map<String, Audience> both = new TreeMap<>(audiences);
        others.forEach((folder, audience) -> both.merge(folder, audience, Audience::and));
        return new ReleaseSets(top, optIn, both);
    }

    /** By folder, the top-level set first. */
    SortedMap<String, Deployment> all() {
        SortedMap<String, Deployment> all = new TreeMap<>(optIn);
        all.put(SetPlan.TOP, top);
        return all;
    }

    /** A job that has no such opt-in set to load gets its parent. */
    Deployment get(String folder) {
        return folder.equals(SetPlan.TOP) ? top : optIn.getOrDefault(folder, get(SetIndex.parent(folder)));
    }

    ReleaseSets map(BiFunction<String, Deployment, Deployment> change) {
        Deployment first = change.apply(SetPlan.TOP, top);
        SortedMap<String, Deployment> changed = new TreeMap<>(optIn);
        changed.replaceAll(change);
        return new ReleaseSets(first, changed, audiences);
    }

    /** Whether no set changes anything for a job. */
    boolean isEmpty() {
        return all().values().stream()
                .allMatch(set -> set.table().isEmpty() && set.transport().isEmpty());
    }
}
