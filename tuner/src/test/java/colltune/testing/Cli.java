package colltune.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import colltune.cli.Console;
import colltune.cli.Main;
import colltune.launch.Programs;
import colltune.rules.Shell;
import colltune.store.Disk;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Assumptions;

/** Runs colltune and other programs. A command is one text that is split as a shell would, with %s for each further word. */
public final class Cli {
    public static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

    private static final Path JAR = ROOT.resolve("tuner/target/colltune.jar");

    /** Only ends a test that hangs, so it is far above what a slow machine needs. */
    private static final int PATIENCE_MINUTES = 20;

    private Cli() {}

    public static List<String> words(String command, Object... values) {
        return Shell.split(command.formatted(Arrays.stream(values)
                .map(value -> value instanceof List<?> several
                        ? Shell.join(several.stream().map(String::valueOf).toList())
                        : Shell.quote(value.toString()))
                .toArray()));
    }

    /** In this process. */
    public static Result run(String command, Object... values) {
        return run(Map.of(), command, values);
    }

    public static Result run(Map<String, String> more, String command, Object... values) {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.putAll(more);
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int code = Main.run(
                words(command, values),
                new Console(new PrintWriter(out), new PrintWriter(err), environment, false, System.nanoTime()));
        return new Result(code, out.toString(), err.toString());
    }

    /** In this process, on a machine with no MPI. */
    public static Result offline(String command, Object... values) {
        return run(Map.of("PATH", "/nowhere"), command, values);
    }

    /** The words that start the built jar. */
    public static List<String> jar() {
        // A test that moves the jar makes the archive useless, and Java would say so in the output.
        return jarWith("-XX:SharedArchiveFile=" + classArchive(), "-Xlog:disable");
    }

    private static List<String> jarWith(String... options) {
        return words(
                "%s -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData %s -jar %s",
                Path.of(System.getProperty("java.home"), "bin", "java"), List.of(options), JAR);
    }

    /** The classes that a fit loads. The tests start the jar hundreds of times, and this saves each start a third of a second. */
    private static synchronized Path classArchive() {
        Path archive = JAR.resolveSibling("colltune.jsa");
        if (archive.toFile().lastModified() < JAR.toFile().lastModified()) {
            try {
                Path scratch = Files.createTempDirectory("colltune-test");
                exec(
                                "%s fit %s --out %s",
                                jarWith("-XX:ArchiveClassesAtExit=" + archive),
                                ROOT.resolve("samples/run"),
                                scratch.resolve("fit"))
                        .succeeded();
                Disk.delete(scratch);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return archive;
    }

    /** As a process of its own. */
    public static Result exec(String command, Object... values) throws IOException {
        Path out = Files.createTempFile("colltune-test", ".out");
        Path err = Files.createTempFile("colltune-test", ".err");
        Process process = new ProcessBuilder(words(command, values))
                .redirectInput(new File("/dev/null"))
                .redirectOutput(out.toFile())
                .redirectError(err.toFile())
                .start();
        try {
            int code = process.onExit()
                    .orTimeout(PATIENCE_MINUTES, TimeUnit.MINUTES)
                    .join()
                    .exitValue();
            return new Result(
                    code, new String(Files.readAllBytes(out), UTF_8), new String(Files.readAllBytes(err), UTF_8));
        } finally {
            process.destroy();
            Files.delete(out);
            Files.delete(err);
        }
    }

    public static Process start(String command, Object... values) throws IOException {
        return new ProcessBuilder(words(command, values))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    /** Waits until something holds. */
    public static void await(String what, Callable<Boolean> condition) throws Exception {
        Instant end = Instant.now().plusSeconds(60L * PATIENCE_MINUTES);
        while (!condition.call()) {
            assertThat(Instant.now()).as("waiting until %s", what).isBefore(end);
            Thread.sleep(20);
        }
    }

    /** Skips a test for a stated reason, or fails it where bin/test has installed everything. */
    public static void need(boolean present, String what) {
        assertThat(present || System.getenv("COLLTUNE_TEST_ALL") == null)
                .as("this test needs %s", what)
                .isTrue();
        Assumptions.assumeTrue(present, "needs " + what + "; bin/test installs it");
    }

    public static void needProgram(String name) {
        need(Programs.find(name, System.getenv()).isPresent(), name);
    }

    public static void needRoot() {
        Assumptions.assumeTrue(System.getProperty("user.name").equals("root"), "needs root");
    }
}
