package colltune.report;

import colltune.model.Texts;
import colltune.store.Spike;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The HTML page of an investigation, and the data that its template spike.jte reads. {@code investigate} writes the
 * page as report.html, and {@code report} makes it anew from the stored result. The chart shows the call's time over
 * message sizes under the user's own settings, with a mark at each jump in time.
 */
public record SpikePage(Spike spike, Chart chart) {

    public static String html(Spike spike) {
        List<@Nullable Double> times = new ArrayList<>();
        spike.scan().values().forEach(usec -> times.add(Chart.rounded(usec)));
        return Html.render(
                "spike.jte",
                new SpikePage(
                        spike,
                        Chart.latency(
                                spike.reproduced()
                                        ? "The time around " + Texts.size(spike.bytes())
                                        : "The time by size",
                                List.copyOf(spike.scan().keySet()),
                                List.of(Chart.Line.plain("as you run it", Html.colour(0), times)),
                                spike.edges().stream()
                                        .map(edge -> new Chart.Mark(edge.above(), edge.below(), edge.above()))
                                        .toList())));
    }
}
