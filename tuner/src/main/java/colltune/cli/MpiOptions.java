package colltune.cli;

import colltune.algorithms.Mca;
import colltune.launch.LaunchOptions;
import colltune.launch.LaunchOptions.Launcher;
import colltune.launch.LaunchOptions.RankBinding;
import colltune.model.Failure;
import colltune.platform.Machine;
import colltune.rules.McaSet;
import colltune.rules.Shell;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The options that say which Open MPI to use, on which hosts, and how to start ranks. They belong to the commands that
 * make colltune's own launches: {@code tune}, {@code nightly}, {@code compare}, {@code investigate}, {@code doctor},
 * and {@code check} and {@code explain} with {@code --live}. They become the {@link LaunchOptions} that hold for every
 * launch of the command. Without launches, a command may still take the installation and the MCA parameters from here.
 */
final class MpiOptions {
    @Option(
            names = "--mpi",
            paramLabel = "PREFIX",
            order = 50,
            description = "The Open MPI to use. Default: the one on PATH.")
    String prefix = "";

    @Option(
            names = "--binding",
            paramLabel = "java|native",
            order = 51,
            description = "How ranks call MPI. Default: Open MPI's Java bindings where they exist.")
    @Nullable
    RankBinding binding;

    @Option(
            names = "--launcher",
            paramLabel = "mpirun|srun",
            order = 52,
            description = "What starts the ranks. Default: mpirun.")
    Launcher launcher = Launcher.MPIRUN;

    @Option(
            names = "--mca",
            arity = "2",
            paramLabel = "NAME VALUE",
            hideParamSyntax = true,
            order = 53,
            description = "An MCA parameter for every launch. It is never exported.")
    List<String> mca = new ArrayList<>();

    @Option(
            names = "-x",
            paramLabel = "NAME[=VALUE]",
            order = 54,
            description = "Pass an environment variable to the ranks.")
    List<String> exports = new ArrayList<>();

    @Option(
            names = {"-H", "--host"},
            paramLabel = "HOST[:SLOTS],...",
            order = 55,
            description = "The hosts. Default: the Slurm or PBS allocation, or this machine.")
    String host = "";

    @Option(names = "--hostfile", paramLabel = "FILE", order = 56, description = "The hosts, in mpirun's file format.")
    String hostfile = "";

    @Option(names = "--map-by", paramLabel = "POLICY", order = 57, description = "As for mpirun.")
    String mapBy = "";

    @Option(names = "--bind-to", paramLabel = "POLICY", order = 58, description = "As for mpirun.")
    String bindTo = "";

    @Option(
            names = "--oversubscribe",
            order = 59,
            description = "Allow more ranks than slots, and ranks that share a core.")
    boolean oversubscribe;

    @Option(names = "--allow-run-as-root", order = 60, description = "As for mpirun.")
    boolean allowRoot;

    @Option(
            names = "--launcher-args",
            paramLabel = "\"ARGS\"",
            order = 61,
            preprocessor = TakesAnyValue.class,
            description = "Anything else for mpirun or srun.")
    String launcherArguments = "";

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            order = 62,
            description = "A launch that makes no progress for this long has hung. Default: 60s.")
    Duration timeout = Duration.ofSeconds(60);

    /** {@link ConfigFile} has read the file before these options are parsed. */
    @Option(
            names = "--config",
            paramLabel = "FILE.toml",
            order = 63,
            description = "Read options from a file whose keys are their names. The command line wins.")
    String config = "";

    /**
     * Checks and gathers the options. An MCA parameter can be given in three ways, and a later way wins over an earlier
     * one: in --launcher-args, as {@code -x OMPI_MCA_name=value}, and with --mca.
     */
    LaunchOptions options(Console console) {
        if (launcher == Launcher.SRUN && !(host + hostfile + mapBy + bindTo).isEmpty()) {
            throw Failure.usage(
                    "--host, --hostfile, --map-by and --bind-to are mpirun's. With srun, give its own options in --launcher-args");
        }
        // All parameters end up in one set, because mpirun aborts on a name that comes twice.
        McaSet parameters = McaSet.EMPTY;
        List<String> extra = new ArrayList<>();
        for (Iterator<String> words = Shell.split(launcherArguments).iterator(); words.hasNext(); ) {
            String word = words.next();
            if (word.matches("--?(omca|gmca|mca)")) {
                parameters = parameters.with(value(words, word), value(words, word));
            } else {
                extra.add(word);
            }
        }
        List<String> plain = new ArrayList<>();
        for (String export : exports) {
            if (export.startsWith(Mca.ENVIRONMENT_PREFIX) && export.contains("=")) {
                parameters = parameters.with(
                        export.substring(Mca.ENVIRONMENT_PREFIX.length(), export.indexOf('=')),
                        export.substring(export.indexOf('=') + 1));
            } else {
                plain.add(export);
            }
        }
        for (int i = 0; i < mca.size(); i += 2) {
            parameters = parameters.with(mca.get(i), mca.get(i + 1));
        }
        boolean over = oversubscribe
                || (mapBy + launcherArguments).toLowerCase(Locale.ROOT).matches(".*[-:]oversubscribe.*");
        extra.removeIf(word -> launcher == Launcher.MPIRUN && word.matches("--?oversubscribe"));
        return new LaunchOptions(
                prefix,
                Optional.ofNullable(binding),
                launcher,
                parameters,
                plain,
                host,
                hostfile,
                mapBy,
                bindTo,
                over,
                allowRoot,
                extra,
                timeout,
                console.environment());
    }

    private static String value(Iterator<String> words, String option) {
        if (!words.hasNext()) {
            throw Failure.usage(option + " in --launcher-args needs a name and a value");
        }
        return words.next();
    }

    Machine machine(Console console) throws IOException {
        return Machine.open(options(console), console.start());
    }
}
