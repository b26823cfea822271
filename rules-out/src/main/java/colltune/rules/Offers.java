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
 * All sets of a run or a release, and which jobs get each set. It makes the files that deploy them: each set's rules
 * and parameters, and the scripts that choose a set for a job.
 *
 * <p>The files are made when a run writes its result, and when a site's release is written. This class only makes their
 * text, and writes nothing.
 *
 * @param sets the sets by subfolder, such as ppn-8. The top-level set has the empty name
 */
public record Offers(Origin origin, SortedMap<String, Offer> sets) {
    /** A set, and the jobs that it fits. */
    public record Offer(Deployment set, Audience audience) {}

    /**
     * Where the sets were measured.
     *
     * @param release the release of Open MPI, as ompi_info prints it
     * @param ompiInfo the path of ompi_info; empty if the sets were fitted offline
     * @param scheduled whether the sets were measured inside a batch job
     * @param mapping the rank mapping of the measurements; empty if it is not known, or if no job had several ranks on
     *     each of several hosts
     */
    public record Origin(
            String release, String ompiInfo, Hardware hardware, boolean scheduled, Optional<Mapping> mapping) {
        public Origin(String release, String ompiInfo, Hardware hardware, boolean scheduled) {
            this(release, ompiInfo, hardware, scheduled, Optional.empty());
        }

        /**
         * The rank mapping that a set is limited to: a job that asks for the other mapping does not get the set. Only a
         * set for exactly one layout, with several ranks a host, is limited. An unknown mapping counts as block.
         */
        Optional<Mapping> mappingOf(Audience audience) {
            return Optional.of(mapping.orElse(Mapping.BLOCK))
                    .filter(_ -> audience.fewestPerHost() > 1 && audience.fewestPerHost() == audience.mostPerHost());
        }

        /**
         * The Open MPI release whose jobs get the sets. Measured sets need the exact release, such as 5.0.7. For sets
         * that were fitted offline it is shortened to 5.0, which stands for all patch releases.
         */
        String releases() {
            return ompiInfo.isEmpty() ? release.replaceFirst("^(\\d+\\.\\d+)\\..*", "$1") : release;
        }
    }

    /**
     * The text of every file to write into a folder, by relative path. The guard's library is not among them.
     *
     * @param partitions for a site's release, the folder that may hold a further site for each other kind of hardware;
     *     empty for a run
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

    /**
     * The files in the folder of one set, by name. A guarded set gets the parameter file of the set that its jobs start
     * with, which is safe without the guard. Only the scripts of the top-level set and of guarded/ ask the sites for
     * other hardware.
     */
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

    /** The release of Open MPI that the sets' files are written for. */
    public Version target() {
        return set("").target();
    }

    private Offer offer(String name) {
        return requireNonNull(sets.get(name));
    }

    private Deployment set(String name) {
        return offer(name).set;
    }

    /**
     * The parameters that the scripts export for a set. For a guarded set, they load the set that is safe without the
     * guard, and name the guard's library.
     */
    private McaSet environment(Path top, String name, boolean released) {
        return guard(top, name, released)
                .map(guard -> guard.loading(environment(top, Guard.fallback(name, sets.keySet()), released)))
                .orElseGet(() -> set(name).environment(top.resolve(name)));
    }

    /**
     * The guard of the set in a subfolder, or empty if the set is not guarded. A set that was fitted to times of
     * unknown layout has no audience, so the scripts give it to no job. The user then picks the jobs, and so the guard
     * acts in any job.
     */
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

    /**
     * The subfolders of the sets that a folder's scripts choose among. They are the folder's own set and its variant
     * for each layout, such as commutative and commutative/ppn-8. A variant that is not written is replaced by its
     * {@link SetIndex#standIn stand-in}. The folder of a layout offers only its own set.
     */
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

    /** The environment as it was before any of our scripts changed it. Changes that the user made later are kept. */
    public static Map<String, String> withoutOurs(Map<String, String> environment) {
        return Chooser.undo(environment);
    }
}
