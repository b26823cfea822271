package colltune.rules;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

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
     */
    public record Origin(String release, String ompiInfo, Hardware hardware, boolean scheduled) {}

    /**
     * All files for a folder by their relative paths, each after those that it names.
     *
     * @param partitions for a release, the folder that may hold a further site for each other kind of hardware
     */
    public Map<String, String> files(Path folder, Optional<Path> partitions) {
        Path top = folder.toAbsolutePath().normalize();
        Map<String, String> files = new LinkedHashMap<>();
        sets.reversed().forEach((name, offer) -> {
            Path place = top.resolve(name);
            Map<String, Offer> offered = new TreeMap<>(Map.of("", offer));
            Optional<Path> further = name.isEmpty() ? partitions : Optional.empty();
            sets.forEach((other, variant) -> {
                if (isLayoutSetOf(name, other)) {
                    offered.put(place.relativize(top.resolve(other)).toString(), variant);
                }
            });
            SetIndex index = new SetIndex(
                    SetIndex.FORMAT,
                    origin,
                    partitions.isPresent(),
                    further.map(sites -> top.relativize(sites.toAbsolutePath().normalize())
                                    .toString())
                            .orElse(""),
                    offered.entrySet().stream()
                            .map(set -> new SetIndex.Entry(
                                    set.getKey(),
                                    set.getValue().audience,
                                    set.getValue().set.changesAnything()))
                            .toList());
            Chooser chooser = index.chooser(
                    place,
                    each -> requireNonNull(offered.get(each))
                            .set
                            .environment(place.resolve(each).normalize()));
            Map<String, String> own = offer.set.files(place);
            own.put(SetIndex.FILE, index.json());
            for (Script script : Script.values()) {
                own.put(script.file(), script.text(chooser));
            }
            Script.WRAPPERS.forEach(wrapper -> own.put(wrapper, Script.resource("wrapper.sh")));
            own.forEach((file, text) -> files.put(Path.of(name, file).toString(), text));
        });
        return files;
    }

    /** Whether the scripts of a folder offer another set to the jobs of one layout. */
    private boolean isLayoutSetOf(String folder, String other) {
        Map<String, Deployment> contents = new TreeMap<>();
        sets.forEach((name, offer) -> contents.put(name, offer.set));
        return SetIndex.layout(other)
                .map(ppn -> SetIndex.forLayout(folder, ppn))
                .filter(_ -> SetIndex.layout(folder).isEmpty())
                .map(own -> sets.containsKey(own) ? own : SetIndex.standIn(own, contents))
                .filter(other::equals)
                .isPresent();
    }

    /** An environment as it was before any of the scripts changed it. What the user has changed since then stays. */
    public static Map<String, String> withoutOurs(Map<String, String> environment) {
        return Chooser.undo(environment);
    }
}
