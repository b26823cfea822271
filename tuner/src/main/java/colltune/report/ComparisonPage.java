package colltune.report;

import colltune.launch.Secrets;
import colltune.rules.Shell;
import colltune.store.Comparison;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** report.html of a comparison. */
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

    /** Older comparisons stored more of the command than may be shown. */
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
