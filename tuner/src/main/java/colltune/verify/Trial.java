package colltune.verify;

import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.probe.Contender;
import colltune.probe.Task;
import java.util.List;

/** One point at which two setups are compared: a collective or a ping-pong, at one size, in one shape. */
public record Trial(Shape shape, Task task) {

    public static Trial of(Series series, long bytes) {
        return of(series, bytes, false);
    }

    static Trial of(Series series, long bytes, boolean usedHeap) {
        return new Trial(
                series.shape(), new Task.Timing(series.collective(), bytes, List.of(Contender.CONFIGURED), usedHeap));
    }

    /** Whether a size can take another time on a fresh heap than on a used one. */
    static boolean dependsOnHeap(Series series, long bytes) {
        return series.collective().largestBuffer(series.shape().ranks(), bytes) >= Task.Timing.HEAP_MATTERS;
    }

    /** For a trial of a collective. */
    public Series series() {
        return new Series(((Task.Timing) task).collective(), shape);
    }

    public long bytes() {
        return task instanceof Task.Timing timing ? timing.bytes() : ((Task.PingPong) task).bytes();
    }

    @Override
    public String toString() {
        return (task instanceof Task.Timing timing ? timing.collective() : "ping-pong") + " of " + Texts.size(bytes())
                + " on " + shape;
    }
}
