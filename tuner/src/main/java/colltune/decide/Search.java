package colltune.decide;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import colltune.algorithms.Assumption;
import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Phase;
import colltune.model.Series;
import colltune.rules.McaSet;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Gathers the times that rules are fitted to, with forced algorithms. Each round races the choices, fits rules to
 * what is known so far, and asks for the sizes and calling styles that those rules depend on.
 */
public final class Search implements Experiment {
    /** The launches that a point may take for the commutative set, and for rules that the summary only mentions. */
    private static final int OPT_IN_LAUNCHES = 4;

    private static final int MENTION_LAUNCHES = 2;

    /** A set of rules that the run will fit, how many launches a point of it may take, and whether it is written. */
    record Tier(Policy policy, int launches, boolean written) {}

    private final Conditions conditions;
    private final Phase phase;
    private final Set<Assumption> assumed;
    private final McaSet inner;
    private final Map<String, EvidenceCache> caches = new HashMap<>();

    /** The rank counts of a collective that asked for nothing, with how many algorithms were barred then. */
    private final Map<List<Series>, Integer> settled = new HashMap<>();

    /** {@code inner} loads the rules that the choices of this phase obey. */
    public Search(Conditions conditions, Phase phase, Set<Assumption> assumed, McaSet inner) {
        this.conditions = conditions;
        this.phase = phase;
        this.assumed = assumed;
        this.inner = inner;
    }

    @Override
    public int leastRounds() {
        return 2;
    }

    @Override
    public int usualRounds() {
        return Thresholds.SEARCH_LAUNCHES;
    }

    @Override
    public List<Request> next(Journal journal) {
        List<Request.Timing> timings = new ArrayList<>();
        int barred = journal.faults().size();
        for (Collective collective : phase.collectives()) {
            for (List<Series> layouts : conditions.series(collective, phase.underHan()).stream()
                    .collect(groupingBy(series -> series.shape().ranks(), TreeMap::new, Collectors.toList()))
                    .values()) {
                List<Request.Timing> own =
                        Objects.equals(settled.get(layouts), barred) ? List.of() : timings(journal, layouts);
                timings.addAll(own);
                if (own.isEmpty()) {
                    settled.put(layouts, barred);
                }
            }
        }
        return timings.stream()
                .collect(groupingBy(
                        timing ->
                                conditions.searchPurpose(timing.point().series().shape()),
                        TreeMap::new,
                        Collectors.toList()))
                .entrySet()
                .stream()
                .flatMap(own -> Request.of(own.getKey(), inner, conditions, own.getValue()).stream())
                .toList();
    }

    private List<Tier> tiers(Journal journal, Collective collective) {
        List<Tier> tiers = new ArrayList<>(List.of(new Tier(
                new Policy(conditions.platform(), journal, assumed, conditions.shared())
                        .serving(conditions.grid().demand()),
                Thresholds.SEARCH_LAUNCHES,
                true)));
        Assumption extra = collective.has(Collective.Trait.REDUCES) ? Assumption.COMMUTATIVE : Assumption.UNIFORM_CALLS;
        Set<Assumption> wider = EnumSet.of(extra);
        wider.addAll(assumed);
        boolean written = extra == Assumption.COMMUTATIVE;
        if (!wider.equals(assumed)) {
            tiers.add(new Tier(
                    new Policy(conditions.platform(), journal, wider, conditions.shared())
                            .serving(conditions.grid().demand()),
                    written ? OPT_IN_LAUNCHES : MENTION_LAUNCHES,
                    written));
        }
        return tiers;
    }

    /** That of a layout's own set, if it has a block of tuned's file to itself which the top-level set must share. */
    private static Optional<Tier> ownTier(Tier top, Profile profile) {
        Policy own = top.policy().forLayout(profile.series().shape().ppn());
        return profile.series().shape().ppn() > 0
                        && top.policy().shared().isShared(profile.call(0))
                        && !own.shared().isShared(profile.call(0))
                ? Optional.of(new Tier(own, top.launches(), true))
                : Optional.empty();
    }

    /** For the layouts of one rank count, which share a block of the rules file. */
    private List<Request.Timing> timings(Journal journal, List<Series> layouts) {
        List<Tier> tiers = tiers(journal, layouts.getFirst().collective());
        Map<Series, Wishes> wishes = new TreeMap<>();
        List<Profile> profiles = new ArrayList<>();
        for (Series series : layouts) {
            Optional<Profile> profile =
                    Profile.of(journal, cache(series), series, conditions.platform(), conditions.han());
            Wishes own = new Wishes(series, conditions, profile);
            wishes.put(series, own);
            if (profile.filter(known -> !known.sizes().isEmpty()).isEmpty()) {
                Race.open(series, conditions, journal, own);
            } else {
                profiles.add(profile.get());
                new StyleCheck(profile.get(), own, conditions).ofDoubtfulLosses();
                if (profile.get().launches() < Thresholds.SEARCH_LAUNCHES) {
                    Stream.concat(tiers.stream(), ownTier(tiers.getFirst(), profile.get()).stream())
                            .forEach(tier -> new Race(profile.get(), own, Race.grid(series, conditions), tier).run());
                }
            }
        }
        if (!profiles.isEmpty()) {
            // The top-level set serves all layouts, and each layout has a set of its own.
            follow(profiles, wishes, new Block(profiles, tiers.getFirst().policy()), _ -> true, true);
            for (Profile profile : profiles) {
                Optional<Tier> own = ownTier(tiers.getFirst(), profile);
                if (profiles.size() > 1 || own.isPresent()) {
                    follow(
                            List.of(profile),
                            wishes,
                            new Block(
                                    List.of(profile),
                                    own.orElse(tiers.getFirst()).policy()),
                            _ -> true,
                            true);
                }
            }
            tiers.stream()
                    .skip(1)
                    .filter(Tier::written)
                    .forEach(tier -> follow(
                            profiles,
                            wishes,
                            new Block(profiles, tier.policy()),
                            choice -> !Catalog.needs(layouts.getFirst().collective(), choice)
                                    .isEmpty(),
                            false));
        }
        return layouts.stream()
                .filter(series -> cache(series).hasLaunchesLeft(journal, series, Thresholds.SEARCH_LAUNCHES))
                .flatMap(series -> requireNonNull(wishes.get(series)).timings().stream())
                .toList();
    }

    /** Asks for what a block's rules depend on, as far as their choices are of interest. Without {@code inStyles}, only the verification tries the other styles, and a loss there leaves the size to the top-level set. */
    private void follow(
            List<Profile> layouts,
            Map<Series, Wishes> wishes,
            Block block,
            Predicate<Choice> ofInterest,
            boolean inStyles) {
        for (int i = 0; i < layouts.size(); i++) {
            Profile profile = layouts.get(i);
            Wishes own = requireNonNull(wishes.get(profile.series()));
            for (Block.Boundary boundary : block.boundaries()) {
                Crossover crossover = boundary.crossovers().get(i);
                if (profile.launches() > 1
                        && profile.launches() < Thresholds.SEARCH_LAUNCHES
                        && (ofInterest.test(crossover.below()) || ofInterest.test(crossover.above()))) {
                    new Refinement(profile, own, Race.grid(profile.series(), conditions)).around(boundary, crossover);
                }
            }
            block.choices().steps().stream()
                    .filter(rule -> inStyles && !rule.value().isDefault() && ofInterest.test(rule.value()))
                    .forEach(new StyleCheck(profile, own, conditions)::of);
        }
    }

    private EvidenceCache cache(Series series) {
        return caches.computeIfAbsent(conditions.searchPurpose(series.shape()), EvidenceCache::new);
    }
}
