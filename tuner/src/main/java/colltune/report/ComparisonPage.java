package colltune.report;

import colltune.launch.Secrets;
import colltune.rules.Shell;
import colltune.store.Comparison;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The HTML page of a comparison, and the data that its template comparison.jte reads. {@code compare} writes the page
 * as report.html, and {@code report} makes it anew from the stored comparison. Each series with more than one message
 * size gets a chart of the times under the two setups: A, the baseline, and B, which is judged against A. A comparison
 * of a whole job has no charts.
 */
public record ComparisonPage(Comparison comparison, List<Chart> charts) {
    public static String html(Comparison comparison) {
        return Html.render(
                "comparison.jte",
                new ComparisonPage(
                        comparison,
                        comparison.curves().stream()
                                .filter(curve -> curve.bytes().size() > 1)
                                .map(ComparisonPage::chart)
                                .toList()));
    }

    /** The command that was timed, with secrets hidden. A file from an older colltune may still hold secrets. */
    public String command() {
        return Secrets.command(Shell.split(comparison.command()));
    }

    private static Chart chart(Comparison.Curve curve) {
        return Chart.latency(
                Comparison.call(curve.collective(), curve.ranks(), curve.ppn()),
                curve.bytes(),
                List.of(
                        Chart.Line.plain("A", Html.colour(0), new ArrayList<@Nullable Double>(curve.a())),
                        Chart.Line.plain("B", Html.colour(1), new ArrayList<@Nullable Double>(curve.b()))),
                List.of());
    }
}
