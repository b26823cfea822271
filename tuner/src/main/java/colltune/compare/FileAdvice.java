package colltune.compare;

import colltune.algorithms.Collective;
import colltune.algorithms.Version;
import colltune.compare.FileComparison.Match;
import colltune.compare.FileComparison.Side;
import colltune.decide.Difference;
import colltune.decide.SetupComparison;
import colltune.decide.SetupComparison.Finding;
import colltune.diagnose.FileCurve;
import colltune.model.Measurement;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Texts;
import colltune.rules.Shell;
import colltune.store.Comparison;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Words the advice that ends {@code colltune compare} of two benchmark files: what probably caused the differences,
 * what the files cannot show, and which command would settle the cause on the cluster. Files hold only times, so each
 * cause is a guess.
 *
 * @param knowsRanks false if the files do not say how many ranks ran
 * @param matches the pairs of curves that {@link FileComparison} has compared
 * @param leftOut the series that only one file has
 */
record FileAdvice(Side a, Side b, boolean knowsRanks, SortedMap<Series, Match> matches, List<String> leftOut) {
    /** From this size on, bandwidth counts for more than latency on every usual network. */
    private static final long LARGE = 32 << 10;

    /**
     * The lines below the verdict: a likely cause for each series that differs, what else differed between the runs,
     * how small a difference can show, and what had to be assumed or left out.
     */
    List<String> causes(Comparison found, SetupComparison judged) {
        List<String> lines = new ArrayList<>();
        Map<Series, List<Comparison.Range>> bySeries = found.ranges().stream()
                .collect(Collectors.groupingBy(FileAdvice::series, TreeMap::new, Collectors.toList()));
        bySeries.forEach((series, ranges) ->
                lines.add("Likely cause" + (matches.size() > 1 ? " in " + series : "") + ": "
                        + cause(
                                Objects.requireNonNull(matches.get(series)),
                                ranges,
                                judged.result().findings().stream()
                                        .filter(each -> each.point().series().equals(series))
                                        .toList())));
        matches.values().stream()
                .flatMap(match -> unlike(match).stream())
                .distinct()
                .forEach(lines::add);
        int runs = judged.result().mean().launches();
        lines.add((runs == 1
                        ? "One run a side shows little: it cannot tell a change from a busy node or other hosts. "
                        : "With " + runs + " runs a side, ")
                + (runs == 1 ? "Times" : "times") + " that differ by less than about "
                + Texts.decimal(judged.leastVisible(), 1)
                + "x count as no difference.");
        if (!knowsRanks) {
            lines.add("The files do not say how many ranks ran. Give --ranks to see the algorithms.");
        } else if (matches.values().stream().anyMatch(match -> mayMeetHan(a, match.a()) || mayMeetHan(b, match.b()))) {
            lines.add(
                    "The layout is not known, so one host is assumed. On several hosts, han takes most calls from Open MPI 5 on. Give --ppn to see that.");
        }
        if (a.isAssumed()
                && matches.values().stream()
                        .anyMatch(match -> match.a().version().isEmpty()
                                || match.b().version().isEmpty())) {
            lines.add("If the versions of Open MPI differed, give both, as in --target 4.1.6,5.0.10.");
        }
        Match first = matches.firstEntry().getValue();
        List.of(Map.entry(a, first.a()), Map.entry(b, first.b()))
                .forEach(side -> side.getValue()
                        .version()
                        .filter(named -> !named.equals(side.getKey().version(side.getValue())))
                        .ifPresent(named -> lines.add(side.getKey().name() + " names Open MPI " + named
                                + ", but --target has overruled that.")));
        if (!leftOut.isEmpty()) {
            lines.add("Only one file has " + leftOut.getFirst()
                    + (leftOut.size() > 1 ? ", and " + (leftOut.size() - 1) + " more" : "") + ".");
        }
        return lines;
    }

    /** Whether han may have taken the calls unnoticed: the layout is unknown, and Open MPI is version 5 or later. */
    private static boolean mayMeetHan(Side side, FileCurve curve) {
        return curve.series().shape().ppn() == 0
                && curve.otherLibrary().isEmpty()
                && side.version(curve).atLeast(5, 0);
    }

    private static Series series(Comparison.Range range) {
        return new Series(Collective.parse(range.collective()), new Shape(range.ranks(), range.ppn()));
    }

    /**
     * Names the likely cause of the differences in one series. If the sides run different algorithms in a range, the
     * algorithms explain the range. Otherwise a difference at small sizes points to latency, and a difference at large
     * sizes points to bandwidth.
     */
    private static String cause(Match match, List<Comparison.Range> ranges, List<Finding> all) {
        if (!match.a().otherLibrary().equals(match.b().otherLibrary())) {
            return "the other MPI library, with its own algorithms and transports.";
        }
        Optional<Comparison.Range> rest =
                ranges.stream().filter(range -> !algorithmsDiffer(range)).findFirst();
        String algorithm = ranges.stream()
                .filter(FileAdvice::algorithmsDiffer)
                .findFirst()
                .map(range -> "the choice of algorithm. At " + Texts.size(range.from()) + ", A should run " + range.a()
                        + " and B " + range.b() + ".")
                .orElse("");
        if (rest.isEmpty()) {
            return algorithm;
        }
        boolean smallest = all.getFirst().difference() != Difference.SAME
                && all.getFirst().point().bytes() < LARGE;
        boolean largest = all.getLast().difference() != Difference.SAME
                && all.getLast().point().bytes() >= LARGE;
        boolean onlySettingsDiffer =
                !unlike(match).isEmpty() && match.a().version().equals(match.b().version());
        String other = onlySettingsDiffer
                ? "what differs between the runs, as listed below."
                : smallest && largest
                        ? "another transport, or another placement of the ranks, since small and large messages both differ."
                        : smallest
                                ? "the latency of the transport, or ranks that share a core, since small messages differ."
                                : largest
                                        ? "the bandwidth, or the transport's protocol for large messages, since those differ."
                                        : "a limit of the transport, such as its eager limit, since only some sizes differ.";
        return algorithm.isEmpty()
                ? other
                        + (isKnown(rest.get()) && !onlySettingsDiffer
                                ? " Both sides should run the same algorithm there."
                                : "")
                : algorithm + " Where both run the same, suspect " + other;
    }

    private static boolean isKnown(Comparison.Range range) {
        return !range.a().algorithm().equals(FileComparison.UNKNOWN)
                && !range.b().algorithm().equals(FileComparison.UNKNOWN);
    }

    private static boolean algorithmsDiffer(Comparison.Range range) {
        return isKnown(range) && !range.a().equals(range.b());
    }

    /** What else the files show to have differed between the runs. */
    private static List<String> unlike(Match match) {
        Map<String, String> first = facts(match.a());
        Map<String, String> second = facts(match.b());
        return Stream.concat(first.keySet().stream(), second.keySet().stream())
                .distinct()
                .filter(name -> !Objects.equals(first.get(name), second.get(name)))
                .map(name -> "The runs differ in " + name + ": " + first.getOrDefault(name, "not given") + " in A, and "
                        + second.getOrDefault(name, "not given") + " in B.")
                .toList();
    }

    private static Map<String, String> facts(FileCurve curve) {
        Map<String, String> facts = new TreeMap<>(curve.settings());
        facts.remove(Measurement.LIBRARY);
        if (curve.typeIsStated()) {
            facts.put("the datatype", curve.type().toString());
        }
        if (curve.series().shape().ppn() > 0) {
            facts.put(
                    "the ranks a host", Integer.toString(curve.series().shape().ppn()));
        }
        return facts;
    }

    /**
     * Returns the command that the user should run next. If the files may come from two installations or two sets of
     * parameters, the command times those against each other. Otherwise the command investigates a range of sizes.
     *
     * <p>The command covers the range that matters most: a slowdown comes first, then a change of algorithm, and then a
     * large and wide difference.
     */
    String next(Comparison found) {
        Optional<Comparison.Range> largest = found.ranges().stream()
                .max(Comparator.comparing((Comparison.Range range) -> range.speedup() < 1)
                        .thenComparing(FileAdvice::algorithmsDiffer)
                        .thenComparingDouble(range -> Math.abs(Math.log(range.speedup()))
                                * Math.log(2.0 * (range.to() + 1) / (range.from() + 1))));
        Series series = largest.map(FileAdvice::series).orElse(matches.firstKey());
        Match match = Objects.requireNonNull(matches.get(series));
        String shape =
                " --ranks " + (knowsRanks ? Integer.toString(series.shape().ranks()) : "RANKS")
                        + (match.b().series().shape().ppn() > 0
                                ? " --ppn " + match.b().series().shape().ppn()
                                : "");
        String sizes = largest.filter(range -> range.to() >= Integer.BYTES)
                .map(range -> " --sizes " + Math.max(Integer.BYTES, range.from()) + ":" + range.to())
                .orElse("");
        Version version = a.version(match.a());
        boolean mayBeOneInstallation =
                version.equals(b.version(match.b())) && prefix(match.a(), "").equals(prefix(match.b(), ""));
        if (mayBeOneInstallation
                && !match.a().parameters(version).equals(match.b().parameters(version))) {
            return "colltune compare MCA_FILE_OF_A MCA_FILE_OF_B --collectives " + series.collective() + shape + sizes;
        }
        if ((mayBeOneInstallation && (!a.isAssumed() || !unlike(match).isEmpty()))
                || match.a().otherLibrary().isPresent()
                || match.b().otherLibrary().isPresent()) {
            return "colltune doctor && colltune investigate --collective " + series.collective() + shape + sizes;
        }
        return "colltune compare " + prefix(match.a(), "PREFIX_OF_A") + " " + prefix(match.b(), "PREFIX_OF_B")
                + " --collectives " + series.collective() + shape + sizes;
    }

    /** The installation of the mpirun that a log names, such as /opt/ompi for /opt/ompi/bin/mpirun. */
    private static String prefix(FileCurve curve, String unknown) {
        String launcher = curve.settings().getOrDefault("launcher", "");
        return launcher.matches("/.+/bin/(mpirun|mpiexec)[^/]*")
                ? Shell.quote(launcher.replaceFirst("/bin/[^/]+$", ""))
                : unknown;
    }
}
