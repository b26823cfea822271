package colltune.report;

import colltune.model.Progress;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Shows on standard error how long a measuring command has run, and its present step. It serves {@code tune}, {@code
 * nightly}, {@code compare}, {@code investigate} and {@code check --live}. On a terminal, one line is redrawn every
 * second and wiped at the end. In a log, a step gets a line only if the last such line is at least 10 seconds old.
 *
 * <p>There is no estimate of the remaining time, because that depends on how many rules a run will find. A budget is
 * shown as a limit, as in "1:05 of at most 10:00", but is not enforced here.
 */
public final class TerminalProgress implements Progress, AutoCloseable {
    private static final int WIDTH = 79;
    private static final double LOG_SECONDS = 10;
    private static final String CLEAR_LINE = "\r\033[K";

    private final PrintWriter err;
    private final boolean terminal;
    private final double budget;
    private final long start;
    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().factory());
    private double lastLine = Double.NEGATIVE_INFINITY;
    private String activity = "";

    /** For a command that began at this {@link System#nanoTime}, and takes {@code budget} seconds at most. */
    public TerminalProgress(PrintWriter err, boolean terminal, long start, double budget) {
        this.err = err;
        this.terminal = terminal;
        this.start = start;
        this.budget = budget;
        if (terminal) {
            var _ = clock.scheduleAtFixedRate(this::draw, 1, 1, TimeUnit.SECONDS);
        }
    }

    private double elapsed() {
        return (System.nanoTime() - start) / 1e9;
    }

    private static String minutes(double seconds) {
        long whole = Math.round(seconds);
        return String.format(Locale.ROOT, "%d:%02d", whole / 60, whole % 60);
    }

    private String status() {
        return minutes(elapsed()) + (Double.isFinite(budget) ? " of at most " + minutes(budget) : "") + "  " + activity;
    }

    private synchronized void draw() {
        String line = clock.isShutdown() ? "" : status();
        err.print(CLEAR_LINE + line.substring(0, Math.min(WIDTH, line.length())));
        err.flush();
    }

    @Override
    public synchronized void step(String next) {
        activity = next;
        if (terminal) {
            draw();
        } else if (elapsed() - lastLine >= LOG_SECONDS) {
            lastLine = elapsed();
            err.println(status());
            err.flush();
        }
    }

    @Override
    public synchronized void note(String message) {
        err.println((terminal ? CLEAR_LINE : "") + message);
        err.flush();
    }

    @Override
    public void close() {
        clock.shutdown();
        if (terminal) {
            draw();
        }
    }
}
