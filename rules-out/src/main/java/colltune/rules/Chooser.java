package colltune.rules;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The shell program that picks a job's set when the job starts: choose.sh, after the facts of one folder.
 *
 * @param folder absolute. Its own set is the one of the same path
 * @param origin with an empty release, for every Open MPI
 * @param released whether the processor and the network must match
 * @param partitions the folder of further sites, which are asked first
 * @param sets in the order in which they are tried
 */
public record Chooser(
        Path folder, Offers.Origin origin, boolean released, Optional<Path> partitions, List<Candidate> sets) {
    /** The first line of the program, by which a script of ours is known. */
    static final String HEADING = "# Where the sets were measured, and the jobs that each fits.";

    private static final String OURS = "COLLTUNE_OURS_";
    private static final String WAS = "COLLTUNE_WAS_";
    private static final String NAMES = "COLLTUNE_NAMES";

    /** One set. If it changes nothing, it has no parameters. */
    public record Candidate(Path folder, Audience audience, McaSet parameters) {
        private String line() {
            return "  candidate "
                    + Shell.join(List.of(
                            folder.toString(),
                            Integer.toString(audience.mostOnOneHost()),
                            Integer.toString(audience.mostHosts()),
                            Integer.toString(audience.fewestPerHost()),
                            Integer.toString(audience.mostPerHost()),
                            parameters.lines()))
                    + "\n";
        }
    }

    String program() {
        String steering = Stream.concat(
                        Stream.of(Mca.RULES_FILE, Mca.HAN_RULES_FILE),
                        Arrays.stream(Collective.values()).map(Mca::forcedAlgorithm))
                .collect(joining(" "));
        return HEADING + "\n"
                + variable("folder", folder.toString())
                + variable("release", origin.release())
                + variable("ompi_info", origin.ompiInfo())
                + variable("partition", origin.hardware().partition())
                + variable("processor", origin.hardware().processor())
                + variable("network", origin.hardware().network())
                + flag("scheduled", origin.scheduled())
                + flag("released", released)
                + flag("any_rules", sets.stream().anyMatch(set -> !set.parameters.isEmpty()))
                + variable("partitions", partitions.map(Path::toString).orElse(""))
                + variable("steering", steering)
                + sets.stream().map(Candidate::line).collect(joining("", "candidates() {\n", "}\n\n"))
                + Script.resource("choose.sh");
    }

    private static String variable(String name, String value) {
        return name + "=" + Shell.quote(value) + "\n";
    }

    private static String flag(String name, boolean on) {
        return name + (on ? "=yes\n" : "=\n");
    }

    /** What {@code undo} in choose.sh does, and without the release that a prolog has pinned. */
    static Map<String, String> undo(Map<String, String> environment) {
        Map<String, String> rest = new HashMap<>(environment);
        for (String name : environment.getOrDefault(NAMES, "").split(" ", -1)) {
            String variable = Mca.ENVIRONMENT_PREFIX + name;
            String ours = rest.remove(OURS + name);
            String earlier = rest.remove(WAS + name);
            if (name.equals(McaSet.WATCHED_FILES)) {
                rest.computeIfPresent(variable, (_, files) -> {
                    List<String> others = new ArrayList<>(List.of(files.split(",", -1)));
                    others.remove(ours);
                    return others.isEmpty() ? null : String.join(",", others);
                });
            } else if (!usersOwn(environment, name)
                    && !(name.equals(Mca.USE_RULES) && usersOwn(environment, Mca.RULES_FILE))
                    && !(name.equals(Mca.USE_HAN_RULES) && usersOwn(environment, Mca.HAN_RULES_FILE))) {
                rest.computeIfPresent(variable, (_, _) -> earlier);
            }
        }
        List.of(NAMES, "COLLTUNE_SET", "COLLTUNE_FROM", "COLLTUNE_PIN", "COLLTUNE_PIN_CPU", "COLLTUNE_PIN_NETWORK")
                .forEach(rest::remove);
        return rest;
    }

    private static boolean usersOwn(Map<String, String> environment, String name) {
        String value = environment.get(Mca.ENVIRONMENT_PREFIX + name);
        return value != null && !value.equals(environment.get(OURS + name));
    }
}
