package colltune.launch;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Collective;
import colltune.algorithms.Mca;
import colltune.execute.Cluster;
import colltune.execute.Transport;
import colltune.launch.LaunchOptions.RankBinding;
import colltune.model.Failure;
import colltune.probe.Probe;
import colltune.probe.Wire;
import colltune.rules.Guard;
import colltune.rules.Shell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Builds the command line of a rank, which follows the words of mpirun or srun in each launch of colltune's ranks. The
 * command is a short shell script that starts a JVM with {@link Probe}, the program that makes and times the MPI calls.
 * The JVM's options keep it small and quick to start, and keep its compiler from disturbing the times.
 */
final class RankCommand {
    /**
     * The script that starts a rank. Its four placeholders are the preloading of the guard, the commands that only rank
     * 0 runs, the files that a rank must be able to read, and the java command.
     *
     * <p>Starting from sh also keeps mpirun 4 from rewriting a java command. UCX_ERROR_SIGNALS is emptied because UCX
     * would take over SIGSEGV, which the JVM needs. One malloc arena makes Open MPI's temporary buffers behave as they
     * do in a C program's main thread. PARENT lets the rank notice that its launcher died while the JVM was starting.
     *
     * <p>The mpirun of 5.0.0 to 5.0.3 strips a double quote from either end of each argument. So every path is inside
     * this script, which ends with a semicolon, and only {@link Wire#arguments} follow it.
     */
    private static final String SCRIPT =
            "%sexport UCX_ERROR_SIGNALS= MALLOC_ARENA_MAX=1; unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS; "
                    + SystemText.SWITCH_TO_UTF8 + "; "
                    + "if [ \"${PMIX_RANK:-$SLURM_PROCID}\" = 0 ]; then :; %s fi; "
                    + "for file in %s; do if [ ! -r \"$file\" ]; then echo \"" + Wire.MARK
                    + "abort $(uname -n) cannot read $file:"
                    + " colltune and its Java must be at one path on every host\"; exit 1; fi; done; "
                    + "PARENT=$PPID; export PARENT; exec %s \"$@\";";

    private static final List<String> JVM_OPTIONS = List.of(
            "-XX:+UseSerialGC",
            "-Xms8m",
            "-Xmx48m",
            // The default reserves 1 GB of address space, which a batch system's limit may not allow.
            "-XX:CompressedClassSpaceSize=32m",
            "-XX:-UsePerfData",
            "-XX:TieredStopAtLevel=1",
            "-Xbatch",
            "-XX:CompileThresholdScaling=100",
            "-XX:CompileCommand=quiet",
            "-XX:+SuppressFatalErrorMessage",
            "-XX:-CreateCoredumpOnCrash",
            "-Xlog:disable",
            "--enable-native-access=ALL-UNNAMED");

    /**
     * The methods that the JIT compiles at its usual threshold, during the warm-up. Any other method must be a hundred
     * times hotter, because where ranks share cores, each compilation stalls them all for milliseconds.
     */
    private static final List<String> COMPILED_EARLY = List.of(
            "colltune.probe.*::run",
            "colltune.probe.*::pointer",
            "colltune.probe.TimedLoop::backToBack",
            "colltune.probe.PingPong::exchange",
            "colltune.probe.Inspector::*",
            "colltune.probe.LegalCall::*",
            "colltune.probe.CheckedBuffer::*",
            "colltune.probe.Packing::*",
            "colltune.probe.UserOperation::*",
            "mpi.*::*",
            "java.lang.invoke.LambdaForm$MH*::*",
            "java.lang.invoke.LambdaForm$DMH*::*",
            "*$Holder::*",
            "jdk.internal.foreign.abi.DowncallStub*::*",
            "jdk.internal.reflect.DirectMethodHandleAccessor::*",
            "java.lang.reflect.Method::invoke");

    private final RankBinding binding;
    private final List<String> classPath = new ArrayList<>();
    private final String java = Programs.java();
    private final Installation installation;
    private final ClassArchive archive;

    RankCommand(Installation installation, LaunchOptions options) throws IOException {
        this.installation = installation;
        Optional<Path> jar = installation.mpiJar(options.cache());
        binding = options.binding().orElse(jar.isPresent() ? RankBinding.JAVA : RankBinding.NATIVE);
        Stream.of(Probe.class, Collective.class)
                .map(Programs::location)
                .distinct()
                .forEach(classPath::add);
        if (binding == RankBinding.JAVA) {
            classPath.add(jar.orElseThrow(() -> Failure.usage(installation
                            + " has no Java bindings (mpi.jar and libmpi_java.so in " + installation.libdir()
                            + "). Use --binding native; on Debian, bin/quickstart makes the missing mpi.jar"))
                    .toString());
        }
        archive = new ClassArchive(options.cache(), java, classPath);
    }

    RankBinding binding() {
        return binding;
    }

    /** Where rank 0 of the next launch writes a draft of the {@link ClassArchive}, if it is to write one. */
    Optional<Path> draft() {
        return archive.draft();
    }

    void finished(boolean endedWell) {
        archive.settle(endedWell);
    }

    List<String> of(Cluster.Launch launch) {
        String verbose = launch.verbose()
                ? Transport.VERBOSE.values().entrySet().stream()
                        .map(entry -> "export " + Mca.ENVIRONMENT_PREFIX + entry + ";")
                        .collect(joining(" ", "export " + Transport.UCX_VERBOSE + "; ", ""))
                : "";
        // All ranks share one command line, so rank 0 gets the option to write the archive through the environment.
        String dump = archive.dumpOption()
                .map(option -> " export JDK_JAVA_OPTIONS=" + Shell.quote('"' + option + '"') + ";")
                .orElse("");
        List<String> needed = Stream.concat(Stream.of(java), classPath.stream()).toList();
        String script = SCRIPT.formatted(
                preloading(launch.mca().get(Guard.PARAMETER)),
                verbose + dump,
                Shell.join(needed),
                Shell.join(javaCommand()));
        return Stream.concat(
                        Stream.of("/bin/sh", "-c", script, "colltune-rank"),
                        Wire.arguments(launch.shape().ranks(), launch.files()).stream())
                .toList();
    }

    /** Shell code that preloads the guard's library at this path, or nothing if the path is empty. */
    private static String preloading(String guard) {
        return guard.isEmpty()
                ? ""
                : "export LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}" + Shell.quote(guard) + " " + Mca.ENVIRONMENT_PREFIX
                        + Guard.PARAMETER + "=" + Shell.quote(guard) + "; ";
    }

    private List<String> javaCommand() {
        List<String> command = new ArrayList<>(List.of(java));
        command.addAll(JVM_OPTIONS);
        COMPILED_EARLY.forEach(
                methods -> command.add("-XX:CompileCommand=CompileThresholdScaling," + methods + ",0.01"));
        archive.useOption().ifPresent(command::add);
        command.addAll(List.of(
                "-Djava.library.path=" + installation.libdir(),
                "-cp",
                String.join(":", classPath),
                Probe.class.getName(),
                binding.toString(),
                installation.libmpi().toString()));
        return command;
    }
}
