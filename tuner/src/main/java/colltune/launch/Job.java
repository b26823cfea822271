package colltune.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One process of mpirun or srun, with its input and output. Every launch of colltune's ranks runs as a job, and so does
 * each try of a {@link RollCall}.
 *
 * <p>No rank or scratch file may outlive colltune, so the launcher runs under a small shell script called the
 * supervisor. The supervisor holds a pipe from colltune. The pipe closes when colltune wants the job stopped, or is
 * killed. The supervisor then ends the launcher and removes the launch's scratch files.
 */
final class Job implements AutoCloseable {
    /**
     * The supervisor's script. It survives the signals that a batch system sends to every process, and makes the
     * scratch folder only after it has trapped them. It runs in a separate session, which Ctrl-C does not reach.
     * {@link Watchdog} says how it ends the launcher. It removes the files only when the pipe has closed, so that
     * colltune can first keep the draft of the {@link ClassArchive}.
     */
    private static final String SUPERVISOR = Watchdog.FUNCTIONS + """
            scratch=$1; draft=$2; input=$3; hosts=$4; shift 4
            trap : $signals
            exec 3<&0
            [ -z "$scratch" ] || mkdir -m 700 "$scratch" || exit
            "$@" <"$input" 3<&- &
            job=$!
            watch_job >/dev/null 2>&1 &
            supervisor=$!
            trap '' $signals
            exec >/dev/null 2>&1
            wait $job
            kill -KILL $supervisor
            read -r line <&3
            rm -rf -- ${scratch:+"$scratch"} ${draft:+"$draft"} "$input" "$hosts"
            """;

    /** How long to wait for the supervisor, whose steps to end a launcher take up to about 9 s. */
    private static final int STOP_SECONDS = 13;

    private final Process process;

    /** The lines of the launcher's standard output and standard error. An empty entry marks the end. */
    private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();

    /** The named pipe that is the launcher's standard input. The supervisor's standard input is a separate pipe. */
    private final RandomAccessFile input;

    /**
     * Writes the launcher's input in the background. A write can block until the launcher reads, which a dead launcher
     * never does.
     */
    private final ExecutorService writer =
            Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());

    private final Thread onExit = new Thread(this::stop);

    /**
     * Starts the launcher. The supervisor removes all four paths afterwards.
     *
     * @param scratch a folder to make for the launch
     * @param draft the draft of the {@link ClassArchive}, which the launch may write
     * @param pipe a free path, for the named pipe that is the launcher's input
     * @param hostFile a file that the launcher may read
     */
    Job(
            List<String> command,
            Map<String, String> environment,
            Optional<Path> scratch,
            Optional<Path> draft,
            Path pipe,
            Path hostFile)
            throws IOException {
        Programs.Output made = Programs.run(List.of("mkfifo", "-m", "600", pipe.toString()), environment);
        if (!Files.exists(pipe)) {
            throw new IOException(made.firstLine());
        }
        // Opening both ends does not wait for a reader.
        input = new RandomAccessFile(pipe.toFile(), "rw");
        List<String> supervised =
                new ArrayList<>(List.of("setsid", "/bin/sh", "-c", SUPERVISOR, "colltune-supervisor"));
        supervised.add(scratch.map(Path::toString).orElse(""));
        supervised.add(draft.map(Path::toString).orElse(""));
        supervised.add(pipe.toString());
        supervised.add(hostFile.toString());
        supervised.addAll(command);
        process = Programs.builder(supervised, environment).start();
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

    /** Adds to the launcher's input. */
    void send(String text) {
        writer.execute(() -> {
            try {
                input.getChannel().write(UTF_8.encode(text));
            } catch (IOException _) {
                // The job has been stopped, and its output says why.
            }
        });
    }

    /** The next line of output; empty at the end of the output; null if no line came in time. */
    @SuppressWarnings("NullableOptional")
    @Nullable
    Optional<String> next(double seconds) throws InterruptedException {
        return lines.poll((long) (seconds * 1000), TimeUnit.MILLISECONDS);
    }

    private void stop() {
        try {
            writer.shutdownNow();
            process.getOutputStream().close();
            process.waitFor(STOP_SECONDS, TimeUnit.SECONDS);
            input.close();
        } catch (IOException _) {
            process.destroy();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Stops the job, and waits for the launcher to go. After Ctrl-C this never returns, so that the caller does not
     * take the stopped job for a crash.
     */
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
