package colltune.site;

import colltune.rules.Deployment;
import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;

/**
 * All sets of a release.
 *
 * @param optIn by subfolder
 */
record ReleaseSets(Deployment top, SortedMap<String, Deployment> optIn) {
    /** The top-level set's folder, relative to the release's. */
    static final String TOP = "";

    ReleaseSets {
        optIn = Collections.unmodifiableSortedMap(new TreeMap<>(optIn));
    }

    /** By folder, the top-level set first. */
    SortedMap<String, Deployment> all() {
        SortedMap<String, Deployment> all = new TreeMap<>(optIn);
        all.put(TOP, top);
        return all;
    }

    /** A job that has no such opt-in set to load gets the top-level one. */
    Deployment get(String folder) {
        return optIn.getOrDefault(folder, top);
    }

    ReleaseSets map(BiFunction<String, Deployment, Deployment> change) {
        Deployment first = change.apply(TOP, top);
        SortedMap<String, Deployment> changed = new TreeMap<>(optIn);
        changed.replaceAll(change);
        return new ReleaseSets(first, changed);
    }

    /** Whether no set changes anything for a job. */
    boolean isEmpty() {
        return all().values().stream()
                .allMatch(set -> set.table().isEmpty() && set.transport().isEmpty());
    }
}
