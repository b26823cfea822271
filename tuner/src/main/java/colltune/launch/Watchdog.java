package colltune.launch;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;

/**
 * A shell that ends a job when a pipe from colltune closes, either because colltune wants the job stopped or because
 * colltune was killed. So no rank outlives colltune, even after SIGKILL.
 *
 * <p>{@link Job} runs {@link #FUNCTIONS} in a shell around colltune's launches. An object of this class serves a user's
 * command that {@code profile} or {@code compare} runs. It runs the functions in a shell beside the command, since the
 * command must keep colltune's terminal, its input and its exact environment.
 */
public final class Watchdog {
    /**
     * Defines {@code watch_job}, which waits on descriptor 3 and then ends the process {@code $job} and all that it
     * started.
     *
     * <p>mpirun needs up to 2.5 s to clean up after a signal, and skips the cleanup on a second signal. So a job that
     * has had a signal already, from a batch system or from Ctrl-C, first gets 3 s to act on it. A job that is a script
     * passes no signal on, so the processes that it leaves behind get a SIGTERM directly. Waits are in tenths of a
     * second.
     */
    static final String FUNCTIONS = """
            signals='HUP INT TERM USR1 USR2'
            # Fails for a process that has ended. Sets $parent.
            alive() {
              read -r stat <"/proc/$1/stat" || return
              set -- ${stat##*) }
              parent=$2
              [ "$1" != Z ]
            }
            await() {
              tenths=$1; shift
              for pid; do
                while [ $tenths -gt 0 ] && alive $pid; do sleep 0.1; tenths=$((tenths - 1)); done
              done
            }
            descendants() {
              grep -sH '^PPid:' /proc/[0-9]*/status | awk -F '[/\\t]' -v job=$job '
                { parent[$3] = $NF }
                END { for (pid in parent) for (up = pid; up in parent; up = parent[up]) if (parent[up] == job) print pid }'
            }
            watch_job() {
              grace=0
              trap grace=30 $signals
              read -r request <&3
              case $request in leave) exit ;; signalled) grace=30 ;; esac
              started=$(descendants)
              sleep 0.1
              await $grace $job
              kill -TERM $job
              await 30 $job
              family=" $(echo $job $started) " orphans=
              for pid in $started; do
                alive $pid && case $family in *" $parent "*) ;; *) orphans="$orphans $pid" ;; esac
              done
              kill -TERM $orphans
              await 30 $job $started
              for pid in $job $started; do alive $pid && kill -KILL $pid; done
            }
            """;

    /**
     * The script of the shell beside a user's command. It reads the command's process ID from colltune, and then one
     * request: leave, stop or signalled. The end of the pipe counts as stop.
     */
    private static final String BESIDE = FUNCTIONS + """
            trap : $signals
            exec 3<&0
            read -r job
            case $job in *[!0-9]* | '') ;; *) watch_job ;; esac
            rm -rf -- "$1"
            """;

    private final Process shell;

    /**
     * Starts the shell, before the job, in a separate session that Ctrl-C does not reach. If the shell stops the job,
     * it also removes {@code scratch}.
     */
    public Watchdog(Path scratch) throws IOException {
        shell = new ProcessBuilder("setsid", "/bin/sh", "-c", BESIDE, "colltune-supervisor", scratch.toString())
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)
                .start();
    }

    public void watch(Process job) throws IOException {
        shell.getOutputStream().write((job.pid() + "\n").getBytes(US_ASCII));
        shell.getOutputStream().flush();
    }

    /** Dismisses the shell after the job has ended by itself. Processes that the job left running on purpose stay. */
    public void leave() {
        end("leave");
    }

    /** Stops the job, and returns once it has gone. */
    public void stop() {
        end("stop");
    }

    /** Like {@link #stop}, but first gives the job 3 s to act on a signal that it may have had already. */
    public void stopAfterSignal() {
        end("signalled");
    }

    private void end(String request) {
        try (OutputStream pipe = shell.getOutputStream()) {
            pipe.write((request + "\n").getBytes(US_ASCII));
        } catch (IOException _) {
            // A signal to every process has set the shell to work already.
        }
        shell.onExit().join();
    }
}
