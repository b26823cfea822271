package colltune.tune;

import colltune.algorithms.Assumption;
import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.decide.Fit;
import colltune.decide.Gains;
import colltune.decide.Profile;
import colltune.model.Conditions;
import colltune.model.Grid;
import colltune.model.Phase;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Deployment;
import colltune.rules.RuleTable;
import colltune.stats.Thresholds;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.DoubleSupplier;
import java.util.function.Predicate;

/** Gathers what each opt-in set adds to the top-level one. */
final class OptInRules {
    private final RunState state;
    private final List<Integer> layouts;
    private final SortedMap<String, RuleTable> added = new TreeMap<>();
    private RuleTable forSteps = RuleTable.EMPTY;

    /** {@code layouts} are those that get a set of their own. */
    OptInRules(RunState state, List<Integer> layouts) {
        this.state = state;
        this.layouts = layouts;
        added.put(Sets.COMMUTATIVE, RuleTable.EMPTY);
        layouts.forEach(ppn -> added.put(Sets.folder(ppn), RuleTable.EMPTY));
    }

    /** Takes the rules for han's steps that the top-level set does not need. A set whose own rules lead to such a step was verified with them. */
    void holdForSteps(RuleTable rules) {
        forSteps = rules;
    }

    /** Forgets a phase's rules at counts that are measured again. */
    void drop(Phase phase, Set<Integer> counts) {
        added.replaceAll((_, rules) -> rules.except(
                rules.only(phase.collectives()).layer(phase.underHan()).onlyAt(counts)));
    }

    /** What each set could add to a proposed top-level set, in the chosen series of these shapes. */
    Map<String, Verification.Proposal> propose(
            Fit fit, Conditions conditions, Predicate<Series> chosen, List<Shape> shapes, Deployment top) {
        Set<Assumption> assumed = state.settings().assumed();
        Map<String, Verification.Proposal> proposals = new TreeMap<>();
        proposals.put(
                Sets.COMMUTATIVE,
                new Verification.Proposal(
                        top.with(fit.needing(Assumption.COMMUTATIVE, assumed, conditions.shared(), chosen)
                                .withoutClashes(top.table())),
                        shapes));
        for (int ppn : layouts) {
            SharedBlocks shared = state.steps()
                    .shared(top.table().overlay(added.getOrDefault(Sets.folder(ppn), RuleTable.EMPTY)))
                    .forLayout(ppn);
            // Where a rank count has just this layout, the top-level set has its rules.
            List<Shape> own = shapes.stream()
                    .filter(shape -> shape.ppn() == ppn
                            && state.steps().layouts(shape.ranks()).size() > 1)
                    .toList();
            RuleTable rules = fit.rules(assumed, shared, chosen.and(series -> own.contains(series.shape())))
                    .table();
            proposals.put(
                    Sets.folder(ppn),
                    new Verification.Proposal(
                            top.with(beyond(rules.withoutClashes(top.table()), top.table(), fit, own)), own));
        }
        return proposals;
    }

    /** A layout's rules where the top-level set has none, or one that they beat. A tie is not worth a set's own proof. */
    private static RuleTable beyond(RuleTable rules, RuleTable top, Fit fit, List<Shape> shapes) {
        RuleTable kept = rules.except(top);
        Gains gains = new Gains(fit.profiles());
        for (Profile profile : fit.profiles().stream()
                .filter(each ->
                        shapes.contains(each.series().shape()) && !each.sizes().isEmpty())
                .toList()) {
            Call call = profile.call(0);
            Grid span = new Grid(profile.sizes().first(), profile.sizes().last(), profile.type());
            for (Steps.Step<Boolean> both : kept.bySize(call)
                    .zip(top.bySize(call), (ours, theirs) -> !ours.isDefault() && !theirs.isDefault())
                    .steps()) {
                if (both.value()
                        && (span.first(both) > span.last(both)
                                || gains.mean(
                                                        rules,
                                                        top,
                                                        Map.of(
                                                                profile.series(),
                                                                new Grid(
                                                                        span.first(both),
                                                                        span.last(both),
                                                                        span.type())))
                                                .bound(1)
                                        > -Thresholds.WORTH_A_CHANGE)) {
                    kept = kept.withBySize(call, kept.bySize(call).with(both.from(), both.to(), Choice.DEFAULT));
                }
            }
        }
        return kept;
    }

    /** Takes what held of the proposals. A layout's set also gets the top-level rules that lost only in other layouts, unless those were refuted. */
    void keep(
            Verification verification,
            Verification.Proposal main,
            Map<String, Verification.Proposal> proposals,
            RuleTable refuted,
            RuleTable top) {
        proposals.forEach((name, proposal) -> added.merge(
                name,
                (name.equals(Sets.COMMUTATIVE)
                                ? RuleTable.EMPTY
                                : verification
                                        .kept(state.journal(), main, proposal.shapes())
                                        .except(refuted))
                        .overlay(verification.kept(state.journal(), proposal))
                        .except(top),
                (earlier, later) -> earlier.yieldingTo(later, main.rules().target())));
    }

    /** The whole sets by subfolder, without the additions that harm a collective which they do not name. */
    SortedMap<String, Deployment> sets(
            Deployment top, Predicate<Collective> steerable, DoubleSupplier deadline, Progress progress) {
        SortedMap<String, Deployment> sets = new TreeMap<>();
        added.forEach((name, rules) -> {
            RuleTable whole =
                    forSteps.except(state.steps().unused(forSteps, rules)).overlay(rules);
            RuleTable own = state.withoutBarred(whole.only(
                            whole.steered().stream().filter(steerable).toList()))
                    .withoutClashes(top.table());
            List<Shape> served = state.conditions().shapes().stream()
                    .filter(shape -> Sets.serves(name, shape))
                    .toList();
            sets.put(
                    name,
                    top.with(top.table()
                            .yieldingTo(
                                    state.harmless(top, own, served, deadline.getAsDouble(), progress), top.target())));
        });
        return sets;
    }
}
