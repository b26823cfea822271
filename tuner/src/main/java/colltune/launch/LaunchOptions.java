package colltune.launch;

import colltune.algorithms.Mca;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * How the user wants ranks started, from options such as {@code --mpi}, {@code --host} and {@code --mca}. Every command
 * that launches finds its Open MPI and its hosts by these options, and builds each mpirun or srun command from them. An
 * empty string means that an option was not given.
 *
 * @param prefix the folder of the Open MPI to use, instead of the Open MPI on PATH
 * @param binding how ranks call MPI, or empty to take the Java bindings if they exist. It is not {@code --bind-to}
 * @param exports the {@code -x} arguments
 * @param extra the words of {@code --launcher-args}
 * @param timeout a launch that reports nothing for this long has hung
 * @param environment the environment that colltune was started in
 */
public record LaunchOptions(
        String prefix,
        Optional<RankBinding> binding,
        Launcher launcher,
        McaSet mca,
        List<String> exports,
        String host,
        String hostfile,
        String mapBy,
        String bindTo,
        boolean oversubscribe,
        boolean allowRoot,
        List<String> extra,
        Duration timeout,
        Map<String, String> environment) {

    /** The options of mpirun and srun that map or bind ranks, with any value that is part of the same word. */
    private static final Pattern PLACING = Pattern.compile(
            "--?(map-by|bind-to|rank-by|rankfile|rf|npernode|npersocket|cpu-set|cpu-list|cpu-bind|N|nodes|m|distribution|ntasks-per-node)(=.*|\\d+)?");

    /** How ranks call MPI: through Open MPI's Java bindings, or straight through libmpi. */
    public enum RankBinding {
        JAVA,
        NATIVE;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** What starts the ranks. */
    public enum Launcher {
        MPIRUN,
        SRUN;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** A copy for another installation. It drops the chosen binding, which that installation may lack. */
    public LaunchOptions withPrefix(String other) {
        return copy(other, Optional.empty(), mca, environment);
    }

    public LaunchOptions withBinding(RankBinding other) {
        return copy(prefix, Optional.of(other), mca, environment);
    }

    private LaunchOptions copy(
            String newPrefix, Optional<RankBinding> newBinding, McaSet newMca, Map<String, String> newEnvironment) {
        return new LaunchOptions(
                newPrefix,
                newBinding,
                launcher,
                newMca,
                exports,
                host,
                hostfile,
                mapBy,
                bindTo,
                oversubscribe,
                allowRoot,
                extra,
                timeout,
                newEnvironment);
    }

    /** A copy without the options that map and bind ranks, for a launch of one process on each host. */
    public LaunchOptions unplaced() {
        List<String> rest = new ArrayList<>();
        for (Iterator<String> words = extra.iterator(); words.hasNext(); ) {
            String word = words.next();
            if (!PLACING.matcher(word).matches()) {
                rest.add(word);
            } else if (!word.matches(".*[=\\d].*") && words.hasNext()) {
                words.next();
            }
        }
        return new LaunchOptions(
                prefix,
                binding,
                launcher,
                mca,
                exports,
                host,
                hostfile,
                "",
                "none",
                oversubscribe,
                allowRoot,
                rest,
                timeout,
                environment);
    }

    /** A copy with other values for {@code --host} and {@code --hostfile}. */
    LaunchOptions withHosts(String newHost, String newHostfile) {
        return new LaunchOptions(
                prefix,
                binding,
                launcher,
                mca,
                exports,
                newHost,
                newHostfile,
                mapBy,
                bindTo,
                oversubscribe,
                allowRoot,
                extra,
                timeout,
                environment);
    }

    /** Whether {@code --launcher-args} gives mpirun its hosts. */
    boolean extraNamesHosts() {
        return extra.stream().anyMatch(word -> word.matches("--?(H|host|hostfile|machinefile|default-hostfile)(=.*)?"));
    }

    /** A copy with more MCA parameters, which override the user's. */
    public LaunchOptions with(McaSet more) {
        return copy(prefix, binding, mca.with(more), environment);
    }

    /**
     * A copy whose environment does not load a set of rules, so that a night does not take the deployed rules for the
     * default. The copy lacks the variables that hold the set's exact values, and the set's parameter file is taken off
     * the list of files to read.
     */
    public LaunchOptions without(McaSet set) {
        Map<String, String> rest = new HashMap<>(environment);
        set.values().forEach((name, value) -> rest.remove(Mca.ENVIRONMENT_PREFIX + name, value));
        String file = Path.of(set.get(Mca.RULES_FILE))
                .resolveSibling(Deployment.PARAMETERS)
                .toString();
        rest.computeIfPresent(Mca.ENVIRONMENT_PREFIX + McaSet.WATCHED_FILES, (_, files) -> {
            List<String> others = Arrays.stream(files.split(",", -1))
                    .filter(each -> !each.equals(file))
                    .toList();
            return others.isEmpty() ? null : String.join(",", others);
        });
        return copy(prefix, binding, mca, rest);
    }

    /** colltune's cache folder, for files that it can make again. */
    public Path cache() {
        return Path.of(
                        environment.getOrDefault("XDG_CACHE_HOME", environment.getOrDefault("HOME", "") + "/.cache"),
                        "colltune")
                .toAbsolutePath();
    }

    /** The environment in which a rank finds its parameters. */
    public Map<String, String> rankEnvironment(McaSet more) {
        Map<String, String> merged = new HashMap<>(environment);
        for (String export : exports) {
            int equals = export.indexOf('=');
            if (equals > 0) {
                merged.put(export.substring(0, equals), export.substring(equals + 1));
            }
        }
        mca.with(more).values().forEach((name, value) -> merged.put(Mca.ENVIRONMENT_PREFIX + name, value));
        return merged;
    }

    /** The options that place and configure ranks, as mpirun takes them. */
    public List<String> mpirunArguments(McaSet more) {
        List<String> arguments = new ArrayList<>();
        option(arguments, "--host", host);
        option(arguments, "--hostfile", hostfile);
        option(arguments, "--map-by", mapBy);
        option(arguments, "--bind-to", bindTo);
        if (oversubscribe) {
            arguments.add("--oversubscribe");
        }
        if (allowRoot) {
            arguments.add("--allow-run-as-root");
        }
        exports.forEach(export -> option(arguments, "-x", export));
        arguments.addAll(mca.with(more).arguments());
        arguments.addAll(extra);
        return arguments;
    }

    private static void option(List<String> arguments, String name, String value) {
        if (!value.isEmpty()) {
            arguments.addAll(List.of(name, value));
        }
    }
}
