package colltune.tune;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.decide.Fit;
import colltune.decide.Jumps;
import colltune.decide.Profile;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Sample;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.stream.Stream;

/** What someone's times do not show, and where they contradict what the target would have run. */
final class Caveats {
    /** Each kind is told for this many series, and counted for the rest. */
    private static final int TOLD = 5;

    private final List<Profile> profiles;
    private final Platform platform;
    private final Set<Series> averaged;

    /** {@code averaged} are the series whose other algorithms were measured, but left out. */
    Caveats(Fit fit, Set<Series> averaged) {
        this.averaged = averaged;
        this.profiles = fit.profiles().stream()
                .filter(profile -> !profile.sizes().isEmpty())
                .toList();
        this.platform = fit.platform();
    }

    /** Whether every default met other algorithms at most of its sizes, and none of them was faster. */
    boolean defaultsWon() {
        return profiles.stream()
                .allMatch(profile -> unrivalled(profile).isEmpty()
                        && notItself(profile).isEmpty()
                        && faster(profile).isEmpty());
    }

    /** {@code layoutsKnown} says whether it is known where han ran, as it is of run folders. */
    List<String> notes(RuleTable rules, boolean layoutsKnown) {
        long points =
                profiles.stream().mapToLong(profile -> profile.sizes().size()).sum();
        List<String> notes = new ArrayList<>();
        tell(notes, profile -> averaged.contains(profile.series()) ? Optional.empty() : unrivalled(profile));
        tell(notes, this::notItself);
        tell(
                notes,
                profile -> rules.bySize(profile.call(0)).equals(RuleTable.FENCE) ? faster(profile) : Optional.empty());
        tell(notes, profile -> spike(profile, rules, points));
        if (!layoutsKnown) {
            ignoredByHan(rules).ifPresent(notes::add);
        }
        return notes;
    }

    private void tell(List<String> notes, Function<Profile, Optional<String>> caveat) {
        List<String> all = profiles.stream()
                .flatMap(profile -> caveat.apply(profile).map(text -> profile.series() + ": " + text).stream())
                .toList();
        all.stream().limit(TOLD).forEach(notes::add);
        if (all.size() > TOLD) {
            notes.add("The like holds for " + (all.size() - TOLD) + " more series.");
        }
    }

    private static Optional<String> unrivalled(Profile profile) {
        long rivalled = profile.sizes().stream()
                .filter(size -> profile.choices(size).stream().anyMatch(choice -> !profile.isDefaultAt(size, choice)))
                .count();
        if (2 * rivalled > profile.sizes().size()) {
            return Optional.empty();
        }
        return Optional.of(
                rivalled > 0
                        ? "other algorithms were measured at only " + rivalled + " of "
                                + Texts.count(profile.sizes().size(), "size") + "."
                        : profile.choices().isEmpty()
                                ? "no other algorithm was measured, so nothing can be said of a better one."
                                : "no other algorithm was measured than the one that the default should run itself.");
    }

    /** Forcing the default's own algorithm runs the same code, so a far other time means that the default ran something else. */
    private Optional<String> notItself(Profile profile) {
        for (Choice choice : profile.choices()) {
            List<Long> own = profile.sizes().stream()
                    .filter(size -> profile.isDefaultAt(size, choice)
                            && gain(profile, size, choice).isPresent())
                    .toList();
            if (own.isEmpty()) {
                continue;
            }
            double gain = Sample.median(own.stream()
                    .mapToDouble(size -> gain(profile, size, choice).orElseThrow())
                    .toArray());
            if (Math.abs(gain) >= Thresholds.LEAST_SPIKE) {
                return Optional.of(
                        "in Open MPI " + platform.version() + " the default should be " + name(profile, choice)
                                + " at " + span(own) + ", yet it is " + Texts.factor(Math.exp(Math.abs(gain)))
                                + (gain > 0 ? " slower" : " faster")
                                + " than that algorithm forced. Did another component run it"
                                + " (han, hcoll or ucc), a site's rules, or another version? Give the layout as ppn and the version"
                                + " as --target; 'colltune explain --live' shows what runs.");
            }
        }
        return Optional.empty();
    }

    /** A rival that looks faster at neighbouring sizes, or beyond doubt at one, has not lost. */
    private static Optional<String> faster(Profile profile) {
        for (Choice choice : profile.choices()) {
            LongPredicate ahead = size -> !profile.isDefaultAt(size, choice)
                    && gain(profile, size, choice).orElse(0.0) > Thresholds.LEAST_LOSS;
            List<Long> sizes = profile.sizes().stream()
                    .filter(size -> ahead.test(size)
                            && (profile.sizes().size() == 1
                                    || gain(profile, size, choice).orElseThrow() > Thresholds.LEAST_SPIKE
                                    || Verdict.of(profile.measured(size, choice)) == Verdict.WINS
                                    || Stream.of(
                                                    profile.sizes().lower(size),
                                                    profile.sizes().higher(size))
                                            .anyMatch(next -> next != null && ahead.test(next))))
                    .toList();
            if (!sizes.isEmpty()) {
                return Optional.of(
                        name(profile, choice) + " looks faster than the default at " + span(sizes)
                                + ", but is not in the top-level set: it is not safe for every program, or its gain is not sure enough.");
            }
        }
        return Optional.empty();
    }

    private static Optional<String> spike(Profile profile, RuleTable rules, long points) {
        NavigableMap<Long, List<Double>> curve = new TreeMap<>();
        profile.sizes()
                .forEach(size -> curve.put(
                        size,
                        profile.times(size, Choice.DEFAULT)
                                .values()
                                .map(Math::exp)
                                .boxed()
                                .toList()));
        List<String> sizes = Jumps.overSizes(curve, points).stream()
                .map(Jumps.Jump::slowSide)
                .filter(size -> rules.lookup(profile.call(size)).isDefault())
                .distinct()
                .map(Texts::size)
                .toList();
        return sizes.isEmpty()
                ? Optional.empty()
                : Optional.of("the default has a spike at " + Texts.list(sizes)
                        + " that no rule removes. 'colltune investigate' takes the same CSV file, and says more.");
    }

    private Optional<String> ignoredByHan(RuleTable rules) {
        List<Collective> taken = profiles.stream()
                .map(Profile::series)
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

    /** The logarithm of the default's time over the choice's. */
    private static Optional<Double> gain(Profile profile, long size, Choice choice) {
        return Optional.of(profile.forced(size, choice))
                .filter(Estimate::isKnown)
                .map(estimate -> -estimate.value());
    }

    private static String name(Profile profile, Choice choice) {
        return Catalog.describe(profile.series().collective(), choice);
    }

    private static String span(List<Long> sizes) {
        return sizes.size() == 1
                ? Texts.size(sizes.getFirst())
                : sizes.size() + " sizes from " + Texts.size(sizes.getFirst()) + " to " + Texts.size(sizes.getLast());
    }
}
