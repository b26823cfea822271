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

/**
 * Proposes the rules of one set from the search's times, with a {@link BlockFit} for each block (one collective at one
 * rank count). During the search, the proposals say which boundaries to time more closely, and which rules an
 * algorithm's inner calls obey. During the verification, the {@link Judge} times the proposed rules, and the rules are
 * proposed again without the choices that lost. Afterwards, the rank counts that were never timed get their rules here.
 * {@code colltune fit} writes the proposal unverified.
 */
public final class Proposer {
    /**
     * One or more rank counts that get the same rules for a collective, with what is needed to fit those rules.
     *
     * @param layouts the time ratios of each layout, measured or predicted
     * @param witnesses the series whose losses count here: a choice is closed at the sizes where it was slower in one
     *     of them
     * @param unsupported for each choice, the further sizes at which it is closed because no checked or measured rank
     *     count supports it
     * @param fits caches the block's fits by their inputs. Most new times of a verification change nothing for most
     *     blocks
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

        static Block measured(List<SearchTimes> layouts) {
            return new Block(
                    List.of(layouts.getFirst().series().shape().ranks()),
                    layouts,
                    layouts.stream().map(SearchTimes::series).toList(),
                    _ -> Steps.of(false));
        }

        Call call() {
            return layouts.getFirst().call(0);
        }

        boolean isMeasured() {
            return layouts.getFirst() instanceof SearchTimes;
        }
    }

    /** Counts only the losses that the search has seen. The search uses it, and so does a set's first proposal. */
    static final List<String> SEARCHED = List.of(Observation.SEARCH);

    /** Counts the losses that the search or the verification has seen, as a set's final rules must. */
    static final List<String> JUDGED = List.of(Observation.SEARCH, Observation.VERIFY);

    private final FitData fit;
    private final Policy policy;
    private final SetPlan plan;
    private final List<String> experiments;

    /** The fits that this proposer has made so far, from which {@link #boundaries} reads. */
    private final List<Map.Entry<Block, BlockFit>> fits = new ArrayList<>();

    Proposer(FitData fit, SetPlan plan, List<String> experiments) {
        this.fit = fit;
        this.plan = plan;
        this.experiments = experiments;
        policy = fit.policy(plan);
    }

    /**
     * Makes a proposer that avoids the losses of both the search and the verification. It also serves for stored times,
     * which nothing will verify.
     */
    public Proposer(FitData fit, SetPlan plan) {
        this(fit, plan, JUDGED);
    }

    /** Returns the parent's table, with this set's proposed rules for the measured rank counts added. */
    public RuleTable propose(RuleTable parent) {
        return policy.conform(propose(parent, parent, measured(_ -> true)));
    }

    /**
     * Returns the blocks of the measured rank counts. A block serves all its layouts, so it is left out unless each of
     * its series is chosen and has times.
     */
    List<Block> measured(Predicate<Series> chosen) {
        return fit.blocks(plan).stream()
                .filter(layouts -> layouts.stream()
                        .allMatch(times ->
                                chosen.test(times.series()) && !times.sizes().isEmpty()))
                .map(Block::measured)
                .toList();
    }

    /**
     * Returns {@code base} with a new rule wherever a choice beats the choice of {@code toBeat}. The rules for han are
     * fitted last, because they must agree with the rules for tuned.
     */
    RuleTable propose(RuleTable base, RuleTable toBeat, List<Block> blocks) {
        RuleTable table = base;
        for (boolean underHan : List.of(false, true)) {
            // Under Open MPI 6, tuned has one list of rules for one host and another for several hosts. Both are fitted
            // together, since a process-wide value reaches the communicators of both.
            for (List<Block> ofCollective : blocks.stream()
                    .filter(block -> (block.call().owner() == Owner.HAN) == underHan)
                    .collect(groupingBy(block -> block.call().collective(), TreeMap::new, Collectors.toList()))
                    .values()) {
                Collective collective = ofCollective.getFirst().call().collective();
                RuleTable soFar = table;
                IdentityHashMap<Block, Map<Choice, Steps<Boolean>>> closed = new IdentityHashMap<>();
                RuleTable forSteps =
                        !plan.isTop() && underHan ? soFar.withoutHan().except(base) : RuleTable.EMPTY;
                ofCollective.forEach(block ->
                        closed.put(block, closed(block, toBeat, soFar, block.isMeasured() && !forSteps.isEmpty())));
                BiFunction<Block, Predicate<Choice>, BlockFit> fitting = (block, allowed) ->
                        fit(block, toBeat, requireNonNull(closed.get(block)), allowed, base, forSteps);
                Predicate<Choice> allowed = new ProcessWideValues(
                                fit,
                                collective,
                                table,
                                ofCollective.stream().filter(Block::isMeasured).toList(),
                                experiments)
                        .settle(fitting);
                Map<Owner, Steps.Builder<Steps<Choice>>> changed = new EnumMap<>(Owner.class);
                for (Block block : ofCollective) {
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

    /**
     * Returns the choices that a block may get, each with the sizes at which it is closed, that is, not allowed.
     *
     * @param ownSteps whether the set has rules of its own for han's steps. It may then take {@code simple} where its
     *     parent has not
     */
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
        // Where the block has rules already, going back to the default is a choice too. An opt-in set for all layouts
        // leaves that to its parent.
        if (!toBeat.block(block.call()).equals(RuleTable.FENCE) && (plan.isTop() || plan.ppn() > 0)) {
            closed.put(
                    Choice.DEFAULT, Losses.either(outside, block.unsupported().apply(Choice.DEFAULT)));
        }
        closed.values().removeIf(Steps.of(true)::equals);
        return closed;
    }

    /**
     * Fits a block with the allowed choices, or returns the cached fit. {@code forSteps} holds the rules that the set
     * adds to {@code base}, if they can steer han's steps in the block's calls, and is empty otherwise.
     */
    private BlockFit fit(
            Block block,
            RuleTable toBeat,
            Map<Choice, Steps<Boolean>> closedByChoice,
            Predicate<Choice> allowed,
            RuleTable base,
            RuleTable forSteps) {
        Map<Choice, Steps<Boolean>> closed = new TreeMap<>(closedByChoice);
        closed.keySet().removeIf(allowed.negate());
        Steps<Choice> before = toBeat.bySize(block.call());
        // A choice must gain a further 5% to replace a rule, or to enter any set but the top-level one. Where a rule
        // would spare han's leaders a slow substitute, the surcharge is negative, so a tie is enough.
        Steps<Double> surcharge = before.zip(
                policy.avoidsSlowSubstitute(block.call()),
                (choice, spares) -> !plan.isTop() || !choice.isDefault()
                        ? Thresholds.WORTH_A_CHANGE
                        : spares ? -Thresholds.HARM - Thresholds.LEAST_GAIN : 0);
        List<? extends Ratios> layouts = block.layouts().stream()
                .map(layout -> layout instanceof SearchTimes times
                                && !forSteps.isEmpty()
                                && times.series().shape().ppn() > 0
                        ? new FasterSteps(fit, times, base, forSteps)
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

    /**
     * Whether a rule is a sliver: under half an octave wide, although a wider range around it was measured. The judge's
     * sizes lie too far apart to say anything about such a rule.
     */
    static boolean isSliver(Block block, Steps.Step<?> rule, Demand demand) {
        Ratios layout = block.layouts().getFirst();
        Steps.Step<Boolean> band = demand.bands(layout.series()).stepAt(rule.from());
        double measured = (double) Math.min(band.to() - 1, layout.sizes().last())
                / Math.max(1, Math.max(band.from(), layout.sizes().first()));
        return rule.from() > 0 && (double) (rule.to() - 1) / rule.from() < Math.min(Thresholds.HALF_OCTAVE, measured);
    }

    /**
     * Writes a block's new rules over those of {@code base}, at the sizes that Open MPI looks up. For some collectives
     * that is the size times the rank count, so a rule's bounds differ from count to count. The counts of a block then
     * get only the rules on which its first and last count agree.
     */
    private static void write(
            Block block, Steps<Optional<Choice>> rules, RuleTable base, Steps.Builder<Steps<Choice>> blocks) {
        Steps<Optional<Choice>> byLookupSize = Stream.of(
                        block.counts().getFirst(), block.counts().getLast())
                .map(ranks -> rules.rescale(
                        size -> block.call().withRanks(ranks).withBytes(size).lookupSize()))
                .reduce((one, other) -> one.zip(other, (a, b) -> a.equals(b) ? a : Optional.empty()))
                .orElseThrow();
        Map<Steps<Choice>, Steps<Choice>> changed = new HashMap<>();
        for (int ranks : block.counts()) {
            boolean perRankCount = block.call().collective().isBlocking();
            blocks.set(
                    perRankCount ? ranks : 0,
                    perRankCount ? ranks + 1L : Steps.END,
                    changed.computeIfAbsent(
                            base.block(block.call().withRanks(ranks)),
                            old -> old.zip(byLookupSize, (kept, rule) -> rule.orElse(kept))));
        }
    }

    /** Returns, for each measured series, the boundaries at which the proposed choice changes. */
    Map<SearchTimes, List<BlockFit.Boundary>> boundaries() {
        Map<SearchTimes, List<BlockFit.Boundary>> boundaries = new LinkedHashMap<>();
        fits.forEach(fitted -> fitted.getKey().layouts().forEach(layout -> {
            // A run for profiled programs measures only bands of sizes. Nothing is known between two bands, so a
            // boundary there is left out.
            List<Long> gaps = fit.demand().bands(layout.series()).switches();
            if (layout instanceof SearchTimes times) {
                boundaries.put(
                        times,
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
                .forEach((times, own) -> crossovers.put(
                        times.series(),
                        own.stream().map(each -> Crossing.locate(times, each)).toList()));
        return crossovers;
    }
}
