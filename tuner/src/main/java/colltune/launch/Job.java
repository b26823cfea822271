package colltune.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A launcher's process, under a small shell guard. The guard holds a pipe from us, and when that closes, because we
 * want the job stopped or because we were killed, it ends the launcher and removes the scratch folder.
 */
final class Job implements AutoCloseable {
    /** One SIGTERM only: a second makes mpirun 4 skip its clean-up. Its own session keeps Ctrl-C from being that one. */
    private static final String GUARD = """
            scratch=$1; shift
            exec 3<&0
            "$@" </dev/null 3<&- &
            job=$!
            (
              read -r line <&3
              kill -TERM $job
              for tenth in $(seq 60); do sleep 0.1; done
              kill -KILL $job
            ) >/dev/null 2>&1 &
            guard=$!
            exec >/dev/null 2>&1
            wait $job
            status=$?
            kill -KILL $guard
            rm -rf "$scratch"
            exit $status
            """;

    private static final int STOP_SECONDS = 10;

    private final Process process;
    private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();
    private final Thread onExit = new Thread(this::stop);

    Job(List<String> command, Map<String, String> environment, Path scratch) throws IOException {
        List<String> guarded =
                new ArrayList<>(List.of("setsid", "/bin/sh", "-c", GUARD, "colltune-guard", scratch.toString()));
        guarded.addAll(command);
        process = Programs.builder(guarded, environment).start();
        Thread.ofPlatform().daemon().start(this::read);
        try {
            Runtime.getRuntime().addShutdownHook(onExit);
        } catch (IllegalStateException _) {
            close();
        }
    }

    private void read() {
        try (BufferedReader reader = process.inputReader(UTF_8)) {
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
                lines.add(Optional.of(line));
            }
        } catch (IOException _) {
            // The process has gone, which is an end of its output too.
        }
        lines.add(Optional.empty());
    }

    /** The next line; empty at the end of the output; null if none came in time. */
    @SuppressWarnings("NullableOptional")
    @Nullable
    Optional<String> next(double seconds) throws InterruptedException {
        return lines.poll((long) (seconds * 1000), TimeUnit.MILLISECONDS);
    }

    private void stop() {
        try {
            process.getOutputStream().close();
            process.waitFor(STOP_SECONDS, TimeUnit.SECONDS);
        } catch (IOException _) {
            process.destroy();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns once the launcher has gone. After Ctrl-C it never returns, so that the stopped job is not taken for a crash. */
    @Override
    public void close() {
        stop();
        try {
            Runtime.getRuntime().removeShutdownHook(onExit);
        } catch (IllegalStateException _) {
            new CompletableFuture<Void>().join();
        }
    }
}
