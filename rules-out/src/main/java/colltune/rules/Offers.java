package colltune.rules;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;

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
        Map<String, String> files = new LinkedHashMap<>();
        Optional<McaSet.Guard> guard = partitions.map(_ -> new McaSet.Guard(origin.release(), origin.ompiInfo()));
        sets.reversed().forEach((name, offer) -> {
            McaSet parameters = offer.set().environment(folder.resolve(name));
            Map<String, String> own = offer.set().files(folder.resolve(name));
            if (guard.isPresent()) {
                own.putAll(Map.of(
                        Deployment.SCRIPT,
                        parameters.shellScript(guard),
                        "colltune.lua",
                        parameters.lmodModule(guard),
                        "colltune.tcl",
                        parameters.tclModule(guard)));
            }
            own.forEach((file, text) -> files.put(Path.of(name, file).toString(), text));
        });
        return files;
    }
}
