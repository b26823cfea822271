package colltune.report;

import colltune.store.Json;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The data of one chart on the HTML page of a run, a comparison, an investigation or a site. The page holds the chart
 * as JSON, and the script page.js draws it in the browser.
 *
 * @param kind {@code latency}: microseconds over bytes, both logarithmic; {@code trend}: a factor over nights
 * @param x the message sizes in bytes, or the numbers of the nights
 * @param marks crossovers or jumps in time, each with its interval; for a trend, the nights that changed the release
 * @param dates for a trend, the time of each night, as the history gives it
 */
public record Chart(String title, String kind, List<Long> x, List<Line> lines, List<Mark> marks, List<String> dates) {
    static Chart latency(String title, List<Long> sizes, List<Line> lines, List<Mark> marks) {
        return new Chart(title, "latency", sizes, lines, marks, List.of());
    }

    /** The nights stand at 1, 2, 3 and so on. */
    static Chart trend(String title, List<String> dates, Line line, List<Mark> marks) {
        return new Chart(
                title, "trend", LongStream.rangeClosed(1, dates.size()).boxed().toList(), List.of(line), marks, dates);
    }

    /**
     * A value for each {@code x}, or null where there is none. {@code low} and {@code high} hold the spread around the
     * values, and are empty if no spread is shown.
     */
    public record Line(
            String label,
            String colour,
            boolean dashed,
            List<@Nullable Double> y,
            List<@Nullable Double> low,
            List<@Nullable Double> high) {
        static Line plain(String label, String colour, List<@Nullable Double> y) {
            return new Line(label, colour, false, y, List.of(), List.of());
        }
    }

    /** A vertical line at {@code at}, in a band from {@code low} to {@code high}, all on the x axis. */
    public record Mark(long at, long low, long high) {}

    public String json() {
        return Json.compact(this);
    }

    /** Four digits are all that a chart can show, and they keep the page small. */
    static double rounded(double value) {
        return new BigDecimal(value).round(new MathContext(4)).doubleValue();
    }
}
