package colltune.decide;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.HanChoices;
import colltune.algorithms.Owner;
import colltune.algorithms.Steps;
import colltune.model.Demand;
import colltune.model.Observation;
import colltune.model.Series;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Proposes the rules of one set, from the search's times. It promises nothing, so it may be bold. */
public final class Proposer {
    /**
     * Rank counts that get the same rules.
     *
     * @param layouts what is known of their times
     * @param witnesses the series whose losses speak for them
     * @param unsupported the further sizes at which they cannot have a choice
     * @param fits those so far, by what they were given. Most answers of a verification change nothing for most blocks
     */
    record Block(
            List<Integer> counts,
            List<? extends Ratios> layouts,
            List<Series> witnesses,
            Function<Choice, Steps<Boolean>> unsupported,
            Map<List<Object>, BlockFit> fits) {
        Block(
                List<Integer> counts,
                List<? extends Ratios> layouts,
                List<Series> witnesses,
                Function<Choice, Steps<Boolean>> unsupported) {
            this(counts, layouts, witnesses, unsupported, new HashMap<>());
        }

        static Block measured(List<Profile> layouts) {
            return new Block(
                    List.of(layouts.getFirst().series().shape().ranks()),
                    layouts,
                    layouts.stream().map(Profile::series).toList(),
                    _ -> Steps.of(false));
        }

        Call call() {
            return layouts.getFirst().call(0);
        }

        boolean isMeasured() {
            return layouts.getFirst() instanceof Profile;
        }
    }

    /** The experiments whose losses a set's first choices take into account, and those that its final rules do. */
    static final List<String> SEARCHED = List.of(Observation.SEARCH);

    static final List<String> JUDGED = List.of(Observation.SEARCH, Observation.VERIFY);

    private final Fit fit;
    private final Policy policy;
    private final SetPlan plan;
    private final List<String> experiments;
    private final List<Map.Entry<Block, BlockFit>> fits = new ArrayList<>();

    Proposer(Fit fit, SetPlan plan, List<String> experiments) {
        this.fit = fit;
        this.plan = plan;
        this.experiments = experiments;
        policy = fit.policy(plan);
    }

    /** For stored times, which nothing will verify. */
    public Proposer(Fit fit, SetPlan plan) {
        this(fit, plan, JUDGED);
    }

    /** A parent's table with rules for the measured rank counts. */
    public RuleTable propose(RuleTable parent) {
        return policy.conform(propose(parent, parent, measured(_ -> true)));
    }

    /** A block serves all its layouts, so it is fitted only if each of them has times. */
    List<Block> measured(Predicate<Series> chosen) {
        return fit.blocks(plan).stream()
                .filter(layouts -> layouts.stream()
                        .allMatch(profile -> chosen.test(profile.series())
                                && !profile.sizes().isEmpty()))
                .map(Block::measured)
                .toList();
    }

    /** The base, with the choices that beat those of another table. Rules for han come last, as they must go with those for tuned. */
    RuleTable propose(RuleTable base, RuleTable toBeat, List<Block> blocks) {
        RuleTable table = base;
        for (boolean underHan : List.of(false, true)) {
            // Both of tuned's lists are fitted together, since a process-wide value reaches the communicators of both.
            for (List<Block> own : blocks.stream()
                    .filter(block -> (block.call().owner() == Owner.HAN) == underHan)
                    .collect(groupingBy(block -> block.call().collective(), TreeMap::new, Collectors.toList()))
                    .values()) {
                Collective collective = own.getFirst().call().collective();
                RuleTable soFar = table;
                IdentityHashMap<Block, Map<Choice, Steps<Boolean>>> closed = new IdentityHashMap<>();
                RuleTable forSteps =
                        !plan.isTop() && underHan ? soFar.withoutHan().except(base) : RuleTable.EMPTY;
                own.forEach(block ->
                        closed.put(block, closed(block, toBeat, soFar, block.isMeasured() && !forSteps.isEmpty())));
                BiFunction<Block, Predicate<Choice>, BlockFit> fitting = (block, allowed) ->
                        fit(block, toBeat, requireNonNull(closed.get(block)), allowed, base, forSteps);
                Predicate<Choice> allowed = new ProcessWideValues(
                                fit,
                                collective,
                                table,
                                own.stream().filter(Block::isMeasured).toList(),
                                experiments)
                        .settle(fitting);
                Map<Owner, Steps.Builder<Steps<Choice>>> changed = new EnumMap<>(Owner.class);
                for (Block block : own) {
                    BlockFit fitted = fitting.apply(block, allowed);
                    fits.add(Map.entry(block, fitted));
                    write(
                            block,
                            withoutSlivers(block, fitted.rules()),
                            base,
                            changed.computeIfAbsent(
                                    block.call().owner(),
                                    owner -> soFar.blocks(collective, owner).builder()));
                }
                for (Map.Entry<Owner, Steps.Builder<Steps<Choice>>> list : changed.entrySet()) {
                    table = table.with(
                            collective, list.getKey(), list.getValue().build());
                }
            }
        }
        return table;
    }

    /** The choices that a block may get, each with the sizes at which it cannot be had. With rules of its own for han's steps, a set may take {@code simple} where its parent has not. */
    private Map<Choice, Steps<Boolean>> closed(Block block, RuleTable toBeat, RuleTable table, boolean ownSteps) {
        Map<Choice, Steps<Boolean>> losses = new HashMap<>();
        block.witnesses()
                .forEach(series -> fit.losses(series, experiments, plan::uses)
                        .forEach((choice, sizes) -> losses.merge(choice, sizes, Losses::either)));
        Steps<Boolean> outside =
                fit.demand().bands(block.layouts().getFirst().series()).map(measured -> !measured);
        Map<Choice, Steps<Boolean>> closed = new TreeMap<>();
        for (Choice choice : block.layouts().stream()
                .flatMap(layout -> layout.choices().stream())
                .collect(toSet())) {
            if (block.layouts().stream()
                    .allMatch(layout -> (ownSteps && choice.equals(HanChoices.SIMPLE))
                            ? policy.allows(layout.call(0), choice)
                            : policy.proposes(layout.call(0), choice))) {
                closed.put(
                        choice,
                        Stream.concat(
                                        Stream.of(
                                                losses.getOrDefault(choice, outside),
                                                block.unsupported().apply(choice)),
                                        block.layouts().stream()
                                                .map(layout -> policy.closed(layout.call(0), choice, table)))
                                .reduce(outside, Losses::either));
            }
        }
        if (!toBeat.block(block.call()).equals(RuleTable.FENCE) && (plan.isTop() || plan.ppn() > 0)) {
            closed.put(
                    Choice.DEFAULT, Losses.either(outside, block.unsupported().apply(Choice.DEFAULT)));
        }
        closed.values().removeIf(Steps.of(true)::equals);
        return closed;
    }

    /** {@code forSteps} are the rules that the set adds to the base, if they can steer the steps of the block's calls. */
    private BlockFit fit(
            Block block,
            RuleTable toBeat,
            Map<Choice, Steps<Boolean>> all,
            Predicate<Choice> allowed,
            RuleTable base,
            RuleTable forSteps) {
        Map<Choice, Steps<Boolean>> closed = new TreeMap<>(all);
        closed.keySet().removeIf(allowed.negate());
        Steps<Choice> before = toBeat.bySize(block.call());
        Steps<Double> surcharge = before.zip(
                policy.sparesASubstitute(block.call()),
                (choice, spares) -> !plan.isTop() || !choice.isDefault()
                        ? Thresholds.WORTH_A_CHANGE
                        : spares ? -Thresholds.HARM - Thresholds.LEAST_GAIN : 0);
        List<? extends Ratios> layouts = block.layouts().stream()
                .map(layout -> layout instanceof Profile profile
                                && !forSteps.isEmpty()
                                && profile.series().shape().ppn() > 0
                        ? new FasterSteps(fit, profile, base, forSteps)
                        : layout)
                .toList();
        return block.fits()
                .computeIfAbsent(
                        List.of(before, closed, surcharge, forSteps),
                        _ -> new BlockFit(layouts, before, closed, surcharge, fit.demand()));
    }

    private Steps<Optional<Choice>> withoutSlivers(Block block, Steps<Optional<Choice>> rules) {
        Steps<Optional<Choice>> kept = rules;
        for (Steps.Step<Optional<Choice>> rule : rules.steps()) {
            kept = isSliver(block, rule, fit.demand()) ? kept.with(rule.from(), rule.to(), Optional.empty()) : kept;
        }
        return kept;
    }

    /** Whether a rule is under half an octave wide, although more sizes around it were measured. */
    static boolean isSliver(Block block, Steps.Step<?> rule, Demand demand) {
        Ratios layout = block.layouts().getFirst();
        Steps.Step<Boolean> band = demand.bands(layout.series()).stepAt(rule.from());
        double measured = (double) Math.min(band.to() - 1, layout.sizes().last())
                / Math.max(1, Math.max(band.from(), layout.sizes().first()));
        return rule.from() > 0 && (double) (rule.to() - 1) / rule.from() < Math.min(Thresholds.HALF_OCTAVE, measured);
    }

    /** Some collectives look up the size times the rank count. Their counts then share a block by taking what its ends agree on. */
    private static void write(
            Block block, Steps<Optional<Choice>> rules, RuleTable base, Steps.Builder<Steps<Choice>> blocks) {
        Steps<Optional<Choice>> looked = Stream.of(
                        block.counts().getFirst(), block.counts().getLast())
                .map(ranks -> rules.rescale(
                        size -> block.call().withRanks(ranks).withBytes(size).lookupSize()))
                .reduce((one, other) -> one.zip(other, (a, b) -> a.equals(b) ? a : Optional.empty()))
                .orElseThrow();
        Map<Steps<Choice>, Steps<Choice>> changed = new HashMap<>();
        for (int ranks : block.counts()) {
            boolean alone = block.call().collective().isBlocking();
            blocks.set(
                    alone ? ranks : 0,
                    alone ? ranks + 1L : Steps.END,
                    changed.computeIfAbsent(
                            base.block(block.call().withRanks(ranks)),
                            old -> old.zip(looked, (kept, rule) -> rule.orElse(kept))));
        }
    }

    /** The boundaries of what it has proposed, for each measured series. */
    Map<Profile, List<BlockFit.Boundary>> boundaries() {
        Map<Profile, List<BlockFit.Boundary>> boundaries = new LinkedHashMap<>();
        fits.forEach(fitted -> fitted.getKey().layouts().forEach(layout -> {
            // Between two bands of a profile nothing was measured, so no boundary lies there.
            List<Long> gaps = fit.demand().bands(layout.series()).switches();
            if (layout instanceof Profile profile) {
                boundaries.put(
                        profile,
                        fitted.getValue().boundaries().stream()
                                .filter(each -> gaps.stream().noneMatch(at -> each.left() < at && at <= each.right()))
                                .toList());
            }
        }));
        return boundaries;
    }

    public Map<Series, List<Crossover>> crossovers() {
        Map<Series, List<Crossover>> crossovers = new TreeMap<>();
        boundaries()
                .forEach((profile, own) -> crossovers.put(
                        profile.series(),
                        own.stream().map(each -> Crossing.locate(profile, each)).toList()));
        return crossovers;
    }
}
