package colltune.decide;

import static java.util.stream.Collectors.toCollection;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Fallback;
import colltune.model.Grid;
import colltune.model.Router;
import colltune.model.Series;
import colltune.stats.Estimate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The time ratios of a series whose rank count was not measured, interpolated between the ratios of its measured
 * neighbours. For example, 12 ranks are predicted from 8 and 16. The default may run another algorithm at 12 ranks than
 * at 8 or 16, so each choice is compared with the algorithm that the default runs at 12.
 *
 * <p>A tuning run fits the rules of unmeasured rank counts to these ratios, and the judge times a sample of those
 * rules.
 */
final class PredictedRatios implements Ratios {
    private final Series series;
    private final Call call;
    private final Router standard;
    private final List<SearchTimes> neighbours;
    private final NavigableSet<Long> sizes = new TreeSet<>();
    private final Map<Choice, Map<Long, Estimate>> estimates = new HashMap<>();

    /**
     * Predicts from {@code neighbours}: the nearest measured series below and above that have the same kind of layout.
     * One neighbour is enough.
     */
    PredictedRatios(Series series, Call call, Router standard, List<SearchTimes> neighbours) {
        this.series = series;
        this.call = call;
        this.standard = standard;
        this.neighbours = neighbours;
        neighbours.forEach(times -> sizes.addAll(times.sizes()));
        Grid span = new Grid(sizes.first(), sizes.last(), call.type());
        switches().stream()
                .filter(at -> span.min() < at && at <= span.max())
                .forEach(at -> sizes.addAll(span.around(at)));
    }

    @Override
    public Series series() {
        return series;
    }

    @Override
    public Call call(long size) {
        return call.withBytes(size);
    }

    @Override
    public NavigableSet<Long> sizes() {
        return sizes;
    }

    @Override
    public Set<Choice> choices() {
        return neighbours.stream().flatMap(times -> times.choices().stream()).collect(toCollection(TreeSet::new));
    }

    @Override
    public List<Long> switches() {
        return standard.choices(call).switches();
    }

    @Override
    public boolean isDefaultAt(long size, Choice choice) {
        return standard.runs(call(size), choice);
    }

    @Override
    public double noise(long size) {
        return neighbours.stream().mapToDouble(times -> times.noise(size)).max().orElseThrow();
    }

    @Override
    public Estimate estimate(long size, Choice choice) {
        return estimates
                .computeIfAbsent(choice, _ -> new HashMap<>())
                .computeIfAbsent(size, _ -> isDefaultAt(size, choice) ? Estimate.SAME : interpolate(size, choice));
    }

    /**
     * Interpolates, over the logarithm of the rank count, a choice's ratio to the algorithm that the default runs at
     * this rank count. The ratio is unknown if any neighbour has no time for the choice. A neighbour that has no time
     * for the default's algorithm is left out.
     */
    private Estimate interpolate(long size, Choice choice) {
        Choice usual = Fallback.effective(call(size), standard.choice(call(size)));
        NavigableMap<Integer, Estimate> known = new TreeMap<>();
        for (SearchTimes times : neighbours) {
            if (!times.estimate(size, choice).isKnown()) {
                return Estimate.UNKNOWN;
            }
            Estimate ratio = times.estimate(size, choice).minus(times.estimate(size, usual));
            if (ratio.isKnown()) {
                known.put(times.series().shape().ranks(), ratio);
            }
        }
        return known.isEmpty()
                ? Estimate.UNKNOWN
                : known.firstEntry()
                        .getValue()
                        .towards(
                                known.lastEntry().getValue(),
                                SearchTimes.share(known.firstKey(), call.ranks(), known.lastKey()));
    }
}
