package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.model.Candidate;
import colltune.model.Demand;
import colltune.model.Han;
import colltune.model.Journal;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Style;
import colltune.model.Workload;
import colltune.stats.Estimate;
import colltune.stats.Sample;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How each of tuned's choices compares with the default in one series, size by size and in every calling style. */
public final class Profile {
    private final Series series;
    private final Evidence plain;
    private final Map<Style, Evidence> styles = new EnumMap<>(Style.class);
    private final Platform platform;
    private final boolean underHan;
    private final Map<Choice, NavigableMap<Long, Estimate>> estimates = new TreeMap<>();
    private final Map<Call, Optional<Choice>> builtIn = new HashMap<>();
    private final Map<Choice, Map<Long, Optional<Estimate>>> usable = new HashMap<>();
    private final Map<Choice, List<NavigableMap<Long, Boolean>>> styleLosses = new HashMap<>();

    private Profile(Series series, Evidence plain, Platform platform, boolean underHan) {
        this.series = series;
        this.plain = plain;
        this.platform = platform;
        this.underHan = underHan;
        for (Candidate candidate : plain.candidates()) {
            if (candidate instanceof Candidate.Tuned(Choice choice)) {
                for (long size : plain.sizes(candidate)) {
                    plain.compare(size, candidate, Candidate.DEFAULT)
                            .ifPresent(estimate -> estimates
                                    .computeIfAbsent(choice, _ -> new TreeMap<>())
                                    .put(size, estimate));
                }
            }
        }
    }

    /** Nothing if the series has no plain observations. */
    static Optional<Profile> of(Journal journal, EvidenceCache cache, Series series, Platform platform, Han han) {
        return cache.of(journal, Workload.plain(series)).map(plain -> {
            Profile profile = new Profile(series, plain, platform, han.owns(series));
            for (Style style : EnumSet.complementOf(EnumSet.of(Style.PLAIN))) {
                cache.of(journal, new Workload(series, style))
                        .ifPresent(evidence -> profile.styles.put(style, evidence));
            }
            return profile;
        });
    }

    public Series series() {
        return series;
    }

    public Datatype type() {
        return plain.curves().type();
    }

    public boolean underHan() {
        return underHan;
    }

    Evidence plain() {
        return plain;
    }

    Optional<Evidence> style(Style style) {
        return Optional.ofNullable(styles.get(style));
    }

    /** The undisturbed launches that timed plain calls. */
    int launches() {
        return plain.launches().size();
    }

    /** The sizes at which the default has a time. */
    public NavigableSet<Long> sizes() {
        return Collections.unmodifiableNavigableSet(plain.sizes(Candidate.DEFAULT));
    }

    /** Every choice but the default that can be compared with it somewhere. */
    public Set<Choice> choices() {
        return Collections.unmodifiableSet(estimates.keySet());
    }

    /** Those that can at one size. */
    public List<Choice> choices(long size) {
        return choices().stream()
                .filter(choice -> curve(choice).containsKey(size))
                .toList();
    }

    /** The logarithms of a choice's times, in microseconds. */
    public Sample times(long size, Choice choice) {
        return plain.times(size, Candidate.of(choice));
    }

    public Call call(long size) {
        return series.call(platform.version(), size, type()).underHan(underHan);
    }

    /** What the default runs for a call, where that is known. */
    public Optional<Choice> builtIn(Call call) {
        return builtIn.computeIfAbsent(call, platform::usual);
    }

    /** The sizes at which the default is known to change its algorithm. */
    public List<Long> switches() {
        return platform.switches(call(0));
    }

    public boolean isDefaultAt(long size, Choice choice) {
        return choice.isDefault()
                || builtIn(call(size))
                        .filter(known -> Platform.isSame(call(size), choice, known))
                        .isPresent();
    }

    /** Where a choice is what the default runs, the default's times are its times. */
    Choice timedAs(long size, Choice choice) {
        return isDefaultAt(size, choice) ? Choice.DEFAULT : choice;
    }

    public Optional<Estimate> compare(long size, Choice choice, Choice reference) {
        return plain.compare(size, Candidate.of(choice), Candidate.of(reference));
    }

    /** A choice against the default, as measured at exactly this size. */
    public Optional<Estimate> measured(long size, Choice choice) {
        return isDefaultAt(size, choice)
                ? Optional.of(Estimate.SAME)
                : Optional.ofNullable(curve(choice).get(size));
    }

    /**
     * The same, helped by the measured sizes on both sides if they are within an octave of each other. The worse of the
     * two stands in where the size was skipped, and where its own win is less sure than theirs.
     */
    public Optional<Estimate> estimate(long size, Choice choice) {
        if (plain.curves().failure(size, Candidate.of(choice)).isPresent()) {
            return Optional.empty();
        }
        Optional<Estimate> own = measured(size, choice);
        Map.Entry<Long, Estimate> below = curve(choice).lowerEntry(size);
        Map.Entry<Long, Estimate> above = curve(choice).higherEntry(size);
        if (below == null || above == null || above.getKey() > Evidence.NEAR * below.getKey()) {
            return own;
        }
        Estimate worse = below.getValue().bound(1) > above.getValue().bound(1) ? below.getValue() : above.getValue();
        return own.filter(estimate -> estimate.value() >= 0 || estimate.bound(1) < Math.max(0, worse.bound(1)))
                .or(() -> Optional.of(worse));
    }

    /** The same, if a rule may name the choice at this size. Every set of a fit asks for it. */
    Optional<Estimate> usable(long size, Choice choice) {
        return usable.computeIfAbsent(choice, _ -> new HashMap<>())
                .computeIfAbsent(size, _ -> Policy.usable(this, size, choice));
    }

    /** Whether a choice loses in another style at this size or, if that was not timed here, at the next size to either side. */
    boolean losesInAStyle(long size, Choice choice) {
        for (NavigableMap<Long, Boolean> losses : styleLosses.computeIfAbsent(choice, this::styleLosses)) {
            Map.Entry<Long, Boolean> below = losses.floorEntry(size);
            Map.Entry<Long, Boolean> above = losses.ceilingEntry(size);
            if ((below != null && below.getValue() && size < Math.max(1, reach(below.getKey())))
                    || (above != null && above.getValue() && above.getKey() < reach(size))) {
                return true;
            }
        }
        return false;
    }

    /** A loss in a style speaks for the sizes up to the next one that the search would time. */
    private static long reach(long size) {
        return size < StyleCheck.LATENCY_BOUND ? 4 * size : Math.round(1.4 * size);
    }

    /** The sizes at which some choice loses in another style. A rule must not pass over them. */
    List<Long> sizesLostInAStyle() {
        return choices().stream()
                .flatMap(choice -> styleLosses.computeIfAbsent(choice, this::styleLosses).stream())
                .flatMap(losses -> losses.entrySet().stream())
                .filter(Map.Entry::getValue)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** The sizes at which a choice was timed in another style. */
    Stream<Long> styledSizes(Choice choice) {
        return styles.values().stream().flatMap(evidence -> evidence.sizes(Candidate.of(choice)).stream());
    }

    private List<NavigableMap<Long, Boolean>> styleLosses(Choice choice) {
        List<NavigableMap<Long, Boolean>> all = new ArrayList<>();
        for (Evidence evidence : styles.values()) {
            NavigableMap<Long, Boolean> losses = new TreeMap<>();
            evidence.sizes(Candidate.of(choice))
                    .forEach(size -> losses.put(size, evidence.looksSlower(size, Candidate.of(choice))));
            if (losses.containsValue(true)) {
                all.add(losses);
            }
        }
        return all;
    }

    private NavigableMap<Long, Estimate> curve(Choice choice) {
        return estimates.getOrDefault(choice, Collections.emptyNavigableMap());
    }

    /** A choice against the default in the style in which profiled programs call at this size, if that is not plain and was timed. */
    Optional<Estimate> asUsed(long size, Choice choice, Demand demand) {
        return style(demand.style(series, size))
                .flatMap(known -> known.compare(size, Candidate.of(choice), Candidate.DEFAULT));
    }

    /** The octaves that a size stands for: half the way to each neighbour, and one at most each side. */
    static double weight(NavigableSet<Long> sizes, long size) {
        return reach(size, sizes.lower(size)) + reach(size, sizes.higher(size));
    }

    /** The same, unless profiled programs weigh it by their time. */
    static double weight(NavigableSet<Long> sizes, long size, Series series, Demand demand) {
        return demand.weight(series, size, size + 1, weight(sizes, size));
    }

    private static double reach(long size, @Nullable Long neighbour) {
        return neighbour == null || neighbour == 0 || size == 0
                ? 0.5
                : Math.min(1, Math.abs(Math.log((double) neighbour / size)) / Math.log(2) / 2);
    }
}
