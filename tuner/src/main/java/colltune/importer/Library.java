package colltune.importer;

import colltune.rules.LaunchLine;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Which MPI library ran a benchmark, as far as its log shows. {@code import} skips the times of a library other than
 * Open MPI, since no rules can be fitted to them. {@code compare} and {@code investigate} read such times, and keep
 * them apart from Open MPI's. Times of different releases of Open MPI are kept apart too.
 *
 * @param other the name of a library that is not Open MPI, or empty
 * @param release the version of Open MPI, such as 4.1.6, or empty
 */
record Library(String other, String release) {
    static final Library UNKNOWN = new Library("", "");

    /** A release in a module name, path or banner, such as "openmpi/4.1.6" or "mpirun (Open MPI) 4.1.6". */
    private static final Pattern OPEN_MPI = Pattern.compile("(?i)open ?-?mpi\\)?[ /_-]v?(\\d\\.\\d{1,2}\\.\\d{1,2})");

    /**
     * The signs of a library other than Open MPI: in a line of output ({@code banner}), in a launcher's path or a
     * loaded module ({@code installation}), and in an environment variable's name ({@code variable}).
     */
    private record Signs(String name, Pattern banner, Pattern installation, Pattern variable) {
        Signs(String name, String banner, String installation, String variable) {
            this(name, Pattern.compile(banner), Pattern.compile("(?i)" + installation), Pattern.compile(variable));
        }
    }

    private static final List<Signs> OTHERS = List.of(
            new Signs(
                    "Intel MPI",
                    "Intel\\(R\\) MPI Library|MPI startup\\(\\):",
                    "\\bimpi\\b|intel[-_/]?mpi|oneapi/mpi",
                    "I_MPI_(?!ROOT|PMI)\\w+"),
            new Signs("MVAPICH", "MVAPICH2? (Version|\\d)", "mvapich", "(MV2|MVP)_\\w+"),
            new Signs(
                    "MPICH",
                    "MPICH [Vv]ersion|HYDRA build details",
                    "mpich",
                    "(MPIR_CVAR|MPICH)_(?!ROOT|DIR|HOME)\\w+"));

    /** The library that is in use after one more line of the log. A later sign replaces an earlier sign. */
    Library after(String line) {
        String lower = line.toLowerCase(Locale.ROOT);
        if (!lower.contains("mpi") && !lower.contains("mvapich") && !lower.contains("hydra")) {
            return this;
        }
        // Of a swap, only the new module counts. "module list" numbers the loaded ones.
        String rest = line.replaceFirst("\\bmodule (swap|switch) \\S+ (?=\\S)", "module load ");
        String loaded = rest.matches(".*\\b(module (load|add)|ml|\\d+\\)) .*") ? rest : "";
        Matcher open = OPEN_MPI.matcher(rest);
        if (open.find() && !lower.matches(".*\\bmodule (unload|rm) .*")) {
            return new Library("", open.group(1));
        }
        return OTHERS.stream()
                .filter(signs -> signs.banner().matcher(line).find()
                        || signs.installation().matcher(loaded).find())
                .findFirst()
                .map(signs -> new Library(signs.name(), ""))
                .orElse(loaded.toLowerCase(Locale.ROOT).contains("openmpi") ? UNKNOWN : this);
    }

    /** The library that a launch used. Only Open MPI takes MCA settings, so they outweigh any other sign. */
    Library of(LaunchLine launch) {
        if (!launch.settings().all().isEmpty() && !launch.isMpichLauncher()) {
            return new Library("", release);
        }
        return OTHERS.stream()
                .filter(signs -> signs.installation().matcher(launch.launcher()).find()
                        || (release.isEmpty()
                                && launch.variables().keySet().stream()
                                        .anyMatch(signs.variable().asMatchPredicate())))
                .findFirst()
                .map(signs -> new Library(signs.name(), ""))
                .orElse(launch.isMpichLauncher() && other.isEmpty() ? new Library("Intel MPI or MPICH", "") : this);
    }

    /** Names the other library for a message, such as "Intel MPI, where I_MPI_ADJUST_BCAST forces an algorithm". */
    String describe(LaunchLine launch) {
        return other
                + launch.variables().keySet().stream()
                        .filter(name -> name.matches("I_MPI_ADJUST_\\w+|MPIR_CVAR_\\w+_ALGORITHM|MV2_\\w+_TUNING"))
                        .findFirst()
                        .map(name -> ", where " + name + " forces an algorithm")
                        .orElse("");
    }
}
