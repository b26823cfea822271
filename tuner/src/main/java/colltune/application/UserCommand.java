package colltune.application;

import colltune.algorithms.Version;
import colltune.launch.Programs;
import colltune.launch.Watchdog;
import colltune.model.Failure;
import colltune.rules.Preload;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A user's command with its environment. {@code profile} runs the command with a library preloaded that records its MPI
 * calls, and {@code compare} times it under different rules or installations. The command may be mpirun or srun, or a
 * script that runs them. If colltune is ended meanwhile, a watchdog stops the command.
 */
public record UserCommand(List<String> words, Map<String, String> environment) {
    private static final Pattern MPIRUN = Pattern.compile("(.*/)?(mpirun|mpiexec|orterun)(\\.openmpi)?");

    /** Finds the version in the output of {@code ompi_info --version}, such as 5.0 in "Open MPI v5.0.7". */
    private static final Pattern RELEASE = Pattern.compile("Open MPI v([4-6]\\.\\d{1,3})");

    /**
     * Programs that run the rest of their command line. Among the arguments of any other program, the word mpirun may
     * mean something else.
     */
    private static final Pattern WRAPPER = Pattern.compile("(.*/)?(env|time|timeout|nice|nohup|stdbuf|taskset|salloc)");

    /** colltune's start scripts lower MALLOC_ARENA_MAX for Java, and save the user's value in this variable. */
    private static final String USERS_ARENAS = "COLLTUNE_USERS_MALLOC_ARENA_MAX";

    private static final String ARENAS = "MALLOC_ARENA_MAX";

    /** How a run ended: with an exit code, unless it was stopped at its time limit. */
    public record Ending(OptionalInt code, double seconds) {}

    /** The command as it would run in the shell that started colltune, with the user's MALLOC_ARENA_MAX restored. */
    public static UserCommand of(List<String> words, Map<String, String> inherited) {
        Map<String, String> environment = new HashMap<>(inherited);
        String arenas = environment.remove(USERS_ARENAS);
        if (arenas != null) {
            environment.compute(ARENAS, (_, _) -> arenas.isEmpty() ? null : arenas);
        }
        return new UserCommand(words, environment);
    }

    public UserCommand with(String variable, String value) {
        Map<String, String> more = new HashMap<>(environment);
        more.put(variable, value);
        return new UserCommand(words, more);
    }

    public UserCommand with(List<String> otherWords) {
        return new UserCommand(otherWords, environment);
    }

    /**
     * The command, changed so that its ranks preload a library. The library is added to LD_PRELOAD in the environment,
     * and in any argument that sets the variable, such as {@code -x LD_PRELOAD=...}.
     */
    public UserCommand with(Preload preload) {
        return new UserCommand(
                words.stream()
                        .map(word -> word.replaceFirst(
                                "(^|[,;]|^-x|^--export=)" + Preload.VARIABLE + "=[^,;\\s]*",
                                "$0:"
                                        + Matcher.quoteReplacement(
                                                preload.library().toString())))
                        .toList(),
                preload.addedTo(environment));
    }

    public String variable(String name) {
        return environment.getOrDefault(name, "");
    }

    /** The index of mpirun among the words, if it is the first word or follows a wrapper such as {@code env}. */
    public OptionalInt mpirun() {
        return IntStream.range(0, WRAPPER.matcher(words.getFirst()).matches() ? words.size() : 1)
                .filter(i -> MPIRUN.matcher(words.get(i)).matches())
                .findFirst();
    }

    /**
     * The version of Open MPI that the command will probably use, which decides the build of the library that
     * {@code profile} preloads. If the command names mpirun by a path, the ompi_info beside that mpirun is asked.
     * Otherwise the ompi_info in COLLTUNE_MPI or on PATH is asked.
     */
    public Optional<Version> openMpi() {
        Optional<Path> info = mpirun().stream()
                .mapToObj(words::get)
                .filter(word -> word.contains("/"))
                .findFirst()
                .map(word -> Path.of(word).resolveSibling("ompi_info"))
                .or(() -> variable("COLLTUNE_MPI").isEmpty()
                        ? Programs.find("ompi_info", environment)
                        : Optional.of(Path.of(variable("COLLTUNE_MPI"), "bin", "ompi_info")))
                .filter(Files::isExecutable);
        return info.flatMap(program -> RELEASE.matcher(
                                Programs.run(List.of(program.toString(), "--version"), environment)
                                        .text())
                        .results()
                        .findFirst())
                .map(release -> Version.parse(release.group(1)));
    }

    /**
     * Runs the command on colltune's standard input, output and error. {@code scratch} is removed if colltune is ended
     * meanwhile.
     */
    Ending runInPlace(Path scratch) {
        return run(builder().inheritIO(), Double.POSITIVE_INFINITY, scratch, _ -> {});
    }

    /**
     * Runs the command with no input, and writes its output to a file. The file is removed if the job is stopped.
     *
     * @param limit the seconds after which the job is stopped
     * @param started gets the command's process once it has started
     */
    public Ending runInto(Path output, double limit, Consumer<ProcessHandle> started) {
        return run(
                builder()
                        .redirectInput(new File("/dev/null"))
                        .redirectErrorStream(true)
                        .redirectOutput(output.toFile()),
                limit,
                output,
                started);
    }

    /** Prepares the process. It looks the program up on the command's PATH, since Java would search colltune's PATH. */
    private ProcessBuilder builder() {
        String name = words.getFirst();
        Path program = (name.contains("/")
                        ? Optional.of(Path.of(name))
                                .filter(path -> Files.isRegularFile(path) && Files.isExecutable(path))
                        : Programs.find(name, environment))
                .orElseThrow(() -> Failure.usage(
                        name.matches("(?s).*[\\s=].*")
                                ? "the command must start with a program. Give it as separate words, and set variables with env or before colltune"
                                : "cannot run " + name + ": no such program"));
        return Programs.exactly(
                Stream.concat(Stream.of(program.toString()), words.stream().skip(1))
                        .toList(),
                environment);
    }

    private Ending run(ProcessBuilder builder, double limit, Path scratch, Consumer<ProcessHandle> started) {
        try {
            Watchdog watchdog = new Watchdog(scratch);
            Thread onSignal = new Thread(watchdog::stopAfterSignal);
            Runtime.getRuntime().addShutdownHook(onSignal);
            boolean ended = false;
            try {
                long start = System.nanoTime();
                Process process = builder.start();
                watchdog.watch(process);
                started.accept(process.toHandle());
                ended = process.waitFor((long) (limit * 1000), TimeUnit.MILLISECONDS);
                return new Ending(
                        ended ? OptionalInt.of(process.exitValue()) : OptionalInt.empty(),
                        (System.nanoTime() - start) / 1e9);
            } finally {
                Runtime.getRuntime().removeShutdownHook(onSignal);
                if (ended) {
                    watchdog.leave();
                } else {
                    watchdog.stop();
                }
            }
        } catch (IOException e) {
            throw Failure.machine("cannot run " + words.getFirst() + ": " + Failure.describe(e));
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw Failure.machine("interrupted");
        } catch (IllegalStateException _) {
            // colltune is shutting down. This blocks until it has, so that the stopped job is not taken for a crash.
            return new CompletableFuture<Ending>().join();
        }
    }
}
