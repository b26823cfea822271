package colltune.tune;

import static java.util.stream.Collectors.toCollection;

import colltune.algorithms.Assumption;
import colltune.algorithms.Collective;
import colltune.decide.Crossover;
import colltune.decide.Fit;
import colltune.decide.Gaps;
import colltune.decide.IndirectEffects;
import colltune.decide.Policy;
import colltune.decide.Prediction;
import colltune.decide.RealSizeCheck;
import colltune.decide.Search;
import colltune.decide.Verification;
import colltune.model.Conditions;
import colltune.model.Progress;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds and verifies the rules of collectives that do not call each other, for all sets and all rank counts. A pass
 * searches, fits, predicts the counts in between and verifies. Another follows for the counts that it got wrong.
 */
final class Stage {
    private static final int MOST_PASSES = 3;

    /** The shares of the time left that the search and the verification may take. */
    private static final double SEARCHING = 0.55;

    private static final double VERIFYING = 0.8;

    /** A prediction is checked only if the verification still has this many times the least that it needs. */
    private static final double ROOM = 1.5;

    private final RunState state;
    private final List<Collective> collectives;
    private final Deployment inner;
    private final double end;
    private final Progress progress;
    private final Coverage coverage;
    private final SortedMap<String, RuleTable> optIn = new TreeMap<>();
    private final Map<Series, List<Crossover>> crossovers = new TreeMap<>();
    private RuleTable top = RuleTable.EMPTY;

    /** The rules that were tried at some count and did not hold. */
    private RuleTable failed = RuleTable.EMPTY;

    private int proposed;
    private int points;

    /** {@code inner} is the top-level set so far, with the rules of the collectives that these call. */
    Stage(RunState state, List<Collective> collectives, Deployment inner, double end, Progress progress) {
        this.state = state;
        this.collectives = collectives;
        this.inner = inner;
        this.end = end;
        this.progress = progress;
        coverage = new Coverage(List.of());
    }

    RuleTable top() {
        return top;
    }

    /** What each opt-in set adds to the top-level one. */
    Map<String, RuleTable> optIn() {
        return optIn;
    }

    Map<Series, List<Crossover>> crossovers() {
        return crossovers;
    }

    Coverage coverage() {
        return coverage;
    }

    int proposed() {
        return proposed;
    }

    int points() {
        return points;
    }

    void run() {
        Set<Integer> counts = state.wholeCounts();
        for (int pass = 1; !counts.isEmpty(); pass++) {
            state.measureAlso(counts);
            counts = pass(counts, pass == 1 ? progress : progress.part(1, 1));
            if (pass == MOST_PASSES || !state.affordsAnotherPass(counts, end)) {
                break;
            }
        }
    }

    private double deadline(double share) {
        return state.now() + share * (end - state.now());
    }

    private List<Shape> shapes(Collection<Integer> counts) {
        return counts.stream()
                .flatMap(ranks -> state.layouts(ranks).stream())
                .sorted()
                .toList();
    }

    /** Returns the rank counts to measure next. */
    private Set<Integer> pass(Set<Integer> asked, Progress part) {
        McaSet loading = state.staging().stage(inner);
        state.run(
                new Search(state.conditions(), collectives, state.settings().assumed(), loading),
                Math.min(deadline(SEARCHING), end - state.leastToVerify(shapes(asked))),
                part.part(0, 0.6),
                "measuring");
        Conditions conditions = state.conditions();
        NavigableSet<Integer> measured = state.wholeCounts();
        Set<Integer> counts = asked.stream().filter(measured::contains).collect(toCollection(TreeSet::new));
        if (counts.isEmpty()) {
            return counts;
        }
        List<Gaps.Stretch> stretches = affordable(Gaps.of(conditions, measured, counts, state::layouts), counts);
        Set<Integer> between =
                stretches.stream().flatMap(stretch -> stretch.counts().stream()).collect(toCollection(TreeSet::new));
        Set<Integer> checked = stretches.stream().map(Gaps.Stretch::checked).collect(toCollection(TreeSet::new));
        top = top.except(top.onlyAt(counts)).except(top.onlyAt(between));
        dropOptIn(counts);

        Fit fit = new Fit(state.journal(), conditions);
        Fit.Result result = fit.rules(
                state.settings().assumed(),
                series -> collectives.contains(series.collective())
                        && counts.contains(series.shape().ranks()));
        crossovers.putAll(result.crossovers());
        RuleTable fitted = result.table().withoutClashes(top);
        Prediction prediction = new Prediction(
                conditions,
                fit,
                new Policy(
                        conditions.platform(), state.journal(), state.settings().assumed()),
                top.overlay(fitted),
                stretches,
                state::layouts);
        Verification.Proposal main = new Verification.Proposal(
                inner.with(fitted.overlay(prediction.table().onlyAt(checked))),
                shapes(Stream.concat(counts.stream(), checked.stream()).toList()));
        Map<String, Verification.Proposal> extras =
                state.hadEnoughTime() ? extras(fit, counts, top.overlay(fitted)) : Map.of();
        Verification verification = new Verification(
                conditions,
                state.testbed().base(),
                loading,
                Stream.concat(Stream.of(main), extras.values().stream()).toList(),
                state.seed());
        state.run(
                verification,
                Math.max(deadline(VERIFYING), Math.min(end, state.now() + state.leastToVerify(main.shapes()))),
                part.part(0.6, 0.9),
                "verifying");
        proposed += fitted.ruleCount();
        points += verification.points(state.journal());

        RuleTable held = state.withoutBarred(verification.kept(state.journal(), main));
        RuleTable refuted = checkAtRealSize(verification, main, held, counts, part.part(0.9, 0.95));
        held = held.except(refuted);
        failed = failed.except(failed.onlyAt(counts))
                .overlay(main.rules().table().except(held));
        RuleTable added = held.overlay(prediction.supported(top.overlay(held), failed));
        RuleTable harmful = added.except(harmless(
                top,
                added,
                Stream.concat(conditions.shapes().stream(), shapes(checked).stream())
                        .toList(),
                part.part(0.95, 1)));
        held = held.except(harmful);
        failed = failed.overlay(harmful);
        top = top.overlay(
                held.overlay(prediction.supported(top.overlay(held), failed).except(harmful)));

        extras.forEach((name, proposal) -> {
            // A layout's set also gets the top-level rules that lost only in other layouts.
            RuleTable more = (name.equals(Sets.COMMUTATIVE)
                            ? RuleTable.EMPTY
                            : verification
                                    .kept(state.journal(), main, proposal.shapes())
                                    .except(refuted)
                                    .except(harmful))
                    .overlay(verification.kept(state.journal(), proposal));

            List<Shape> served = conditions.shapes().stream()
                    .filter(shape -> Sets.serves(name, shape))
                    .toList();
            optIn.merge(
                    name,
                    harmless(top, state.withoutBarred(more.except(top)), served, part.part(1, 1)),
                    RuleTable::overlay);
        });
        coverage.measured().addAll(counts);
        coverage.predicted().addAll(between);
        coverage.predicted().removeAll(counts);
        coverage.checked().addAll(checked);
        coverage.checked().removeAll(counts);

        Set<Integer> next = new TreeSet<>(prediction.failures(held));
        Set<Integer> misled = measured.subSet(
                conditions.realSizeUpTo(), false, state.conditions().realSizeUpTo(), true);
        dropOptIn(misled);
        next.addAll(misled);
        return next;
    }

    private void dropOptIn(Set<Integer> counts) {
        optIn.replaceAll((_, rules) -> rules.except(rules.onlyAt(counts)));
    }

    /** Short of time, the measured counts come first, and then the checks that stand for the most counts. */
    private List<Gaps.Stretch> affordable(List<Gaps.Stretch> stretches, Set<Integer> counts) {
        Map<Integer, Integer> served = stretches.stream()
                .collect(Collectors.groupingBy(
                        Gaps.Stretch::checked,
                        TreeMap::new,
                        Collectors.summingInt(stretch -> stretch.counts().size())));
        Set<Integer> verified = new TreeSet<>(counts);
        for (int checked : served.keySet().stream()
                .sorted(Comparator.comparing((Integer each) -> served.getOrDefault(each, 0))
                        .reversed())
                .toList()) {
            verified.add(checked);
            if (state.now() + ROOM * state.leastToVerify(shapes(verified)) > end) {
                verified.remove(checked);
                state.ranShort();
            }
        }
        return stretches.stream()
                .filter(stretch -> verified.contains(stretch.checked()))
                .toList();
    }

    /** What each opt-in set could add to the proposed top-level rules. */
    private Map<String, Verification.Proposal> extras(Fit fit, Set<Integer> counts, RuleTable proposedTop) {
        Set<Assumption> assumed = state.settings().assumed();
        List<Shape> shapes = shapes(counts);
        Map<String, Verification.Proposal> extras = new TreeMap<>();
        extras.put(
                Sets.COMMUTATIVE,
                new Verification.Proposal(
                        inner.with(fit.needing(
                                        Assumption.COMMUTATIVE,
                                        assumed,
                                        series -> collectives.contains(series.collective())
                                                && shapes.contains(series.shape()))
                                .withoutClashes(proposedTop)),
                        shapes));
        for (int ppn : Sets.layouts(state.settings().shapes())) {
            // Where a rank count has just this layout, the top-level set has its rules.
            List<Shape> layout = shapes.stream()
                    .filter(shape ->
                            shape.ppn() == ppn && state.layouts(shape.ranks()).size() > 1)
                    .toList();
            RuleTable own = fit.rules(
                            assumed,
                            series -> collectives.contains(series.collective()) && layout.contains(series.shape()))
                    .table();
            extras.put(
                    Sets.folder(ppn),
                    new Verification.Proposal(
                            inner.with(own.withoutClashes(proposedTop).except(proposedTop)), layout));
        }
        return extras;
    }

    /**
     * Goes up from the smallest count with rules until one does as well at its real size. Returns the rules that did not. Their
     * counts are measured at their real size from now on.
     */
    private RuleTable checkAtRealSize(
            Verification verification,
            Verification.Proposal proposal,
            RuleTable held,
            Set<Integer> counts,
            Progress part) {
        RuleTable refuted = RuleTable.EMPTY;
        for (int ranks : counts.stream().filter(held::hasRules).toList()) {
            RealSizeCheck check = new RealSizeCheck(
                    state.conditions(),
                    state.testbed().base(),
                    loading(top.overlay(held)),
                    held,
                    ranks,
                    verification,
                    proposal,
                    state.journal());
            state.run(check, end, part, "verifying the file on");
            check.faults(state.journal()).forEach(state::bar);
            RuleTable own = check.refuted(state.journal());
            refuted = refuted.overlay(own);
            if (own.isEmpty()) {
                if (check.isComplete(state.journal())) {
                    state.passedAtRealSize(ranks);
                }
                break;
            }
            state.failedAtRealSize(ranks);
        }
        return refuted;
    }

    /** The added rules, without those that harm a collective which they do not name. */
    private RuleTable harmless(RuleTable trusted, RuleTable added, List<Shape> shapes, Progress part) {
        if (added.isEmpty()) {
            return added;
        }
        IndirectEffects effects = new IndirectEffects(
                state.conditions(),
                state.testbed().base(),
                loading(trusted.overlay(added)),
                added,
                shapes,
                state.seed());
        state.run(effects, deadline(0.7), part, "verifying the callers on");
        effects.faults(state.journal()).forEach(state::bar);
        return effects.kept(state.journal());
    }

    /** The transport is in the base of every launch already. */
    private McaSet loading(RuleTable own) {
        return state.staging()
                .stage(inner.with(inner.table().overlay(own)))
                .filter(name -> inner.transport().get(name).isEmpty());
    }
}
