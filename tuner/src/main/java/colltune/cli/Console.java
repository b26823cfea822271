package colltune.cli;

import colltune.report.TerminalProgress;
import colltune.rules.Offers;
import colltune.store.Json;
import java.io.PrintWriter;
import java.util.Map;

/**
 * The output streams, environment variables and start time that every command works with. {@link Main} takes them from
 * the process, and a test supplies others to run a command in process. Results go to {@code out}, so that they can be
 * piped; progress and messages go to {@code err}.
 *
 * @param terminal whether {@code err} is a terminal
 * @param start the {@link System#nanoTime} at which the command began. Budgets count from then
 */
public record Console(PrintWriter out, PrintWriter err, Map<String, String> environment, boolean terminal, long start) {

    TerminalProgress progress(double budget) {
        return new TerminalProgress(err, terminal, start, budget);
    }

    /** Prints an object as JSON, or its text. */
    void result(boolean json, Object value, String text) {
        out.print(json ? Json.pretty(value) : text);
    }

    /**
     * This console with the environment as it was before any of colltune's scripts loaded a set of rules. A new set
     * replaces the loaded set, so the loaded set must not be part of the baseline.
     */
    Console withoutOurSet() {
        return new Console(out, err, Offers.withoutOurs(environment), terminal, start);
    }
}
