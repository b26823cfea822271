package colltune.decide;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.model.Conditions;
import colltune.model.Series;
import colltune.stats.Thresholds;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Predicts the times of one collective in unmeasured shapes, from the nearest measured ones of the same kind. */
final class Neighbourhood {
    /** The measured counts on each side that a model is fitted to. */
    private static final int REACH = 2;

    /** Times are interpolated between sizes that are at most this factor apart, as those of the first launch are. */
    private static final double FAR = 4.1;

    private record Curve(List<Profile> profiles, Choice choice, long size) {}

    private final Conditions conditions;
    private final Map<Curve, Optional<CostModel>> models = new HashMap<>();

    Neighbourhood(Conditions conditions) {
        this.conditions = conditions;
    }

    /** One unmeasured series, and the measured ones that speak for it. */
    final class Outlook {
        private final Series series;
        private final List<Profile> forChoices;
        private final List<Profile> forDefault;
        private final List<Profile> nearest;

        /** {@code family} holds the same layout at each measured count. */
        private Outlook(Series series, List<Profile> family) {
            this.series = series;
            List<Profile> alike = family.stream()
                    .filter(other -> spansHosts(other.series()) == spansHosts(series))
                    .toList();
            forChoices = closest(alike, REACH);
            nearest = closest(alike, 1);
            forDefault = closest(
                    alike.stream()
                            .filter(other -> defaultKind(other.series()).equals(defaultKind(series)))
                            .toList(),
                    REACH);
        }

        private List<Profile> closest(List<Profile> profiles, int each) {
            int below = (int) profiles.stream()
                    .filter(other ->
                            other.series().shape().ranks() < series.shape().ranks())
                    .count();
            return profiles.subList(Math.max(0, below - each), Math.min(profiles.size(), below + each));
        }

        /** The sizes at which the default is known to change its algorithm. */
        List<Long> switches() {
            return conditions.platform().switches(conditions.call(series, 0));
        }

        /** The logarithm of a choice's time over the default's, with some doubt added. Nothing if a rule may not name the choice. */
        OptionalDouble overDefault(long size, Choice choice) {
            Call call = conditions.call(series, size);
            if (nearest.isEmpty()
                    || fallsBack(call, choice)
                    || conditions.isDefault(series, size, choice)
                    || nearest.stream().anyMatch(profile -> profile.losesInAStyle(size, choice))) {
                return OptionalDouble.empty();
            }
            Optional<Choice> builtIn = conditions.platform().usual(call);
            Optional<CostModel> ours = model(forChoices, choice, size);
            Optional<CostModel> theirs = builtIn.flatMap(usual -> model(forChoices, usual, size))
                    .or(() -> model(forDefault, Choice.DEFAULT, size));
            if (ours.isEmpty()
                    || theirs.isEmpty()
                    || nearest.stream()
                            .anyMatch(profile -> logTime(profile, choice, size).isEmpty())) {
                return OptionalDouble.empty();
            }
            double noise = nearest.stream()
                    .mapToDouble(profile -> profile.plain().noise(size))
                    .max()
                    .orElseThrow();
            return OptionalDouble.of(ours.get().at(call.ranks())
                    - theirs.get().at(call.ranks())
                    + Thresholds.CAUTION * noise / Math.sqrt(nearest.size()));
        }
    }

    Outlook of(Series series, List<Profile> family) {
        return new Outlook(series, family);
    }

    private boolean spansHosts(Series series) {
        return conditions.perHost().applyAsInt(series.shape()) < series.shape().ranks();
    }

    /** What the default runs is alike in series that agree in this. The built-in tables change at each power of two. */
    private List<Object> defaultKind(Series series) {
        int ranks = series.shape().ranks();
        boolean han = conditions.han().owns(series);
        return List.of(
                han ? 0 : Integer.highestOneBit(ranks),
                conditions.platform().site().bySize(conditions.call(series, 0)));
    }

    /** The same bytes are fewer elements of a wider type. */
    private static boolean fallsBack(Call call, Choice choice) {
        return Stream.of(call.type(), Datatype.DOUBLE, Datatype.DOUBLE_COMPLEX)
                .anyMatch(type -> (type == call.type() || type.bytes() <= call.bytes())
                        && !Fallback.chain(call.withType(type), choice).isEmpty());
    }

    private Optional<CostModel> model(List<Profile> profiles, Choice choice, long size) {
        return models.computeIfAbsent(new Curve(profiles, choice, size), _ -> {
            NavigableMap<Integer, Double> times = new TreeMap<>();
            profiles.forEach(profile -> logTime(profile, choice, size)
                    .ifPresent(time -> times.put(profile.series().shape().ranks(), time)));
            return times.isEmpty() ? Optional.empty() : Optional.of(new CostModel(times));
        });
    }

    /** The logarithm of a choice's time in a measured series, at any size between two at which it ran as itself. */
    private static OptionalDouble logTime(Profile profile, Choice choice, long size) {
        Predicate<Long> timed = other -> profile.measured(other, choice).isPresent()
                && Fallback.effective(profile.call(other), choice).equals(choice);
        Optional<Long> below = profile.sizes().subSet(Math.round(size / FAR), true, size, true).descendingSet().stream()
                .filter(timed)
                .findFirst();
        Optional<Long> above = profile.sizes().subSet(size, true, Math.round(size * FAR), true).stream()
                .filter(timed)
                .findFirst();
        if (below.isEmpty() || above.isEmpty()) {
            return OptionalDouble.empty();
        }
        // Ratios are paired, so they are better known than times. But they jump where the default changes its
        // algorithm.
        boolean smooth = profile.switches().stream().noneMatch(at -> below.get() < at && at <= above.get());
        ToDoubleFunction<Long> value =
                other -> profile.measured(other, choice).orElseThrow().value() + level(profile, smooth ? size : other);
        return OptionalDouble.of(CostModel.between(
                (double) below.get(),
                value.applyAsDouble(below.get()),
                (double) above.get(),
                value.applyAsDouble(above.get()),
                (double) size));
    }

    private static double level(Profile profile, long size) {
        long below = requireNonNull(profile.sizes().floor(size));
        long above = requireNonNull(profile.sizes().ceiling(size));
        return CostModel.between(
                (double) below,
                profile.times(below, Choice.DEFAULT).median(),
                (double) above,
                profile.times(above, Choice.DEFAULT).median(),
                (double) size);
    }
}
