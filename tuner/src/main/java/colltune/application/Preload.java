package colltune.application;

import colltune.algorithms.Mca;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.stream.IntStream;

/**
 * Gets a library into the ranks of a user's command. srun hands them the whole environment, but mpirun must be told to
 * take LD_PRELOAD to other hosts, and 4.1 aborts if that is said in another way than the user's own variables are.
 */
final class Preload {
    private static final String VARIABLE = "LD_PRELOAD";
    private static final String LIST = "mca_base_env_list";

    /** Where 4.1 keeps the -x lines of a file. Unlike the public list, it goes with -x on the command line. */
    private static final String LIST_OF_4 = Mca.ENVIRONMENT_PREFIX + LIST + "_internal";

    private static final String PATTERNS_OF_5 = "PMIX_MCA_pmdl_ompi_include_envars";

    private Preload() {}

    /** Whether a path can stand in LD_PRELOAD and in the lists that carry it. */
    static boolean canName(Path path) {
        return !path.toString().matches("(?s).*[\\s:;,$].*");
    }

    /** The library comes after any of the user's own. */
    static UserCommand of(UserCommand given, Path library) {
        List<String> words = new ArrayList<>(given.words());
        words.replaceAll(word -> word.replaceFirst(
                "(^|[,;]|^-x|^--export=)" + VARIABLE + "=[^,;\\s]*",
                "$0:" + Matcher.quoteReplacement(library.toString())));
        UserCommand command =
                given.with(words).with(VARIABLE, append(given.variable(VARIABLE), ":", library.toString()));
        int list = words.indexOf(LIST) + 1;
        if (list > 0 && list < words.size()) {
            words.set(list, listed(given, words.get(list)));
            return command.with(words);
        }
        String inEnvironment = given.variable(Mca.ENVIRONMENT_PREFIX + LIST);
        if (!inEnvironment.isEmpty()) {
            return command.with(Mca.ENVIRONMENT_PREFIX + LIST, listed(given, inEnvironment));
        }
        if (given.mpirun().isPresent() && !words.contains(":")) {
            // The user's own -x has the library by now.
            if (IntStream.range(1, words.size())
                    .noneMatch(
                            i -> words.get(i - 1).equals("-x") && words.get(i).startsWith(VARIABLE))) {
                words.addAll(given.mpirun().getAsInt() + 1, List.of("-x", VARIABLE));
            }
            return command.with(words);
        }
        String patterns = given.variable(PATTERNS_OF_5);
        return command.with(LIST_OF_4, append(given.variable(LIST_OF_4), ";", VARIABLE))
                .with(PATTERNS_OF_5, append(patterns.isEmpty() ? "OMPI_*,OPAL_*" : patterns, ",", VARIABLE));
    }

    private static String listed(UserCommand command, String list) {
        String delimiter = command.variable(Mca.ENVIRONMENT_PREFIX + LIST + "_delimiter");
        return list.contains(VARIABLE) ? list : append(list, delimiter.isEmpty() ? ";" : delimiter, VARIABLE);
    }

    private static String append(String list, String separator, String item) {
        return list.isEmpty() ? item : list + separator + item;
    }
}
