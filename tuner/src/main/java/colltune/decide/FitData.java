package colltune.decide;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Demand;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Point;
import colltune.model.Router;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Workload;
import colltune.stats.Estimate;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The search's times of all series, as one {@link SearchTimes} for each series (a collective at one rank count and
 * layout). {@link Proposer} and {@link BlockFit} fit rules to them. The times are those of a tuning run, or stored
 * times for {@code colltune fit}. A run's summary and HTML report also show them.
 *
 * <p>The times of a series are a snapshot of the journal, which {@link #look} brings up to date.
 */
public final class FitData {
    private final EvidenceCache cache;
    private final Platform platform;
    private final Demand demand;

    /** The model of what Open MPI runs by default. */
    private final Router standard;

    private final Losses losses;

    /** Gives the list of rules, such as han's or tuned's, in which Open MPI looks up the calls of a series. */
    private final Function<Series, Owner> owner;

    /**
     * Gives the label under which the journal keeps an experiment's times of a shape (a rank count and layout). Times
     * from a job of the shape's real size have another label than times from inside a larger job.
     */
    private final BiFunction<String, Shape, String> purpose;

    private final SortedMap<Series, SearchTimes> allTimes = new TreeMap<>();

    /**
     * Reads all series of a stored journal. If a shape was searched again in a job of its real size, the times of that
     * job are used.
     */
    public FitData(Journal journal, Platform platform, Function<Series, Owner> owner) {
        this(
                new EvidenceCache(journal),
                platform,
                Demand.EVEN,
                owner,
                (experiment, shape) -> Arrays.stream(Collective.values())
                                .anyMatch(each -> journal.curves(
                                                Observation.SEARCH + Observation.AT_REAL_SIZE,
                                                Workload.plain(new Series(each, shape)))
                                        .isPresent())
                        ? experiment + Observation.AT_REAL_SIZE
                        : experiment);
        journal.series().forEach(this::look);
    }

    /** Reads the series that a run measures. */
    public FitData(EvidenceCache cache, Conditions conditions) {
        this(cache, conditions.platform(), conditions.grid().demand(), conditions::owner, conditions::purpose);
        conditions
                .collectives()
                .forEach(collective -> conditions.shapes().stream()
                        .map(shape -> new Series(collective, shape))
                        .filter(conditions.grid()::wants)
                        .forEach(this::look));
    }

    private FitData(
            EvidenceCache cache,
            Platform platform,
            Demand demand,
            Function<Series, Owner> owner,
            BiFunction<String, Shape, String> purpose) {
        this.cache = cache;
        this.platform = platform;
        this.demand = demand;
        this.owner = owner;
        this.purpose = purpose;
        standard = platform.standard();
        losses = new Losses(cache, purpose);
    }

    /** Returns the times of a series, with any times that the journal has gained since the last look. */
    SearchTimes look(Series series) {
        Function<Style, Evidence> styles =
                style -> cache.of(purpose.apply(Observation.SEARCH, series.shape()), new Workload(series, style));
        return allTimes.compute(
                series,
                (_, old) -> old != null && old.plain().equals(styles.apply(Style.PLAIN))
                        ? old
                        : new SearchTimes(series, owner.apply(series), standard, platform.version(), demand, styles));
    }

    /** Returns the times of all series. Some of them may have no time yet. */
    public Collection<SearchTimes> allTimes() {
        return allTimes.values();
    }

    public Optional<SearchTimes> timesOf(Series series) {
        return Optional.ofNullable(allTimes.get(series));
    }

    /**
     * Groups the series by the block of a set's rules files that steers them. A group has one collective, list of
     * rules ({@link Owner}) and rank count, and a series for each layout that the set's jobs have.
     */
    List<List<SearchTimes>> blocks(SetPlan plan) {
        return List.copyOf(allTimes.values().stream()
                .filter(times -> plan.uses(times.series().shape()))
                .collect(groupingBy(
                        times -> times.call(0).block().withType(Datatype.INT), LinkedHashMap::new, Collectors.toList()))
                .values());
    }

    /** Returns the policy that says which choices a set's rules may name. */
    public Policy policy(SetPlan plan) {
        Set<Call> inTuned = blocks(plan).stream()
                .map(block -> block.getFirst().call(0))
                .filter(call -> call.owner().isReachedFromHan())
                .map(call -> call.in(Owner.TUNED).withType(Datatype.INT))
                .collect(toSet());
        return new Policy(
                platform,
                journal(),
                plan,
                call -> inTuned.contains(call.in(Owner.TUNED).withBytes(0).withType(Datatype.INT)));
    }

    /**
     * Returns the sizes at which each choice was slower than the default in a series, by the times of the given
     * experiments and calling styles.
     */
    Map<Choice, Steps<Boolean>> losses(Series series, List<String> experiments, Predicate<Style> styles) {
        return losses.of(
                series,
                standard.choices(
                        series.call(platform.version(), 0, Datatype.INT).in(owner.apply(series))),
                experiments,
                styles);
    }

    /** A point at which a choice was slower than the default. */
    record Loss(Point point, Estimate estimate) {}

    /**
     * Returns the loss that keeps a choice from a message size, so that a summary can name the loss. Of the timed sizes
     * just below and above {@code bytes}, it is the one at which the choice did worse. Empty if the times of this
     * series and calling style do not keep the choice from the size.
     */
    Optional<Loss> loss(Workload workload, Choice choice, long bytes) {
        Series series = workload.series();
        return Proposer.JUDGED.stream()
                .filter(experiment -> losses(series, List.of(experiment), workload.style()::equals)
                        .getOrDefault(choice, Steps.of(false))
                        .at(bytes))
                .map(experiment -> cache.of(purpose.apply(experiment, series.shape()), workload))
                .flatMap(evidence -> evidence.candidates().stream()
                        .filter(candidate -> candidate.forced().equals(choice))
                        .flatMap(candidate -> Stream.concat(
                                        Stream.ofNullable(
                                                evidence.sizes(candidate).floor(bytes)),
                                        Stream.ofNullable(
                                                evidence.sizes(candidate).ceiling(bytes)))
                                .map(size -> new Loss(
                                        new Point(workload, size),
                                        evidence.compare(size, candidate, Candidate.DEFAULT)))))
                .filter(loss -> loss.estimate().value() > 0)
                .max(Comparator.comparingDouble(loss -> loss.estimate().value()));
    }

    Router standard() {
        return standard;
    }

    public Journal journal() {
        return cache.journal();
    }

    public Demand demand() {
        return demand;
    }

    public Platform platform() {
        return platform;
    }
}
