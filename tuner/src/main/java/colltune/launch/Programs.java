package colltune.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import colltune.model.Failure;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Finds and runs short helper programs, such as ompi_info, squeue and mkfifo. It also prepares the processes of
 * launches and of the user's own commands, which the callers start and wait for.
 */
public final class Programs {
    private static final int TIMEOUT_SECONDS = 60;

    /** A program's exit code, and its standard output and standard error as one text. */
    public record Output(int code, String text) {
        /** The first line with a message. It skips blank lines, and the rows of dashes around Open MPI's errors. */
        public String firstLine() {
            return text.lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("---"))
                    .findFirst()
                    .orElse("");
        }
    }

    private Programs() {}

    public static Optional<Path> find(String name, Map<String, String> environment) {
        return Arrays.stream(environment.getOrDefault("PATH", "").split(":", -1))
                .map(folder -> Path.of(folder).resolve(name).toAbsolutePath())
                .filter(path -> Files.isRegularFile(path) && Files.isExecutable(path))
                .findFirst();
    }

    /** The java that runs this program. */
    static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    /** The jar or folder that holds a class. */
    static String location(Class<?> type) {
        try {
            return Path.of(type.getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI())
                    .toString();
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    /**
     * The command that runs this very colltune. By default the JVM reserves 1 GiB of address space for class metadata.
     * 32 MiB lets it start under {@code ulimit -v}.
     */
    public static List<String> self() {
        return List.of(
                java(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-XX:CompressedClassSpaceSize=32m",
                "-jar",
                location(Programs.class));
    }

    static ProcessBuilder builder(List<String> command, Map<String, String> environment) {
        return exactly(command, environment).redirectErrorStream(true);
    }

    /**
     * A builder whose program gets these words and variables byte for byte. Refuses any that would change on the way.
     */
    public static ProcessBuilder exactly(List<String> command, Map<String, String> environment) {
        command.forEach(word -> SystemText.require("the command line of " + command.getFirst(), word));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().keySet().retainAll(environment.keySet());
        // An inherited variable that is not set again keeps its bytes, even if they are no valid text in this locale.
        environment.forEach((variable, value) -> {
            if (!value.equals(builder.environment().get(variable))) {
                SystemText.require(variable, value);
                builder.environment().put(variable, value);
            }
        });
        return builder;
    }

    public static Output run(List<String> command, Map<String, String> environment) {
        return run(command, environment, "");
    }

    /** Runs a program with the given standard input, and kills it if it takes over {@link #TIMEOUT_SECONDS}. */
    public static Output run(List<String> command, Map<String, String> environment, String input) {
        try {
            Process process = builder(command, environment).start();
            var _ = CompletableFuture.runAsync(
                    process::destroyForcibly, CompletableFuture.delayedExecutor(TIMEOUT_SECONDS, TimeUnit.SECONDS));
            try (OutputStream in = process.getOutputStream()) {
                in.write(input.getBytes(UTF_8));
            }
            String text = new String(process.getInputStream().readAllBytes(), UTF_8);
            return new Output(process.waitFor(), text);
        } catch (IOException e) {
            throw Failure.machine("cannot run " + command.getFirst() + ": " + e.getMessage());
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw Failure.machine("interrupted");
        }
    }
}
