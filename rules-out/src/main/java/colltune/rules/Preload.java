package colltune.rules;

import colltune.algorithms.Mca;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Preloads a library into the ranks of a job. srun hands the ranks the whole environment, so LD_PRELOAD is enough.
 * mpirun takes that variable to other hosts only when told to, and Open MPI 4.1 aborts if a job uses both ways to tell
 * it. So mpirun gets an "agent": a script beside the library, which sets LD_PRELOAD and starts each rank. preload.sh
 * does the same for a user's shell.
 *
 * <p>The library is either the guard, or the recorder with which colltune profiles a user's job.
 */
public record Preload(Path library) {
    public static final String VARIABLE = "LD_PRELOAD";
    public static final String AGENT = "start-rank";

    public static final String AGENT_OF_4 = Mca.ENVIRONMENT_PREFIX + "orte_fork_agent";

    /** The variables that name the agent to mpirun: one for Open MPI 4 and one for Open MPI 5. */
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

    /**
     * A copy of the environment that also preloads the library. The library and the agent come after any that the user
     * has set.
     */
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

    /**
     * The command that runs the agent. It names bash by its absolute path, because mpirun's threads disturb each other
     * when they search PATH, and then a job hangs.
     */
    private String agentWords() {
        return "/bin/bash -p " + agent();
    }

    private static String with(@Nullable String list, String separator, String item) {
        return list == null || list.isEmpty() ? item : list + separator + item;
    }

    /** Removes an item from a list such as "a:b:c". Returns null if the list is then empty. */
    static @Nullable String without(String list, String separator, @Nullable String item) {
        String rest = (separator + list + separator).replace(separator + item + separator, separator);
        return rest.length() <= 2 ? null : rest.substring(1, rest.length() - 1);
    }
}
