package colltune.report;

import colltune.model.Progress;
import java.io.PrintWriter;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressState;
import org.jspecify.annotations.Nullable;

/** A bar with an ETA on a terminal, and a plain line every few seconds in a log. */
public final class TerminalProgress implements Progress, AutoCloseable {
    private static final int STEPS = 1000;
    private static final int WIDTH = 79;
    private static final double LOG_SECONDS = 10;
    private static final String CLEAR_LINE = "\r\033[K";

    private final PrintWriter err;
    private final double budget;
    private final long start = System.nanoTime();
    private final @Nullable ProgressBar bar;
    private double lastLine = -LOG_SECONDS;
    private volatile double done;
    private volatile String activity = "";
    private volatile boolean closed;

    /** Shows work that takes {@code budget} seconds at most. */
    public TerminalProgress(PrintWriter err, boolean terminal, double budget) {
        this.err = err;
        this.budget = budget;
        bar = !terminal
                ? null
                : new ProgressBarBuilder()
                        .setInitialMax(STEPS)
                        .setUpdateIntervalMillis(1000)
                        .continuousUpdate()
                        .setRenderer(this::render)
                        .setConsumer(new DelegatingProgressBarConsumer(this::draw, WIDTH))
                        .build();
    }

    private String render(ProgressState state, int width) {
        int filled = (int) (20 * state.getNormalizedProgress());
        String line = "[" + "#".repeat(filled) + "-".repeat(20 - filled) + "] " + status();
        return line.substring(0, Math.min(width, line.length()));
    }

    private synchronized void draw(String line) {
        err.print(closed ? "" : CLEAR_LINE + line);
        err.flush();
    }

    private String status() {
        double elapsed = (System.nanoTime() - start) / 1e9;
        long left = Math.round(Math.max(1, Math.min(budget - elapsed, elapsed * (1 - done) / done)));
        return Math.round(100 * done) + "%"
                + (done < 0.03 ? "" : ", ETA " + left / 60 + ":" + (left % 60 < 10 ? "0" : "") + left % 60) + "  "
                + activity;
    }

    @Override
    public synchronized void step(String next, double share) {
        activity = next;
        done = Math.max(done, share);
        double elapsed = (System.nanoTime() - start) / 1e9;
        if (bar != null) {
            bar.stepTo(Math.round(done * STEPS));
        } else if (elapsed - lastLine >= LOG_SECONDS) {
            lastLine = elapsed;
            err.println(status());
            err.flush();
        }
    }

    @Override
    public synchronized void note(String message) {
        err.println((bar == null ? "" : CLEAR_LINE) + message);
        err.flush();
    }

    @Override
    public void close() {
        if (bar != null) {
            draw("");
            closed = true;
            bar.close();
        }
    }
}
