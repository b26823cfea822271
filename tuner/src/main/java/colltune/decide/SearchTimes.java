package colltune.decide;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Datatype;
import colltune.algorithms.Fallback;
import colltune.algorithms.Owner;
import colltune.algorithms.Version;
import colltune.model.Candidate;
import colltune.model.Demand;
import colltune.model.Router;
import colltune.model.Series;
import colltune.model.Style;
import colltune.stats.Estimate;
import colltune.stats.Sample;
import colltune.stats.Term;
import colltune.stats.Thresholds;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * The search's times in one series (a collective at one rank count and layout), as ratios of each forced choice to the
 * default. The search reads them to decide what to time next, rules are fitted to them, and a run's summary and charts
 * show them. {@code colltune fit} fills this class with imported times, and a night's watch for drift with times of the
 * default alone.
 *
 * <p>It is a snapshot of the journal, which {@link FitData} renews.
 */
public final class SearchTimes implements Ratios {
    private final Series series;
    private final Call call;

    /** The model of what Open MPI runs by default. */
    private final Router standard;

    private final Evidence plain;
    private final Demand demand;
    private final Function<Style, Evidence> styles;
    private final NavigableSet<Long> switches;

    /** For each forced choice, the sizes at which both the choice and the default have a time. */
    private final Map<Choice, NavigableSet<Long>> timed = new TreeMap<>();

    private final Map<Choice, Map<Long, Estimate>> estimates = new HashMap<>();

    SearchTimes(
            Series series,
            Owner owner,
            Router standard,
            Version version,
            Demand demand,
            Function<Style, Evidence> styles) {
        this.series = series;
        this.standard = standard;
        this.demand = demand;
        this.styles = styles;
        plain = styles.apply(Style.PLAIN);
        call = series.call(version, 0, type()).in(owner);
        switches = new TreeSet<>(standard.choices(call).switches());
        for (Candidate candidate : plain.candidates()) {
            NavigableSet<Long> own = new TreeSet<>(plain.sizes(candidate));
            own.retainAll(plain.sizes(Candidate.DEFAULT));
            if (candidate instanceof Candidate.Tuned(Choice choice) && !own.isEmpty()) {
                timed.put(choice, own);
            }
        }
    }

    @Override
    public Series series() {
        return series;
    }

    public Datatype type() {
        return plain.curves().type();
    }

    public Owner owner() {
        return call.owner();
    }

    Evidence plain() {
        return plain;
    }

    /** The sizes at which the default has a time. */
    @Override
    public NavigableSet<Long> sizes() {
        return Collections.unmodifiableNavigableSet(plain.sizes(Candidate.DEFAULT));
    }

    @Override
    public Set<Choice> choices() {
        return Collections.unmodifiableSet(timed.keySet());
    }

    /** Returns the choices that were timed at this size. */
    public List<Choice> choices(long size) {
        return timed.entrySet().stream()
                .filter(own -> own.getValue().contains(size))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** The logarithms of a choice's times, in microseconds. */
    public Sample at(long size, Choice choice) {
        return plain.times(size, Candidate.of(choice));
    }

    @Override
    public Call call(long size) {
        return call.withBytes(size);
    }

    /** The algorithm whose code the default runs. */
    public Choice usual(long size) {
        return Fallback.effective(call(size), standard.choice(call(size)));
    }

    @Override
    public List<Long> switches() {
        return List.copyOf(switches);
    }

    @Override
    public boolean isDefaultAt(long size, Choice choice) {
        return standard.runs(call(size), choice);
    }

    @Override
    public double noise(long size) {
        return plain.noise(size);
    }

    /**
     * Returns the name under which the journal has a choice's times. Where the default runs that very choice, the
     * default's times are used.
     */
    Candidate timedAs(long size, Choice choice) {
        return isDefaultAt(size, choice) ? Candidate.DEFAULT : Candidate.of(choice);
    }

    @Override
    public Estimate gap(long size, Choice first, Choice second) {
        return Estimate.of(terms(size, first, second, 1));
    }

    @Override
    public List<Term> terms(long size, Choice first, Choice second, double weight) {
        return plain.terms(size, timedAs(size, first), timedAs(size, second), weight);
    }

    /**
     * Returns the log ratio of a forced choice's own times to the default's, even if the two should run the same code.
     */
    public Estimate forced(long size, Choice choice) {
        return plain.compare(size, Candidate.of(choice), Candidate.DEFAULT);
    }

    /**
     * Returns the log ratio of a choice to the default as measured at exactly this size. It is {@link Estimate#SAME}
     * where the default runs that choice.
     */
    public Estimate measured(long size, Choice choice) {
        return isDefaultAt(size, choice) ? Estimate.SAME : forced(size, choice);
    }

    /**
     * Returns the log ratio of a choice to the default at any size. It is taken in the calling style that profiled
     * programs use at this size, if that style was timed, and otherwise in plain calls. Between two timed sizes it is
     * interpolated. It is unknown where the choice has failed.
     */
    @Override
    public Estimate estimate(long size, Choice choice) {
        return estimates.computeIfAbsent(choice, _ -> new HashMap<>()).computeIfAbsent(size, _ -> {
            Estimate own = outvoted(measured(size, choice), size, choice);
            Style used = demand.style(series, size);
            Estimate asUsed = used == Style.PLAIN
                    ? own
                    : styles.apply(used).compare(size, Candidate.of(choice), Candidate.DEFAULT);
            return plain.failed(size, Candidate.of(choice))
                    ? Estimate.UNKNOWN
                    : asUsed.isKnown() ? asUsed : own.isKnown() ? own : between(size, choice);
        });
    }

    /** A choice's time in microseconds, at any size between those that were timed. */
    OptionalDouble usec(long size, Choice choice) {
        Long left = sizes().floor(size);
        Long right = sizes().ceiling(size);
        Estimate ratio = estimate(size, choice);
        return left == null || right == null || !ratio.isKnown()
                ? OptionalDouble.empty()
                : OptionalDouble.of(Math.exp(defaultLogTime(left)
                        + share(left, size, right) * (defaultLogTime(right) - defaultLogTime(left))
                        + ratio.value()));
    }

    /**
     * Corrects an estimate that rests on two launches whose ratios lie far apart. One of the launches was disturbed,
     * and nothing says which. So the ratio at the next timed size is added as a third vote, and the median counts.
     */
    private Estimate outvoted(Estimate own, long size, Choice choice) {
        Sample votes = own.launches() == 2 ? at(size, choice).minus(at(size, Choice.DEFAULT)) : null;
        if (votes == null || votes.count() != 2 || Math.abs(votes.value(0) - votes.value(1)) < Thresholds.DISTURBED) {
            return own;
        }
        return above(size, choice)
                .or(() -> below(size, choice))
                .map(next -> Sample.median(new double[] {
                    votes.value(0), votes.value(1), measured(next, choice).value()
                }))
                .map(value -> new Estimate(value, own.error(), own.freedom(), own.launches()))
                .orElse(own);
    }

    private Optional<Long> below(long size, Choice choice) {
        return nearest(
                sizes().subSet(size / Thresholds.SPARSE, true, size, false).descendingSet(), choice);
    }

    private Optional<Long> above(long size, Choice choice) {
        return nearest(sizes().subSet(size, false, size * Thresholds.SPARSE, true), choice);
    }

    /**
     * Interpolates a choice's log ratio at a size where it was not timed. The ratio is unknown unless the choice was
     * timed on both sides, at sizes at most {@link Thresholds#SPARSE} times apart.
     */
    private Estimate between(long size, Choice choice) {
        Optional<Long> below = below(size, choice);
        Optional<Long> above = above(size, choice);
        if (below.isEmpty() || above.isEmpty() || above.get() > Thresholds.SPARSE * below.get()) {
            return Estimate.UNKNOWN;
        }
        Estimate ratio = measured(below.get(), choice)
                .towards(measured(above.get(), choice), share(below.get(), size, above.get()));
        if (switches.subSet(below.get(), false, above.get(), true).isEmpty()) {
            return ratio;
        }
        // The default changes its algorithm between the two sizes, so the ratio jumps, while the choice's own time is
        // smooth. Interpolate the choice's time, and compare it with a time of the default from this size's side of the
        // jump.
        long left = requireNonNull(sizes().floor(size));
        long right = requireNonNull(sizes().ceiling(size));
        return !switches.subSet(left, false, right, true).isEmpty()
                ? Estimate.UNKNOWN
                : ratio.minus(new Estimate(
                        defaultLogTime(left)
                                + share(left, size, right) * (defaultLogTime(right) - defaultLogTime(left))
                                - defaultLogTime(below.get())
                                - share(below.get(), size, above.get())
                                        * (defaultLogTime(above.get()) - defaultLogTime(below.get())),
                        0,
                        ratio.freedom(),
                        ratio.launches()));
    }

    /** Returns the first of these sizes at which a choice has a ratio. It looks no further than a failure. */
    private Optional<Long> nearest(Set<Long> sizes, Choice choice) {
        for (long size : sizes) {
            if (plain.failed(size, Candidate.of(choice))) {
                break;
            }
            if (measured(size, choice).isKnown()) {
                return Optional.of(size);
            }
        }
        return Optional.empty();
    }

    private double defaultLogTime(long size) {
        return at(size, Choice.DEFAULT).median();
    }

    /**
     * Returns how far {@code at} lies on the way from {@code from} to {@code to}, on a logarithmic scale. For example,
     * 8 lies 0.5 of the way from 4 to 16.
     */
    static double share(long from, long at, long to) {
        return from == to ? 0 : Math.log((double) at / from) / Math.log((double) to / from);
    }
}
