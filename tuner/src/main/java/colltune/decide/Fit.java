package colltune.decide;

import colltune.algorithms.Algorithm;
import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Parameter;
import colltune.algorithms.Steps;
import colltune.model.Conditions;
import colltune.model.Han;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.Workload;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Fits rule tables to measurements. Only measured rank counts get rules; {@link Prediction} widens that. */
public final class Fit {

    private final Journal journal;
    private final Platform platform;
    private final SortedMap<Series, Profile> profiles = new TreeMap<>();

    /** A table, and the crossovers behind it. */
    public record Result(RuleTable table, Map<Series, List<Crossover>> crossovers) {}

    /** Profiles each series that the search has timed, at its real size if it was. */
    public Fit(Journal journal, Platform platform, Han han) {
        this(
                journal,
                platform,
                han,
                series -> journal.curves(Observation.REAL_SIZE_SEARCH, Workload.plain(series))
                                .isPresent()
                        ? Observation.REAL_SIZE_SEARCH
                        : Observation.SEARCH);
    }

    /** Takes the times that a run trusts at this stage, although a resumed journal may hold later ones. */
    public Fit(Journal journal, Conditions conditions) {
        this(journal, conditions.platform(), conditions.han(), series -> conditions.searchPurpose(series.shape()));
    }

    private Fit(Journal journal, Platform platform, Han han, Function<Series, String> purpose) {
        this.journal = journal;
        this.platform = platform;
        for (Series series : journal.series()) {
            Profile.of(journal, new EvidenceCache(purpose.apply(series)), series, platform.version(), han)
                    .ifPresent(profile -> profiles.put(series, profile));
        }
    }

    public Collection<Profile> profiles() {
        return profiles.values();
    }

    public Optional<Profile> profile(Series series) {
        return Optional.ofNullable(profiles.get(series));
    }

    public Journal journal() {
        return journal;
    }

    public Platform platform() {
        return platform;
    }

    /** The rules that lose in none of the chosen series. */
    public Result rules(Set<Assumption> assumed, Predicate<Series> chosen) {
        RuleTable table = RuleTable.EMPTY;
        Map<Series, List<Crossover>> crossovers = new TreeMap<>();
        for (Collective collective : Collective.values()) {
            Collection<List<Profile>> byRanks = profiles.values().stream()
                    .filter(profile -> profile.series().collective() == collective && chosen.test(profile.series()))
                    .collect(Collectors.groupingBy(
                            profile -> profile.series().shape().ranks(), TreeMap::new, Collectors.toList()))
                    .values();
            Policy policy = policy(collective, byRanks, assumed);
            Steps.Builder<Steps<Choice>> blocks = new Steps.Builder<>(RuleTable.FENCE);
            for (List<Profile> layouts : byRanks) {
                Block block = new Block(layouts, policy);
                Call call = layouts.getFirst().call(0);
                blocks.set(
                        call.ranks(),
                        call.ranks() + 1L,
                        block.choices().rescale(size -> call.withBytes(size).lookupSize()));
                for (int i = 0; i < layouts.size(); i++) {
                    int layout = i;
                    crossovers.put(
                            layouts.get(i).series(),
                            block.boundaries().stream()
                                    .map(boundary -> boundary.crossovers().get(layout))
                                    .toList());
                }
            }
            table = table.overlay(new RuleTable(Map.of(collective, blocks.build())));
        }
        return new Result(table, crossovers);
    }

    /** Just the rules that one more assumption makes possible, where they beat those that do without it. */
    public RuleTable needing(Assumption extra, Set<Assumption> assumed, Predicate<Series> chosen) {
        Set<Assumption> wider = EnumSet.of(extra);
        wider.addAll(assumed);
        return rules(wider, chosen)
                .table()
                .map((collective, choice) ->
                        Catalog.needsInRange(collective, choice).contains(extra) ? choice : Choice.DEFAULT);
    }

    /** A process-wide parameter keeps its stock value, unless one other value pays well and loses to it nowhere. */
    private Policy policy(Collective collective, Collection<List<Profile>> byRanks, Set<Assumption> assumed) {
        Map<Parameter, Integer> values = new EnumMap<>(Parameter.class);
        for (Algorithm algorithm : platform.algorithms(collective)) {
            for (Parameter parameter : algorithm.parameters().stream()
                    .filter(Parameter::processWide)
                    .toList()) {
                int stock = platform.stock(collective, parameter);
                List<Profile> all = byRanks.stream().flatMap(List::stream).toList();
                Stream<Integer> others = all.stream()
                        .flatMap(profile -> profile.choices().stream())
                        .filter(choice -> choice.algorithm() == algorithm.id())
                        .map(parameter::of)
                        .distinct()
                        .filter(value -> all.stream()
                                .noneMatch(profile -> losesToStock(profile, algorithm, parameter, value, stock)));
                ToDoubleFunction<Integer> cost = value -> (value == stock ? 0 : Thresholds.PROCESS_WIDE_PRICE)
                        + byRanks.stream()
                                .mapToDouble(layouts -> new Partition(
                                                layouts,
                                                new Policy(platform, journal, assumed, Map.of(parameter, value)))
                                        .cost())
                                .sum();
                values.put(
                        parameter,
                        Stream.concat(Stream.of(stock), others)
                                .min(Comparator.comparingDouble(cost))
                                .orElseThrow());
            }
        }
        return new Policy(platform, journal, assumed, values);
    }

    private static boolean losesToStock(
            Profile profile, Algorithm algorithm, Parameter parameter, int value, int stock) {
        return profile.choices().stream()
                .filter(choice -> choice.algorithm() == algorithm.id() && parameter.of(choice) == value)
                .anyMatch(choice -> profile.sizes().stream()
                        .anyMatch(size -> profile.compare(size, choice, choice.with(parameter, stock))
                                .filter(estimate -> estimate.value() > Thresholds.LEAST_LOSS
                                        && (estimate.launches() < Thresholds.LEAST_LAUNCHES
                                                || Verdict.of(estimate) == Verdict.LOSES))
                                .isPresent()));
    }
}
