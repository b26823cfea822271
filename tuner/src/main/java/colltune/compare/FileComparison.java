package colltune.compare;

import colltune.algorithms.Version;
import colltune.decide.SetupComparison;
import colltune.diagnose.Explanation;
import colltune.diagnose.FileCurve;
import colltune.diagnose.Suspects;
import colltune.model.Failure;
import colltune.model.Measurement;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Status;
import colltune.model.Texts;
import colltune.rules.McaSet;
import colltune.store.Comparison;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Compares two benchmark logs or tables of times, for {@code colltune compare before.out after.out}. It pairs the
 * files' series by collective and rank count, and judges the message sizes that both files have. A curve here is one
 * algorithm's times over message sizes, from runs with equal settings.
 *
 * <p>Nothing is measured and no MPI is needed. So the result names only a likely cause of each difference, and a
 * command that would settle the question on the cluster. The algorithms that it names come from colltune's model of
 * each side's Open MPI.
 */
public final class FileComparison {
    /**
     * One of the two files, with its times by curve.
     *
     * @param assumed the release of Open MPI that the user gave, or else the release to assume if the file names none
     * @param isAssumed whether the user gave no release. Only then does a release that the file names count
     */
    public record Side(String name, Map<FileCurve, List<Measurement>> curves, Version assumed, boolean isAssumed) {
        Version version(FileCurve curve) {
            return isAssumed ? curve.version().orElse(assumed) : assumed;
        }
    }

    static final String UNKNOWN = "unknown";

    /** The curves of the two sides that are compared with each other. */
    record Match(FileCurve a, FileCurve b) {}

    private final Side a;
    private final Side b;
    private final boolean knowsRanks;

    /**
     * The pairs of curves, keyed by the series (collective, rank count and layout) under which the result shows them.
     */
    private final SortedMap<Series, Match> matches = new TreeMap<>();

    /** The series that have no single partner in the other file. They are not compared, and the user is told. */
    private final List<String> leftOut = new ArrayList<>();

    /**
     * Pairs the curves of two files. If {@code knowsRanks} is false, the files do not say how many ranks ran, and the
     * rank count of the curves is a placeholder.
     */
    public FileComparison(Side a, Side b, boolean knowsRanks) {
        this.a = a;
        this.b = b;
        this.knowsRanks = knowsRanks;
        for (Series series : series(a)) {
            // If B lacks this layout, another layout with the same collective and rank count will do.
            List<Series> others = series(b).contains(series)
                    ? List.of(series)
                    : series(b).stream()
                            .filter(other -> other.collective() == series.collective()
                                    && other.shape().ranks() == series.shape().ranks()
                                    && !series(a).contains(other))
                            .toList();
            if (others.size() == 1) {
                matches.put(
                        knowsRanks ? series : new Series(series.collective(), new Shape(0, 0)),
                        new Match(only(a, series, b), only(b, others.getFirst(), a)));
            } else {
                leftOut.add(series.toString());
            }
        }
        series(b).stream()
                .filter(series -> matches.values().stream()
                        .noneMatch(match -> match.b().series().equals(series)))
                .forEach(series -> leftOut.add(series.toString()));
        if (matches.isEmpty()) {
            throw Failure.usage("the files have no collective and rank count in common: " + a.name() + " has "
                    + series(a).stream().findFirst().map(String::valueOf).orElse("no times") + ", and " + b.name()
                    + " has "
                    + series(b).stream().findFirst().map(String::valueOf).orElse("no times"));
        }
    }

    private static SortedSet<Series> series(Side side) {
        return side.curves().keySet().stream().map(FileCurve::series).collect(Collectors.toCollection(TreeSet::new));
    }

    /**
     * Returns a side's one curve for a series. Among several curves it prefers the default algorithm, and then a
     * datatype that the other side has too. Throws if several curves remain.
     */
    private static FileCurve only(Side side, Series series, Side other) {
        List<FileCurve> own = side.curves().keySet().stream()
                .filter(curve -> curve.series().equals(series))
                .toList();
        for (Predicate<FileCurve> preferred : List.<Predicate<FileCurve>>of(
                curve -> curve.choice().isDefault(),
                curve -> other.curves().keySet().stream().anyMatch(each -> each.type() == curve.type()))) {
            own = own.stream().anyMatch(preferred)
                    ? own.stream().filter(preferred).toList()
                    : own;
        }
        if (own.size() > 1) {
            throw Failure.usage(side.name() + " holds unlike runs, such as " + own.get(0) + " of "
                    + own.get(0).type() + " and "
                    + own.get(1) + " of " + own.get(1).type()
                    + (own.get(0).type() == own.get(1).type() ? ". Put" : ". Give --datatype, or put")
                    + " each run into a file of its own");
        }
        return own.getFirst();
    }

    public Comparison run() throws IOException {
        SetupComparison judged = SetupComparison.ofMeasured(times(a, Match::a), times(b, Match::b));
        if (judged.result().findings().isEmpty()) {
            throw Failure.usage("the files have no message size in common");
        }
        // The model of what Open MPI runs in each series, for A (true) and for B (false).
        Map<Boolean, Map<Series, Suspects>> models = Map.of(true, new HashMap<>(), false, new HashMap<>());
        Differences.Algorithms algorithms = (candidate, point) -> {
            boolean first = candidate.equals(SetupComparison.A);
            Match match = Objects.requireNonNull(matches.get(point.series()));
            FileCurve curve = first ? match.a() : match.b();
            Optional<Explanation> runs = knowsRanks
                    ? Objects.requireNonNull(models.get(first))
                            .computeIfAbsent(
                                    point.series(),
                                    _ -> new Suspects((first ? a : b).version(curve), curve, McaSet.EMPTY))
                            .runs(point.bytes())
                    : Optional.empty();
            return runs.map(each -> new Comparison.Runs(each.component(), each.effectiveAlgorithm()))
                    .orElse(new Comparison.Runs(curve.otherLibrary().orElse(UNKNOWN), UNKNOWN));
        };
        Match main = matches.firstEntry().getValue();
        Comparison found = new Differences(judged, algorithms)
                .describe(describe(a, main.a()), describe(b, main.b()), true, failures());
        FileAdvice advice = new FileAdvice(a, b, knowsRanks, matches, leftOut);
        return found.ofFiles(advice.causes(found, judged), advice.next(found));
    }

    private List<Measurement> times(Side side, Function<Match, FileCurve> own) {
        List<Measurement> times = new ArrayList<>();
        matches.forEach((series, match) -> side.curves().getOrDefault(own.apply(match), List.of()).stream()
                .filter(each -> each.status() == Status.OK)
                .forEach(each -> times.add(new Measurement(
                        series, each.bytes(), each.choice(), each.launch(), each.status(), each.usec()))));
        return times;
    }

    private List<String> failures() {
        List<String> failures = new ArrayList<>();
        for (Match match : matches.values()) {
            List.of(Map.entry(a, match.a()), Map.entry(b, match.b()))
                    .forEach(side -> side.getKey().curves().getOrDefault(side.getValue(), List.of()).stream()
                            .filter(each -> each.status().disqualifies())
                            .limit(1)
                            .forEach(each -> failures.add("in " + side.getKey().name() + ", "
                                    + each.series().collective() + " "
                                    + each.status().pastTense() + " at " + Texts.size(each.bytes()))));
        }
        return failures;
    }

    private static Comparison.Side describe(Side side, FileCurve curve) {
        return new Comparison.Side(
                side.name(),
                curve.otherLibrary()
                        .orElse("Open MPI " + side.version(curve)
                                + (side.isAssumed() && curve.version().isEmpty() ? " is assumed" : "")),
                curve.settings());
    }
}
