package colltune.rules;

import static java.util.Objects.requireNonNull;

import colltune.Mapping;
import colltune.algorithms.Version;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The sets of a run or a release, and which jobs get each.
 *
 * @param sets by subfolder; that of the top-level set is empty
 */
public record Offers(Origin origin, SortedMap<String, Offer> sets) {
    /** A set, and the jobs that it fits. */
    public record Offer(Deployment set, Audience audience) {}

    /**
     * Where the sets were measured.
     *
     * @param release of Open MPI, as ompi_info prints it
     * @param ompiInfo its path; empty if the sets were fitted offline
     * @param scheduled whether that was inside a batch job
     * @param mapping empty if it is not known, or if no job had several ranks on each of several hosts
     */
    public record Origin(
            String release, String ompiInfo, Hardware hardware, boolean scheduled, Optional<Mapping> mapping) {
        public Origin(String release, String ompiInfo, Hardware hardware, boolean scheduled) {
            this(release, ompiInfo, hardware, scheduled, Optional.empty());
        }

        /** The mapping that a job must not be known to contradict. Only a set for one layout, with several ranks on a host, has one. */
        Optional<Mapping> mappingOf(Audience audience) {
            return Optional.of(mapping.orElse(Mapping.BLOCK))
                    .filter(_ -> audience.fewestPerHost() > 1 && audience.fewestPerHost() == audience.mostPerHost());
        }

        /** The releases that get the sets. For a fit, 5.0 stands for all of its patch releases. */
        String releases() {
            return ompiInfo.isEmpty() ? release.replaceFirst("^(\\d+\\.\\d+)\\..*", "$1") : release;
        }
    }

    /**
     * All files for a folder by their relative paths, apart from the guard's library.
     *
     * @param partitions for a release, the folder that may hold a further site for each other kind of hardware
     */
    public Map<String, String> files(Path folder, Optional<Path> partitions) {
        Path top = folder.toAbsolutePath().normalize();
        Map<String, String> files = new LinkedHashMap<>();
        sets.reversed()
                .keySet()
                .forEach(name -> files(top, name, partitions)
                        .forEach((file, text) -> files.put(Path.of(name, file).toString(), text)));
        return files;
    }

    private Map<String, String> files(Path top, String name, Optional<Path> partitions) {
        Path place = top.resolve(name);
        boolean released = partitions.isPresent();
        Map<String, String> files = set(name).ruleFiles();
        String started = Guard.fallback(name, sets.keySet());
        files.put(Deployment.PARAMETERS, set(started).parameterFile(top.resolve(started)));
        guard(top, name, released).ifPresent(guard -> files.putAll(guard.files()));
        Map<String, String> offered = new TreeMap<>();
        offeredBy(name)
                .forEach(other ->
                        offered.put(place.relativize(top.resolve(other)).toString(), other));
        SetIndex index = new SetIndex(
                SetIndex.FORMAT,
                origin,
                released,
                partitions
                        .filter(_ -> name.isEmpty() || name.equals(Guard.FOLDER))
                        .map(sites -> place.relativize(sites.toAbsolutePath().normalize())
                                .toString())
                        .orElse(""),
                offered.entrySet().stream()
                        .map(each -> new SetIndex.Entry(
                                each.getKey(),
                                offer(each.getValue()).audience,
                                Guard.isGuarded(each.getValue())
                                        || set(each.getValue()).changesAnything()))
                        .toList());
        Chooser chooser = index.chooser(place, each -> environment(top, requireNonNull(offered.get(each)), released));
        files.put(SetIndex.FILE, index.json());
        for (Script script : Script.values()) {
            files.put(script.file(), script.text(chooser));
        }
        Script.WRAPPERS.forEach(wrapper -> files.put(wrapper, Script.resource("wrapper.sh")));
        return files;
    }

    /** The release of Open MPI whose files the sets hold. */
    public Version target() {
        return set("").target();
    }

    private Offer offer(String name) {
        return requireNonNull(sets.get(name));
    }

    private Deployment set(String name) {
        return offer(name).set;
    }

    private McaSet environment(Path top, String name, boolean released) {
        return guard(top, name, released)
                .map(guard -> guard.loading(environment(top, Guard.fallback(name, sets.keySet()), released)))
                .orElseGet(() -> set(name).environment(top.resolve(name)));
    }

    /** After a fit of times whose layout is not known, the scripts serve no job. The user then picks the jobs, so the guard acts in any. */
    private Optional<Guard> guard(Path top, String name, boolean released) {
        String fallback = Guard.fallback(name, sets.keySet());
        Audience audience = offer(name).audience;
        return Optional.of(name)
                .filter(Guard::isGuarded)
                .map(_ -> Guard.of(
                        set(name),
                        top.resolve(name),
                        set(fallback),
                        top.resolve(fallback),
                        origin.releases(),
                        !released && audience.equals(Audience.NOBODY) ? Audience.EVERYBODY : audience,
                        origin.mappingOf(audience)));
    }

    /** The sets that the scripts of a folder offer: its own, and for each layout its variant or what stands in for that. */
    private Set<String> offeredBy(String folder) {
        Map<String, Deployment> contents = new TreeMap<>();
        sets.forEach((name, offer) -> contents.put(name, offer.set));
        Set<String> offered = new TreeSet<>(Set.of(folder));
        if (SetIndex.layout(folder).isEmpty()) {
            sets.keySet().stream()
                    .flatMap(other -> SetIndex.layout(other).stream())
                    .map(ppn -> SetIndex.forLayout(folder, ppn))
                    .forEach(own -> offered.add(sets.containsKey(own) ? own : SetIndex.standIn(own, contents)));
        }
        return offered;
    }

    /** An environment as it was before any of the scripts changed it. What the user has changed since then stays. */
    public static Map<String, String> withoutOurs(Map<String, String> environment) {
        return Chooser.undo(environment);
    }
}
