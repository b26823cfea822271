package colltune.fit;

import colltune.algorithms.BuiltInTable;
import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Fallback;
import colltune.algorithms.Version;
import colltune.model.Series;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How each choice of a series compares with the default, size by size. */
public final class Profile {
    /** The noise assumed of single launches. It is the wider margin that they must clear. */
    private static final double UNKNOWN_NOISE = 0.10;
    /** Noise is pooled over the sizes within this factor. */
    private static final int NEIGHBOURHOOD = 4;
    /** A choice that was skipped at a size is judged by its neighbours if they lie within this factor of each other. */
    private static final double BRIDGE = 2.05;

    private static final int MAX_NEIGHBOURS = 12;

    private final Curves curves;
    private final Version version;
    private final boolean tunedIsDefault;
    private final NavigableSet<Long> sizes;
    private final NavigableMap<Long, Double> noise = new TreeMap<>();
    private final Map<Choice, NavigableMap<Long, Estimate>> estimates = new TreeMap<>();

    /** Compares the curves. With {@code tunedIsDefault}, the default is tuned's built-in table rather than han. */
    public Profile(Curves curves, Version version, boolean tunedIsDefault) {
        this.curves = curves;
        this.version = version;
        this.tunedIsDefault = tunedIsDefault;
        this.sizes = curves.sizes();
        NavigableMap<Long, double[]> deviations = new TreeMap<>();
        for (long size : sizes) {
            deviations.put(
                    size,
                    rivals(size)
                            .map(choice -> logRatios(size, choice))
                            .filter(ratios -> ratios.length >= 3)
                            .mapToDouble(Estimate::deviation)
                            .toArray());
        }
        double overall = Estimate.typical(deviations.values().stream()
                        .flatMapToDouble(Arrays::stream)
                        .toArray())
                .orElse(UNKNOWN_NOISE);
        for (long size : sizes) {
            double[] near = Stream.of(
                            deviations
                                    .subMap(size / NEIGHBOURHOOD, true, size, true)
                                    .descendingMap(),
                            deviations.subMap(size, false, size * NEIGHBOURHOOD, true))
                    .flatMap(side -> firstValues(side).stream())
                    .flatMapToDouble(Arrays::stream)
                    .toArray();
            noise.put(size, near.length < 3 ? overall : Estimate.typical(near).orElseThrow());
            rivals(size)
                    .forEach(choice -> estimates
                            .computeIfAbsent(choice, _ -> new TreeMap<>())
                            .put(size, compare(size, choice, Choice.DEFAULT).orElseThrow()));
        }
    }

    private static List<double[]> firstValues(Map<Long, double[]> side) {
        List<double[]> values = new ArrayList<>();
        for (Iterator<double[]> next = side.values().iterator(); next.hasNext() && values.size() < MAX_NEIGHBOURS; ) {
            values.add(next.next());
        }
        return values;
    }

    private Stream<Choice> rivals(long size) {
        return curves.choices(size).stream().filter(choice -> !choice.isDefault());
    }

    public Curves curves() {
        return curves;
    }

    public Series series() {
        return curves.series();
    }

    public NavigableSet<Long> sizes() {
        return Collections.unmodifiableNavigableSet(sizes);
    }

    /** Every choice but the default that has a time somewhere. */
    public Set<Choice> choices() {
        return Collections.unmodifiableSet(estimates.keySet());
    }

    public Call call(long size) {
        return series().call(version, size, curves.type());
    }

    public double noise(long size) {
        Map.Entry<Long, Double> known = noise.floorEntry(size);
        return known == null ? UNKNOWN_NOISE : known.getValue();
    }

    /** What the default runs for a call, where that is known. */
    public Optional<Choice> builtIn(Call call) {
        return tunedIsDefault ? BuiltInTable.effective(call) : Optional.empty();
    }

    /** The sizes at which the default is known to change its algorithm. */
    public List<Long> switches() {
        return tunedIsDefault ? BuiltInTable.switches(call(0)) : List.of();
    }

    public boolean isDefaultAt(long size, Choice choice) {
        return choice.isDefault()
                || builtIn(call(size))
                        .filter(Fallback.effective(call(size), choice)::equals)
                        .isPresent();
    }

    /** A choice's time over the default's, for each launch that ran both. */
    public double[] logRatios(long size, Choice choice) {
        return curves.pairs(size, choice, Choice.DEFAULT).logRatios();
    }

    /** One choice against another, from the launches that ran both. */
    public Optional<Estimate> compare(long size, Choice choice, Choice reference) {
        double[] ratios = curves.pairs(size, choice, reference).logRatios();
        return ratios.length == 0 ? Optional.empty() : Optional.of(Estimate.of(ratios, noise(size)));
    }

    /** A choice against the default, as measured at exactly this size. */
    public Optional<Estimate> measured(long size, Choice choice) {
        return isDefaultAt(size, choice)
                ? Optional.of(Estimate.SAME)
                : Optional.ofNullable(curve(choice).get(size));
    }

    /**
     * The same, helped by close neighbours: a size that was skipped gets the worse of the two, and so does a size whose
     * own win is less sure than that, or whose two launches disagree about it.
     */
    public Optional<Estimate> estimate(long size, Choice choice) {
        if (curves.failed(size, choice)) {
            return Optional.empty();
        }
        Optional<Estimate> own = measured(size, choice);
        Map.Entry<Long, Estimate> below = curve(choice).lowerEntry(size);
        Map.Entry<Long, Estimate> above = curve(choice).higherEntry(size);
        if (below == null || above == null || above.getKey() > BRIDGE * below.getKey()) {
            return own;
        }
        Estimate worse = below.getValue().bound(1) > above.getValue().bound(1) ? below.getValue() : above.getValue();
        boolean disputed = own.filter(estimate -> estimate.launches() == 2).isPresent()
                && Arrays.stream(logRatios(size, choice)).anyMatch(ratio -> ratio < 0);
        return own.filter(estimate -> (estimate.value() >= 0 && !(disputed && worse.bound(1) < 0))
                        || estimate.bound(1) < Math.max(0, worse.bound(1)))
                .or(() -> Optional.of(worse));
    }

    private NavigableMap<Long, Estimate> curve(Choice choice) {
        return estimates.getOrDefault(choice, Collections.emptyNavigableMap());
    }

    /** The octaves that a size stands for: half the way to each neighbour, and one at most each side. */
    public static double weight(NavigableSet<Long> sizes, long size) {
        return reach(size, sizes.lower(size)) + reach(size, sizes.higher(size));
    }

    private static double reach(long size, @Nullable Long neighbour) {
        return neighbour == null || neighbour == 0 || size == 0
                ? 0.5
                : Math.min(1, Math.abs(Math.log((double) neighbour / size)) / Math.log(2) / 2);
    }
}
