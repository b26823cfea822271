package colltune.application;

import colltune.algorithms.Mca;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;

/**
 * Gets a library into the ranks of a user's command. srun hands them the whole environment, but mpirun takes LD_PRELOAD
 * to other hosts only when told to. Open MPI 5 has a list of patterns for that.
 *
 * <p>4.1 has -x and mca_base_env_list, and aborts if a job uses both. We cannot know which of them a script or a
 * parameter file will use, so we use neither: a small script, its "fork agent", starts each rank and adds the library.
 */
final class Preload {
    private static final String VARIABLE = "LD_PRELOAD";
    private static final String AGENT_OF_4 = Mca.ENVIRONMENT_PREFIX + "orte_fork_agent";
    private static final String PATTERNS_OF_5 = "PMIX_MCA_pmdl_ompi_include_envars";

    /** Takes the library, and then a rank's command. It looks for the program where mpirun does. */
    static final String AGENT = """
            case :$LD_PRELOAD: in
              *:"$1":*) ;;
              *) export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}$1" ;;
            esac
            program=$(PATH=${OMPI_exec_path:+$OMPI_exec_path:}$PATH:.; type -P -- "$2")
            exec -a "$2" -- "${program:-$2}" "${@:3}"
            """;

    /** Unlike dash, bash passes on every variable. With -p it reads no start-up file. */
    private static final String AGENT_SHELL = "bash -p";

    private Preload() {}

    /** Whether a path can stand in LD_PRELOAD and in the lists that carry it. */
    static boolean canName(Path path) {
        return !path.toString().matches("(?s).*[\\s:;,$!`\"\\\\].*");
    }

    /** {@code agent} is a file that holds {@link #AGENT}. The library comes after any of the user's own. */
    static UserCommand of(UserCommand given, Path library, Path agent) {
        List<String> words = new ArrayList<>(given.words());
        words.replaceAll(word -> word.replaceFirst(
                "(^|[,;]|^-x|^--export=)" + VARIABLE + "=[^,;\\s]*",
                "$0:" + Matcher.quoteReplacement(library.toString())));
        String patterns = given.variable(PATTERNS_OF_5);
        return given.with(words)
                .with(VARIABLE, append(given.variable(VARIABLE), ":", library.toString()))
                .with(AGENT_OF_4, append(given.variable(AGENT_OF_4), " ", AGENT_SHELL + " " + agent + " " + library))
                .with(PATTERNS_OF_5, append(patterns.isEmpty() ? "OMPI_*,OPAL_*" : patterns, ",", VARIABLE));
    }

    private static String append(String list, String separator, String item) {
        return list.isEmpty() ? item : list + separator + item;
    }
}
