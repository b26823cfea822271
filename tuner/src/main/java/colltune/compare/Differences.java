package colltune.compare;

import colltune.decide.Difference;
import colltune.decide.SetupComparison;
import colltune.decide.SetupComparison.Finding;
import colltune.model.Candidate;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Texts;
import colltune.stats.Estimate;
import colltune.store.Comparison;
import colltune.store.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Builds the {@link Comparison} that {@code compare} prints and stores, once the times of collectives on both sides
 * have been judged. The times may come from launches or from two files.
 *
 * <p>Neighbouring message sizes form one range if the same side is faster and neither side changes its algorithm. For
 * example, B may be slower from 4 KiB to 64 KiB, where A runs ring and B runs rabenseifner. Sizes with no difference
 * form no range, but stay in the curves for the charts.
 */
record Differences(SetupComparison comparison, Algorithms algorithms) {
    /** Says what a side runs for a call. */
    interface Algorithms {
        Comparison.Runs at(Candidate side, Point point) throws IOException;
    }

    Comparison describe(Comparison.Side a, Comparison.Side b, boolean complete, List<String> failures)
            throws IOException {
        SetupComparison.Result result = comparison.result();
        Map<Series, List<Finding>> bySeries = result.findings().stream()
                .collect(Collectors.groupingBy(finding -> finding.point().series(), TreeMap::new, Collectors.toList()));
        List<Comparison.Range> ranges = new ArrayList<>();
        for (List<Finding> findings : bySeries.values()) {
            ranges.addAll(ranges(findings));
        }
        return new Comparison(
                Json.FORMAT,
                result.verdict().toString(),
                Texts.rounded(result.mean().speedup()),
                Texts.rounded(result.mean().speedupLow()),
                Texts.rounded(result.mean().speedupHigh()),
                complete,
                a,
                b,
                "",
                ranges,
                bySeries.values().stream().map(Differences::curve).toList(),
                List.of(),
                failures);
    }

    private static Comparison.Curve curve(List<Finding> findings) {
        Series series = findings.getFirst().point().series();
        return new Comparison.Curve(
                series.collective().toString(),
                series.shape().ranks(),
                series.shape().ppn(),
                findings.stream().map(finding -> finding.point().bytes()).toList(),
                findings.stream().map(finding -> Texts.rounded(finding.usecA())).toList(),
                findings.stream().map(finding -> Texts.rounded(finding.usecB())).toList());
    }

    /** What neighbouring sizes must share to form one range: which side is faster, and what each side runs. */
    private record Kind(Difference difference, Comparison.Runs a, Comparison.Runs b) {}

    private List<Comparison.Range> ranges(List<Finding> findings) throws IOException {
        List<Kind> kinds = new ArrayList<>();
        for (Finding finding : findings) {
            kinds.add(new Kind(
                    finding.difference(),
                    algorithms.at(SetupComparison.A, finding.point()),
                    algorithms.at(SetupComparison.B, finding.point())));
        }
        List<Comparison.Range> ranges = new ArrayList<>();
        int from = 0;
        for (int to = 1; to <= kinds.size(); to++) {
            if (to == kinds.size() || !kinds.get(to).equals(kinds.get(from))) {
                if (kinds.get(from).difference() != Difference.SAME) {
                    ranges.add(range(
                            findings.subList(from, to).stream()
                                    .map(Finding::point)
                                    .toList(),
                            kinds.get(from)));
                }
                from = to;
            }
        }
        return ranges;
    }

    private Comparison.Range range(List<Point> points, Kind kind) {
        Series series = points.getFirst().series();
        Estimate mean = comparison.mean(points);
        return new Comparison.Range(
                series.collective().toString(),
                series.shape().ranks(),
                series.shape().ppn(),
                points.getFirst().bytes(),
                points.getLast().bytes(),
                kind.difference().toString(),
                Texts.rounded(mean.speedup()),
                Texts.rounded(mean.speedupLow()),
                Texts.rounded(mean.speedupHigh()),
                kind.a(),
                kind.b());
    }
}
