package colltune.tune;

import static java.util.stream.Collectors.joining;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.decide.FitData;
import colltune.decide.Jumps;
import colltune.decide.SearchTimes;
import colltune.decide.SetPlan;
import colltune.model.Failure;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Texts;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Sample;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the warnings of a {@code fit}, which makes rules from times that were measured elsewhere. The warnings say
 * what the input does not show, and where it contradicts what the target Open MPI version should have run.
 *
 * <p>The warnings go into the fit's summary and report, and change no rule. Only an input with no time of the default
 * at all is refused.
 */
final class Caveats {
    /** A list names at most this many series, and only counts the rest. */
    private static final int MOST_NAMED = 5;

    private static final String UNKNOWN_LAYOUT =
            "Not all of the input says how its ranks were spread over hosts, and a rule for one layout can slow another down."
                    + " So env.sh, the modules and the prolog offer the sets to no job; load their mca-params.conf yourself, and for guarded/ put its start-rank before the program."
                    + " To state the layout, add a column ppn or nodes, or pass the file through 'colltune import --ppn N'."
                    + " On one host, N is the largest rank count.";

    private final Platform platform;
    private final FitInput input;
    private final List<SearchTimes> allTimes = new ArrayList<>();

    /** The series in which the default has no time. */
    private final List<Series> withoutDefault = new ArrayList<>();

    /** Refuses an input with no time for the default. */
    Caveats(FitData fit, FitInput input) {
        this.platform = fit.platform();
        this.input = input;
        for (SearchTimes times : fit.allTimes()) {
            if (times.sizes().isEmpty()) {
                withoutDefault.add(times.series());
            } else {
                allTimes.add(times);
            }
        }
        if (allTimes.isEmpty()) {
            throw Failure.usage(
                    withoutDefault.isEmpty()
                            ? "the input has no measurements"
                            : "times for the default are missing (algorithm 'default' or 0) for "
                                    + named(withoutDefault)
                                    + ". A rule must beat the default, so run the benchmark with no algorithm forced too");
        }
    }

    /**
     * Whether the input shows that the default is best. In every series, other algorithms were measured at most sizes,
     * none of them looks faster, and the default's times agree with the algorithm that it should run.
     */
    boolean defaultsWon() {
        return allTimes.stream()
                .allMatch(times -> tooFewAlternatives(times).isEmpty()
                        && defaultRanSomethingElse(times).isEmpty()
                        && faster(times).isEmpty());
    }

    /**
     * Returns the warnings, the gravest first.
     *
     * @param hanIsKnown whether the input says where han ran, as a run folder does
     */
    List<String> notes(Sets sets, boolean hanIsKnown) {
        RuleTable rules = sets.table(SetPlan.GUARDED);
        long points = allTimes.stream().mapToLong(times -> times.sizes().size()).sum();
        List<String> notes = new ArrayList<>();
        if (sets.layoutIsUnknown()
                && (sets.top().changesAnything()
                        || sets.optIn().values().stream().anyMatch(Deployment::changesAnything))) {
            notes.add(UNKNOWN_LAYOUT);
        }
        notes.addAll(input.notes());
        withoutDefault.forEach(series ->
                notes.add("Times for the default are missing for " + series + ", so that rank count gets no rules."));
        addForEachSeries(
                notes,
                times -> input.averaged().contains(times.series()) ? Optional.empty() : tooFewAlternatives(times));
        addForEachSeries(notes, this::defaultRanSomethingElse);
        addForEachSeries(
                notes,
                times -> sets.plans().stream()
                                .allMatch(plan -> sets.table(plan.folder())
                                        .bySize(times.call(0))
                                        .equals(RuleTable.FENCE))
                        ? faster(times)
                        : Optional.empty());
        addForEachSeries(notes, times -> spike(times, rules, points));
        if (!hanIsKnown) {
            ignoredByHan(rules).ifPresent(notes::add);
        }
        allTimes.stream().flatMap(this::unknownAlgorithms).distinct().forEach(notes::add);
        if (allTimes.stream().anyMatch(Caveats::hasFewLaunches)) {
            notes.add(
                    "Some rank counts have times from fewer than three launches, so their rules had to win by a wider margin.");
        }
        return notes;
    }

    private Stream<String> unknownAlgorithms(SearchTimes times) {
        Collective collective = times.series().collective();
        return times.choices().stream()
                .filter(choice ->
                        HanChoices.isNumbered(choice) && !Catalog.exists(platform.version(), collective, choice))
                .map(choice -> "Left out " + collective + " " + Catalog.label(collective, choice.algorithm())
                        + ", which Open MPI " + platform.version() + " does not have.");
    }

    private static boolean hasFewLaunches(SearchTimes times) {
        return times.sizes().stream()
                .allMatch(size -> times.at(size, Choice.DEFAULT).count() < Thresholds.LEAST_LAUNCHES);
    }

    /** Adds a warning for each series that has a caveat. Series whose warnings differ only in a factor share one. */
    private void addForEachSeries(List<String> notes, Function<SearchTimes, Optional<String>> caveat) {
        Map<String, List<Map.Entry<Series, String>>> groups = allTimes.stream()
                .flatMap(times -> caveat.apply(times).map(text -> Map.entry(times.series(), text)).stream())
                .collect(Collectors.groupingBy(
                        warning -> warning.getValue().replaceAll("[\\d.]+x ", ""),
                        LinkedHashMap::new,
                        Collectors.toList()));
        groups.values().stream().limit(MOST_NAMED).forEach(alike -> {
            List<Series> others = alike.stream().skip(1).map(Map.Entry::getKey).toList();
            notes.add(alike.getFirst().getKey() + ": " + alike.getFirst().getValue()
                    + (others.isEmpty() ? "" : " Likewise in " + named(others) + "."));
        });
        if (groups.size() > MOST_NAMED) {
            notes.add("And " + Texts.count(groups.size() - MOST_NAMED, "more warning") + " of this kind.");
        }
    }

    private static String named(List<Series> series) {
        return series.stream().limit(MOST_NAMED).map(String::valueOf).collect(joining("; "))
                + (series.size() > MOST_NAMED ? "; and " + (series.size() - MOST_NAMED) + " more" : "");
    }

    /** Warns if other algorithms than the default's were timed at no more than half of the sizes. */
    private static Optional<String> tooFewAlternatives(SearchTimes times) {
        long rivalled = times.sizes().stream()
                .filter(size -> times.choices(size).stream().anyMatch(choice -> !times.isDefaultAt(size, choice)))
                .count();
        if (2 * rivalled > times.sizes().size()) {
            return Optional.empty();
        }
        return Optional.of(
                rivalled > 0
                        ? "other algorithms were measured at only " + rivalled + " of "
                                + Texts.count(times.sizes().size(), "size") + "."
                        : times.choices().isEmpty()
                                ? "no other algorithm was measured, so nothing can be said of a better one."
                                : "no other algorithm was measured than the one that the default should run itself.");
    }

    /**
     * Warns if the default's time is far from the time of the algorithm that the default should run. Forcing that
     * algorithm runs the same code, so a large difference means that the default ran something else.
     */
    private Optional<String> defaultRanSomethingElse(SearchTimes times) {
        for (Choice choice : times.choices()) {
            List<Long> own = times.sizes().stream()
                    .filter(size -> times.isDefaultAt(size, choice)
                            && times.forced(size, choice).isKnown())
                    .toList();
            if (own.isEmpty()) {
                continue;
            }
            double gain = Sample.median(own.stream()
                    .mapToDouble(size -> -times.forced(size, choice).value())
                    .toArray());
            if (Math.abs(gain) >= Thresholds.LEAST_SPIKE) {
                return Optional.of("in Open MPI " + platform.version() + " the default should be " + name(times, choice)
                        + " at " + span(own) + ", yet it is " + Texts.factor(Math.exp(Math.abs(gain)))
                        + (gain > 0 ? " slower" : " faster")
                        + " than that algorithm forced. Did another component run it"
                        + " (han, hcoll or ucc), a site's rules, or another version? Give the layout as ppn and the version"
                        + " as --target; 'colltune explain --live' shows what runs.");
            }
        }
        return Optional.empty();
    }

    /**
     * Warns if another algorithm looks faster than the default. It must do so at two neighbouring sizes, or at one size
     * by a wide margin or beyond doubt, or at the only size that was measured.
     */
    private static Optional<String> faster(SearchTimes times) {
        for (Choice choice : times.choices()) {
            Predicate<@Nullable Long> ahead =
                    size -> size != null && Verdict.isSlower(Estimate.SAME.minus(times.measured(size, choice)));
            NavigableSet<Long> all = times.sizes();
            List<Long> sizes = all.stream()
                    .filter(ahead)
                    .filter(size -> all.size() == 1
                            || ahead.test(all.lower(size))
                            || ahead.test(all.higher(size))
                            || times.measured(size, choice).value() < -Thresholds.LEAST_SPIKE
                            || Verdict.of(times.measured(size, choice)) == Verdict.WINS)
                    .toList();
            if (!sizes.isEmpty()) {
                return Optional.of(name(times, choice) + " looks faster than the default at " + span(sizes)
                        + ", but is in no set: it has a known fault, or its gain is not sure enough.");
            }
        }
        return Optional.empty();
    }

    /**
     * Warns of the default's spikes at sizes that get no rule. {@code points} counts the sizes of all series, since
     * more points give noise more chances to look like a spike.
     */
    private static Optional<String> spike(SearchTimes times, RuleTable rules, long points) {
        NavigableMap<Long, List<Double>> curve = new TreeMap<>();
        times.sizes()
                .forEach(size -> curve.put(
                        size,
                        times.at(size, Choice.DEFAULT)
                                .values()
                                .map(Math::exp)
                                .boxed()
                                .toList()));
        List<String> sizes = Jumps.overSizes(curve, points).stream()
                .map(Jumps.Jump::slowSide)
                .filter(size -> rules.lookup(times.call(size)).isDefault())
                .distinct()
                .map(Texts::size)
                .toList();
        return sizes.isEmpty()
                ? Optional.empty()
                : Optional.of("the default has a spike at " + Texts.list(sizes)
                        + " that no rule removes. 'colltune investigate' takes the same CSV file, and says more.");
    }

    /** Warns of rules for an unknown layout, which would have no effect if han ran the measured jobs. */
    private Optional<String> ignoredByHan(RuleTable rules) {
        List<Collective> taken = allTimes.stream()
                .map(SearchTimes::series)
                .filter(series -> platform.hanOutranksTuned()
                        && series.shape().ppn() == 0
                        && series.shape().ranks() > 2
                        && series.collective().isTakenByHan(platform.version(), true)
                        && rules.hasRules(series.collective(), series.shape().ranks()))
                .map(Series::collective)
                .distinct()
                .toList();
        return taken.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        "The input gives no layout. On several hosts with more than one rank on any, han takes "
                                + Texts.list(taken) + " in Open MPI " + platform.version()
                                + " and ignores these rules. If the"
                                + " times are from such a job, give ppn, the ranks on a host: as a column, or with 'colltune import --ppn'.");
    }

    private static String name(SearchTimes times, Choice choice) {
        return Catalog.describe(times.series().collective(), choice);
    }

    private static String span(List<Long> sizes) {
        return sizes.size() == 1
                ? Texts.size(sizes.getFirst())
                : sizes.size() + " sizes from " + Texts.size(sizes.getFirst()) + " to " + Texts.size(sizes.getLast());
    }
}
