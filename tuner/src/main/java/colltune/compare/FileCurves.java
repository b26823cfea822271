package colltune.compare;

import colltune.algorithms.Datatype;
import colltune.decide.Difference;
import colltune.decide.SetupComparison;
import colltune.diagnose.FileCurve;
import colltune.importer.Row;
import colltune.model.Failure;
import colltune.model.Measurement;
import colltune.model.Point;
import colltune.model.Texts;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Sorts the rows of benchmark logs and tables of times into curves, for {@code compare} and {@code investigate} on
 * files. A curve here is one algorithm's times over message sizes, from runs with equal settings.
 *
 * <p>Runs whose times clearly differ are kept in separate curves, even if their settings are equal. {@code import}
 * marks such runs in its CSV in the same way.
 */
public final class FileCurves {
    /** The most sentences about runs that are kept apart. Further runs are kept apart in silence. */
    private static final int MOST_TOLD = 8;

    /**
     * The result of {@link #keepUnlikeApart}.
     *
     * @param rows the rows, with a {@code run=NAME} entry in the MCA set of each run that was kept apart
     * @param unlike a sentence about each run that has the settings of an earlier run, but other times
     */
    public record Sorted(List<Row> rows, List<String> unlike) {}

    /** Runs whose times do not differ. The group has the name of its first run. */
    private record Group(String name, Map<FileCurve, List<Measurement>> curves) {}

    private FileCurves() {}

    /**
     * Groups rows into curves. A curve that states no datatype is taken to be of int, or of char if any such row has a
     * size that is no whole number of ints.
     */
    public static Map<FileCurve, List<Measurement>> of(List<Row> rows) {
        Map<List<Object>, List<Row>> alike = rows.stream()
                .collect(Collectors.groupingBy(
                        row -> List.of(
                                row.measurement().series(), row.measurement().choice(), row.mcaSet(), row.datatype()),
                        LinkedHashMap::new,
                        Collectors.toList()));
        boolean allInts = rows.stream()
                .allMatch(row -> !row.datatype().isEmpty() || row.measurement().bytes() % Integer.BYTES == 0);
        Map<FileCurve, List<Measurement>> curves = new LinkedHashMap<>();
        for (List<Row> own : alike.values()) {
            Row first = own.getFirst();
            boolean stated = !first.datatype().isEmpty();
            FileCurve curve = new FileCurve(
                    first.measurement().series(),
                    first.measurement().choice(),
                    first.mcaSet(),
                    stated ? type(first) : allInts ? Datatype.INT : Datatype.CHAR,
                    stated);
            own.forEach(
                    row -> curves.computeIfAbsent(curve, _ -> new ArrayList<>()).add(row.measurement()));
        }
        return curves;
    }

    private static Datatype type(Row row) {
        try {
            return Datatype.parse(row.datatype());
        } catch (IllegalArgumentException e) {
            throw Failure.usage(String.valueOf(e.getMessage()));
        }
    }

    /**
     * Marks the rows of files whose times differ, so that they form separate curves. Two files with the same settings
     * may still be from before and after a change, and their median would be a time of neither.
     *
     * <p>A file is kept apart if {@code compare} would tell it from the earlier files, or if it differs from them by
     * more than 1.5x overall. Its name is then added to the MCA set of its rows, the text that lists a run's settings.
     *
     * @param source gives the file, or the part of a file, that a row is from; empty if the file's name says that it is
     *     a repeat
     */
    public static Sorted keepUnlikeApart(List<Row> rows, Function<Row, String> source) {
        Map<String, List<Row>> bySource =
                rows.stream().collect(Collectors.groupingBy(source, LinkedHashMap::new, Collectors.toList()));
        if (bySource.size() < 2) {
            return new Sorted(rows, List.of());
        }
        List<Group> groups = new ArrayList<>();
        Map<String, String> marks = new HashMap<>();
        List<String> unlike = new ArrayList<>();
        bySource.forEach((name, own) -> {
            Map<FileCurve, List<Measurement>> curves = of(own);
            Optional<Group> like = groups.stream()
                    .filter(group -> difference(group, curves).isEmpty())
                    .findFirst();
            if (like.isEmpty() && !groups.isEmpty() && unlike.size() < MOST_TOLD) {
                unlike.add(name + " is " + difference(groups.getFirst(), curves).orElseThrow()
                        + ", so the two are kept apart.");
            }
            Group group = like.orElseGet(() -> new Group(name.isEmpty() ? "the repeats" : name, new HashMap<>()));
            if (like.isEmpty()) {
                groups.add(group);
            }
            curves.forEach((curve, times) -> group.curves()
                    .computeIfAbsent(curve, _ -> new ArrayList<>())
                    .addAll(times));
            marks.put(
                    name,
                    group.name().equals(groups.getFirst().name())
                            ? ""
                            : "run=" + group.name().replace(' ', '_'));
        });
        return new Sorted(
                rows.stream()
                        .map(row -> new Row(
                                row.measurement(),
                                (row.mcaSet() + " " + marks.get(source.apply(row))).strip(),
                                row.datatype(),
                                row.statistic()))
                        .toList(),
                unlike);
    }

    /**
     * Describes how some curves differ from a group, such as "3.00x slower than before.out at every size". Empty if
     * they do not differ.
     */
    private static Optional<String> difference(Group group, Map<FileCurve, List<Measurement>> curves) {
        for (Map.Entry<FileCurve, List<Measurement>> curve : curves.entrySet()) {
            List<Measurement> earlier = group.curves().get(curve.getKey());
            if (earlier == null) {
                continue;
            }
            SetupComparison comparison = SetupComparison.ofMeasured(earlier, curve.getValue());
            List<SetupComparison.Finding> all = comparison.result().findings();
            List<SetupComparison.Finding> differing = all.stream()
                    .filter(finding -> finding.difference() != Difference.SAME)
                    .toList();
            double overall = comparison.result().mean().value();
            if (differing.isEmpty() && all.size() > 1 && Math.abs(overall) > Thresholds.DISTURBED) {
                return Optional.of(Texts.factor(Math.exp(Math.abs(overall))) + (overall > 0 ? " slower" : " faster")
                        + " than " + group.name() + " over all sizes");
            }
            if (!differing.isEmpty()) {
                Difference way = differing.getFirst().difference();
                List<Point> points = differing.stream()
                        .filter(finding -> finding.difference() == way)
                        .map(SetupComparison.Finding::point)
                        .toList();
                return Optional.of(
                        Texts.factor(Math.exp(Math.abs(comparison.mean(points).value()))) + " " + way + " than "
                                + group.name()
                                + (points.size() == all.size()
                                        ? " at every size"
                                        : " at " + Texts.count(points.size(), "size") + " from "
                                                + Texts.size(points.getFirst().bytes()))
                                + (curves.size() > 1 ? " of " + curve.getKey() : ""));
            }
        }
        return Optional.empty();
    }
}
