package colltune.decide;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Fallback;
import colltune.algorithms.Parameter;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Demand;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Style;
import colltune.stats.Thresholds;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeSet;

/** What the search wants timed in one series, and whether any of it is worth a launch by itself. */
final class Wishes {
    private final Series series;
    private final Conditions conditions;
    private final Optional<Profile> profile;
    private final Map<Point, Set<Choice>> wanted = new LinkedHashMap<>();
    private boolean needed;

    Wishes(Series series, Conditions conditions, Optional<Profile> profile) {
        this.series = series;
        this.conditions = conditions;
        this.profile = profile;
    }

    /** Whether a choice runs as itself at this size, and is not simply what the default runs. */
    boolean isDistinct(long size, Choice choice) {
        return Fallback.effective(conditions.call(series, size), choice).equals(choice)
                && !profile.map(known -> known.isDefaultAt(size, choice))
                        .orElseGet(() -> conditions.isDefault(series, size, choice));
    }

    /** Asks for a choice beside the default, unless its call could take very long. With {@code need}, for a launch too. */
    void want(Style style, long size, Choice choice, boolean need) {
        if (isInDemand(size, choice) && (choice.isDefault() || isQuickEnough(size, choice))) {
            if (style == Style.PLAIN && conditions.usedStyle(series, size) != Style.PLAIN) {
                want(conditions.usedStyle(series, size), size, choice, false);
            }
            wanted.computeIfAbsent(Point.of(series, style, size), _ -> new TreeSet<>(Set.of(Choice.DEFAULT)))
                    .add(choice);
            needed |= need;
        }
    }

    /** A process-wide parameter acts at every size, so a run that measures only its profiles' sizes leaves it alone. */
    private boolean isInDemand(long size, Choice choice) {
        Demand demand = conditions.grid().demand();
        return demand.isEven()
                || (demand.bands(series).at(size)
                        && Catalog.parameters(series.collective(), choice).stream()
                                .filter(Parameter::processWide)
                                .allMatch(each ->
                                        each.of(choice) == conditions.platform().stock(series.collective(), each)));
    }

    /** Asks for a launch with what is wanted so far. */
    void need() {
        needed = true;
    }

    /** No time grows faster than the size, so the nearest smaller size bounds it. A slow call would look like a hang. A choice that only begins to run at a large size is made for such sizes. */
    private boolean isQuickEnough(long size, Choice choice) {
        OptionalDouble longest = longest(size, choice);
        return longest.isEmpty()
                ? size == conditions.grid().min()
                        || (!choice.isDefault() && !isDistinct(size / 4, choice))
                        || size * series.shape().ranks() <= Thresholds.FIRST_VOLUME
                : longest.getAsDouble()
                        <= Math.max(
                                Thresholds.SLOW_CALL_USEC,
                                2 * longest(size, Choice.DEFAULT).orElse(0));
    }

    private OptionalDouble longest(long size, Choice choice) {
        Long known = profile.map(
                        each -> each.plain().sizes(Candidate.of(choice)).floor(size))
                .orElse(null);
        return known == null
                ? OptionalDouble.empty()
                : OptionalDouble.of(
                        Math.exp(profile.orElseThrow().times(known, choice).median())
                                * Math.max(1, size)
                                / Math.max(1, known));
    }

    /** None if no wish is worth a launch. */
    List<Request.Timing> timings() {
        return !needed
                ? List.of()
                : wanted.entrySet().stream()
                        .map(wish -> new Request.Timing(
                                wish.getKey(),
                                wish.getValue().stream().map(Candidate::of).toList()))
                        .toList();
    }
}
