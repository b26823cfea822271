package colltune.rules;

import colltune.algorithms.Mca;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gets a library into the ranks of a job. srun hands them the whole environment, so LD_PRELOAD is enough. mpirun takes
 * that variable to other hosts only when told to, and 4.1 aborts if a job uses both ways to tell it. So mpirun gets an
 * "agent": a script beside the library, which starts each rank. preload.sh does the same for a user's shell.
 */
public record Preload(Path library) {
    public static final String VARIABLE = "LD_PRELOAD";
    public static final String AGENT = "start-rank";

    public static final String AGENT_OF_4 = Mca.ENVIRONMENT_PREFIX + "orte_fork_agent";

    /** They name the agent to the mpirun of Open MPI 4 and 5. */
    static final List<String> AGENT_VARIABLES = List.of(AGENT_OF_4, "PRTE_MCA_odls_base_exec_agent");

    /** What {@link #canName} asks of a path, for messages. */
    public static final String PLAIN_PATH = "no blank and none of : ; , $ ! ` \" \\";

    /** Whether a path can stand in LD_PRELOAD and in the lists that carry it. */
    public static boolean canName(Path path) {
        return !path.toString().matches("(?s).*[\\s:;,$!`\"\\\\].*");
    }

    public Path agent() {
        return library.resolveSibling(AGENT);
    }

    /** The text of the {@link #agent}. */
    public String script() {
        return Script.resource("start-rank.sh").replace("@LIBRARY@", String.valueOf(library.getFileName()));
    }

    /** The library and the agent come after any of the user's own. */
    public Map<String, String> addedTo(Map<String, String> environment) {
        Map<String, String> more = new HashMap<>(environment);
        more.compute(VARIABLE, (_, list) -> with(list, ":", library.toString()));
        AGENT_VARIABLES.forEach(name -> more.compute(name, (_, words) -> with(words, " ", agentWords())));
        return more;
    }

    void removeFrom(Map<String, String> environment) {
        environment.computeIfPresent(VARIABLE, (_, list) -> without(list, ":", library.toString()));
        AGENT_VARIABLES.forEach(
                name -> environment.computeIfPresent(name, (_, words) -> without(words, " ", agentWords())));
    }

    /** The path of bash is absolute. mpirun's threads disturb each other while they search PATH, and then a job hangs. */
    private String agentWords() {
        return "/bin/bash -p " + agent();
    }

    private static String with(@Nullable String list, String separator, String item) {
        return list == null || list.isEmpty() ? item : list + separator + item;
    }

    /** A list without an item, or null if no other is left. */
    static @Nullable String without(String list, String separator, @Nullable String item) {
        String rest = (separator + list + separator).replace(separator + item + separator, separator);
        return rest.length() <= 2 ? null : rest.substring(1, rest.length() - 1);
    }
}
