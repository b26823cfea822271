package colltune.rules;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.algorithms.Version;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Builds the shell program that picks a job's set of rules when the job starts. The program begins with variables that
 * describe one folder's sets, and goes on with choose.sh and its helpers.
 *
 * <p>Each {@link Script} embeds the program, so it is built whenever a run, a release or {@code colltune export} writes
 * such a script. {@link #undo} goes the other way. With it {@code tune}, {@code nightly}, {@code compare} and
 * {@code which} take a loaded set out of the environment, so that the set is not mistaken for the default.
 *
 * @param folder the absolute path of the folder that holds the scripts. The candidate with this path is the folder's
 *     own set
 * @param origin where the sets were measured. If its release is empty, every Open MPI gets the sets
 * @param released whether the sets belong to a site's release, in which case a job's processor and network must match
 *     those that were measured
 * @param partitions the folder that holds the sites for other hardware, whose sets are tried first
 * @param sets the sets to choose from, in the order in which they are tried
 */
public record Chooser(
        Path folder, Offers.Origin origin, boolean released, Optional<Path> partitions, List<Candidate> sets) {
    /** The first line of the program. {@link Script#recognises} knows our scripts by this line. */
    static final String HEADING = "# Where the sets were measured, and the jobs that each fits.";

    /** The resource files that make up the program, in order. */
    private static final List<String> PARTS = List.of("variables.sh", "preload.sh", "job.sh", "offers.sh", "choose.sh");

    /** Followed by an MCA parameter's name, this names the variable that holds the value that our scripts gave it. */
    private static final String OURS = "COLLTUNE_OURS_";

    /** Followed by an MCA parameter's name, this names the variable that holds the value that our scripts replaced. */
    private static final String WAS = "COLLTUNE_WAS_";

    /** The variable that lists the MCA parameters which our scripts have set, with blanks between them. */
    private static final String NAMES = "COLLTUNE_NAMES";

    /** A set that the program may choose. Its parameters are empty if the set changes nothing. */
    public record Candidate(Path folder, Audience audience, McaSet parameters) {}

    String program() {
        // If the user has set one of these parameters, the task prolog gives way and does not load a set.
        String steering = Stream.concat(
                        Stream.of(Mca.RULES_FILE, Mca.HAN_RULES_FILE),
                        Collective.BLOCKING.stream().map(Mca::forcedAlgorithm))
                .collect(joining(" "));
        return HEADING + "\n"
                + variable("folder", folder.toString())
                + variable("partitions", partitions.map(Path::toString).orElse(""))
                + variable("own_offers", sets.stream().map(this::offer).collect(joining("\n")))
                + variable("steering", steering) + variable("agents", String.join(" ", Preload.AGENT_VARIABLES))
                + PARTS.stream().map(part -> "\n" + Script.resource(part)).collect(joining());
    }

    /** Encodes a set and the jobs that it fits as one line, an "offer". offers.sh describes the fields. */
    private String offer(Candidate set) {
        List<String> fields = new ArrayList<>(List.of(
                "release=" + origin.releases(),
                "set=" + set.folder,
                "partition=" + origin.hardware().partition(),
                "processor=" + (released ? origin.hardware().processor() : ""),
                "network=" + (released ? origin.hardware().network() : ""),
                "jobs=" + set.audience.numbers(),
                "flags=" + String.join(" ", flags(set))));
        set.parameters.values().forEach((name, value) -> fields.add(name + "=" + value));
        return String.join("\037", fields);
    }

    /**
     * The flags of a set's offer. {@code default} gives the set to jobs whose layout is not known, and {@code block} or
     * {@code cyclic} limits it to one rank mapping. {@code no-ssh} says that Open MPI 4 would let a remote shell expand
     * one of the set's values.
     */
    private List<String> flags(Candidate set) {
        List<String> flags = new ArrayList<>();
        // The default set goes to jobs without an allocation. If the sets were measured in a batch job, such a job is
        // on a login node, from which jobs of any host count start. So a set measured on one host is no default then.
        boolean oneHostOutsideScheduler = set.audience.mostOnOneHost() > 0 && !origin.scheduled();
        if (set.folder.equals(folder) && (set.audience.mostHosts() > 0 || oneHostOutsideScheduler)) {
            flags.add("default");
        }
        origin.mappingOf(set.audience).ifPresent(mapping -> flags.add(mapping.toString()));
        boolean maybeFour =
                origin.release().isEmpty() || !Version.parse(origin.release()).atLeast(5, 0);
        if (maybeFour && set.parameters.expandedByRemoteShell().isPresent()) {
            flags.add("no-ssh");
        }
        return flags;
    }

    private static String variable(String name, String value) {
        return name + "=" + Shell.quote(value) + "\n";
    }

    /**
     * Returns the environment without the changes that our scripts made. It restores the MCA variables as
     * {@code unload} in variables.sh does, and also removes the offers and takes the wrappers off PATH.
     */
    static Map<String, String> undo(Map<String, String> environment) {
        Map<String, String> rest = new HashMap<>(environment);
        for (String name : environment.getOrDefault(NAMES, "").split(" ", -1)) {
            String variable = Mca.ENVIRONMENT_PREFIX + name;
            String ours = rest.remove(OURS + name);
            String earlier = rest.remove(WAS + name);
            if (name.equals(Guard.PARAMETER) && ours != null) {
                new Preload(Path.of(ours)).removeFrom(rest);
            }
            if (name.equals(McaSet.WATCHED_FILES)) {
                rest.computeIfPresent(variable, (_, files) -> Preload.without(files, ",", ours));
            } else if (!isSetByUser(environment, name)
                    && !(name.equals(Mca.USE_RULES) && isSetByUser(environment, Mca.RULES_FILE))
                    && !(name.equals(Mca.USE_HAN_RULES) && isSetByUser(environment, Mca.HAN_RULES_FILE))) {
                rest.computeIfPresent(variable, (_, _) -> earlier);
            }
        }
        for (String kind : List.of("/mpi", "/slurm")) {
            rest.computeIfPresent(
                    "PATH", (_, path) -> Preload.without(path, ":", environment.get("COLLTUNE_WRAPPERS") + kind));
        }
        rest.keySet()
                .removeIf(name ->
                        name.matches("COLLTUNE_(NAMES|SET|FROM|OFFER_\\d+|CPU|NETWORK|MPI_RELEASE|MPI_PATH|WRAPPERS)"));
        return rest;
    }

    private static boolean isSetByUser(Map<String, String> environment, String name) {
        String value = environment.get(Mca.ENVIRONMENT_PREFIX + name);
        return value != null && !value.equals(environment.get(OURS + name));
    }
}
