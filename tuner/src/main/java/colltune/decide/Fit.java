package colltune.decide;

import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Datatype;
import colltune.algorithms.Steps;
import colltune.model.Conditions;
import colltune.model.Demand;
import colltune.model.Han;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Platform;
import colltune.model.Series;
import colltune.model.SharedBlocks;
import colltune.model.Workload;
import colltune.rules.RuleTable;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Fits rule tables to measurements. Only measured rank counts get rules; {@link Prediction} widens that. */
public final class Fit {

    private final Journal journal;
    private final Platform platform;
    private final Demand demand;
    private final SortedMap<Series, Profile> profiles = new TreeMap<>();

    /** A table, and the crossovers behind it. */
    public record Result(RuleTable table, Map<Series, List<Crossover>> crossovers) {}

    /** Profiles each series that the search has timed, at its real size if it was. */
    public Fit(Journal journal, Platform platform, Han han) {
        this(journal, platform, han, Demand.EVEN);
    }

    /** The same for the sizes and weights of some profiles. */
    public Fit(Journal journal, Platform platform, Han han, Demand demand) {
        this(
                journal,
                platform,
                han,
                demand,
                series -> journal.curves(Observation.REAL_SIZE_SEARCH, Workload.plain(series))
                                .isPresent()
                        ? Observation.REAL_SIZE_SEARCH
                        : Observation.SEARCH);
    }

    /** Takes the times that a run trusts at this stage, although a resumed journal may hold later ones. */
    public Fit(Journal journal, Conditions conditions) {
        this(
                journal,
                conditions.platform(),
                conditions.han(),
                conditions.grid().demand(),
                series -> conditions.searchPurpose(series.shape()));
    }

    private Fit(Journal journal, Platform platform, Han han, Demand demand, Function<Series, String> purpose) {
        this.demand = demand;
        this.journal = journal;
        this.platform = platform;
        for (Series series : journal.series()) {
            Profile.of(journal, new EvidenceCache(purpose.apply(series)), series, platform, han)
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

    public Demand demand() {
        return demand;
    }

    public Platform platform() {
        return platform;
    }

    /** The rules that lose in none of the chosen series. Those for han come last, as they must go with those for tuned. */
    public Result rules(Set<Assumption> assumed, SharedBlocks shared, Predicate<Series> chosen) {
        RuleTable table = RuleTable.EMPTY;
        Map<Series, List<Crossover>> crossovers = new TreeMap<>();
        for (boolean underHan : List.of(false, true)) {
            Policy open = new Policy(
                            platform,
                            journal,
                            assumed,
                            new SharedBlocks(
                                    shared.tuned().overlay(table), shared.hosts(), shared.perHost(), shared.uneven()))
                    .serving(demand);
            for (Collective collective : Collective.values()) {
                Collection<List<Profile>> byRanks = profiles.values().stream()
                        .filter(profile -> profile.series().collective() == collective
                                && profile.underHan() == underHan
                                && chosen.test(profile.series()))
                        .collect(Collectors.groupingBy(
                                profile -> profile.series().shape().ranks(), TreeMap::new, Collectors.toList()))
                        .values();
                Policy policy = byRanks.isEmpty() ? open : ProcessWideValues.settle(open, byRanks);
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
                table = table.overlay(RuleTable.of(underHan, Map.of(collective, blocks.build()))
                        .withoutClashes(table));
            }
        }
        return new Result(table, crossovers);
    }

    /** What the measured layouts themselves say about which blocks are shared, where the allocation is not known. */
    public SharedBlocks sharedAmongMeasured() {
        Set<Call> plain = profiles.values().stream()
                .filter(profile -> !profile.underHan())
                .map(profile -> profile.call(0).withType(Datatype.INT))
                .collect(Collectors.toSet());
        return new SharedBlocks(
                RuleTable.EMPTY,
                0,
                0,
                call -> plain.contains(call.underHan(false).withBytes(0).withType(Datatype.INT)));
    }

    /** Just the rules that one more assumption makes possible, where they beat those that do without it. */
    public RuleTable needing(Assumption extra, Set<Assumption> assumed, SharedBlocks shared, Predicate<Series> chosen) {
        Set<Assumption> wider = EnumSet.of(extra);
        wider.addAll(assumed);
        return rules(wider, shared, chosen)
                .table()
                .map((collective, choice) ->
                        Catalog.needsInRange(collective, choice).contains(extra) ? choice : Choice.DEFAULT);
    }
}
