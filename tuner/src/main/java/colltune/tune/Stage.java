package colltune.tune;

import colltune.algorithms.Assumption;
import colltune.decide.Crossover;
import colltune.decide.Fit;
import colltune.decide.Gaps;
import colltune.decide.Policy;
import colltune.decide.Prediction;
import colltune.decide.Search;
import colltune.model.Conditions;
import colltune.model.Phase;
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
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds and verifies the rules of one phase, for all sets and all rank counts. A pass searches, fits, predicts the
 * counts in between and verifies. Another follows for the counts that it got wrong, or to go on with a search that had
 * to stop for a verification which then left time over.
 */
final class Stage {
    private static final int MOST_PASSES = 3;

    /** The shares of the time left that the search, the verification and the check of the callers may take. */
    private static final double SEARCHING = 0.55;

    private static final double VERIFYING = 0.8;
    private static final double CALLERS = 0.7;

    /** A prediction is checked only if the verification still has this many times the least that it needs. */
    private static final double ROOM = 1.5;

    /** A search that goes on may find more to verify, so it leaves this many times what the last verification took. */
    private static final double ROOM_TO_VERIFY = 2.5;

    private final RunState state;
    private final Phase phase;
    private final Deployment inner;
    private final OptInRules optIn;
    private final double end;
    private final Coverage coverage = new Coverage(List.of());
    private final Map<Series, List<Crossover>> crossovers = new TreeMap<>();
    private RuleTable top = RuleTable.EMPTY;

    /** The rules that were tried at some count and did not hold. */
    private RuleTable failed = RuleTable.EMPTY;

    /** The rules that only han's steps gain from. */
    private RuleTable tied = RuleTable.EMPTY;

    /** The rules that were taken out because other calls lose by them. */
    private RuleTable harming = RuleTable.EMPTY;

    /** Whether the last pass's search had to stop, and the seconds that the rest of that pass took. */
    private boolean searchWasCut;

    private double verifyingSeconds;

    private int proposed;
    private int points;

    /** What a phase adds to the top-level set, which of that only han's steps gain from, what it took out for harming other calls, how many rules it fitted, and at how many points it verified them. */
    record Result(
            RuleTable top,
            RuleTable tied,
            RuleTable harmful,
            Map<Series, List<Crossover>> crossovers,
            Coverage coverage,
            int proposed,
            int points) {}

    /** {@code inner} is the top-level set so far, with the rules that this phase's choices obey. */
    Stage(RunState state, Phase phase, Deployment inner, OptInRules optIn, double end) {
        this.state = state;
        this.phase = phase;
        this.inner = inner;
        this.optIn = optIn;
        this.end = end;
    }

    Result run(Progress progress) {
        Set<Integer> counts = state.wholeCounts(phase);
        for (int pass = 1; !counts.isEmpty(); pass++) {
            state.measureAlso(shapes(counts));
            Set<Integer> next = new TreeSet<>(pass(counts, pass == 1 ? progress : progress.part(1, 1)));
            // A further pass verifies its counts anew, so it must have the time for that.
            if (searchWasCut && pass < MOST_PASSES && state.now() + ROOM_TO_VERIFY * verifyingSeconds < end) {
                next.addAll(counts);
            } else if (searchWasCut) {
                state.ranShort();
            }
            counts = next;
            if (pass == MOST_PASSES || counts.isEmpty()) {
                break;
            }
            if (!state.affordsAnotherPass(shapes(counts), end)) {
                state.ranShort();
                break;
            }
        }
        return new Result(top, tied, harming, crossovers, coverage, proposed, points);
    }

    private double deadline(double share) {
        return state.now() + share * (end - state.now());
    }

    private List<Shape> layouts(int ranks) {
        return state.layouts(phase, ranks);
    }

    private List<Shape> shapes(Collection<Integer> counts) {
        return state.layouts(phase, counts);
    }

    private Conditions conditions() {
        return state.conditions().with(state.steps().shared(inner.table()));
    }

    /** Returns the rank counts to measure next. */
    private Set<Integer> pass(Set<Integer> asked, Progress part) {
        Set<Assumption> assumed = state.settings().assumed();
        McaSet loading = state.loading(phase.below(inner, state.testbed().platform()));
        // Once a pass has shown how long verifying takes, the search may have the rest.
        double searchEnd = searchWasCut ? end - ROOM_TO_VERIFY * verifyingSeconds : deadline(SEARCHING);
        searchWasCut = !state.tryToRun(
                new Search(conditions(), phase, assumed, loading),
                Math.min(searchEnd, end - state.leastToVerify(shapes(asked))),
                part.part(0, 0.6),
                "measuring");
        double searched = state.now();
        Conditions conditions = conditions();
        NavigableSet<Integer> measured = state.wholeCounts(phase);
        Set<Integer> counts = asked.stream().filter(measured::contains).collect(Collectors.toCollection(TreeSet::new));
        if (counts.isEmpty()) {
            return counts;
        }
        // Profiles name their rank counts, so nothing is predicted for others.
        List<Gaps.Stretch> stretches = conditions.grid().demand().isEven()
                ? affordable(Gaps.of(conditions, measured, counts, this::layouts), counts)
                : List.of();
        Set<Integer> between = stretches.stream()
                .flatMap(stretch -> stretch.counts().stream())
                .collect(Collectors.toCollection(TreeSet::new));
        Set<Integer> checked =
                stretches.stream().map(Gaps.Stretch::checked).collect(Collectors.toCollection(TreeSet::new));
        top = top.except(top.onlyAt(counts)).except(top.onlyAt(between));
        optIn.drop(phase, counts);

        Fit fit = new Fit(state.journal(), conditions);
        Predicate<Series> chosen = series -> phase.has(series, conditions.han())
                && counts.contains(series.shape().ranks());
        Fit.Result result = fit.rules(assumed, conditions.shared(), chosen);
        crossovers.putAll(result.crossovers());
        RuleTable fitted = result.table().withoutClashes(inner.table().overlay(top));
        Prediction prediction = new Prediction(
                conditions,
                phase.underHan(),
                fit,
                new Policy(conditions.platform(), state.journal(), assumed, conditions.shared()),
                top.overlay(fitted),
                stretches,
                this::layouts);
        Verification.Proposal main = new Verification.Proposal(
                inner.with(fitted.overlay(prediction.table().onlyAt(checked))),
                shapes(Stream.concat(counts.stream(), checked.stream()).toList()));
        Map<String, Verification.Proposal> extras = state.hadEnoughTime() && !searchWasCut
                ? optIn.propose(
                        fit,
                        conditions,
                        chosen,
                        shapes(counts),
                        inner.with(inner.table().overlay(top).overlay(fitted)))
                : Map.of();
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
        tied = tied.except(tied.onlyAt(counts)).overlay(verification.tied(state.journal()));
        failed = failed.except(failed.onlyAt(counts))
                .overlay(main.rules().table().except(held));
        RuleTable added = held.overlay(prediction.supported(top.overlay(held).except(tied), failed));
        RuleTable harmful = added.except(state.harmless(
                inner.with(inner.table().overlay(top)),
                added,
                callers(counts, checked),
                deadline(CALLERS),
                part.part(0.95, 1)));
        held = held.except(harmful);
        failed = failed.overlay(harmful);
        harming = harming.overlay(harmful).overlay(verification.harmful(state.journal(), main));
        top = top.overlay(held.overlay(
                prediction.supported(top.overlay(held).except(tied), failed).except(harmful)));
        optIn.keep(verification, main, extras, refuted.overlay(harmful), tied.overlay(top));

        verifyingSeconds = state.now() - searched;
        coverage.measured().addAll(counts);
        coverage.predicted().addAll(between);
        coverage.predicted().removeAll(counts);
        coverage.checked().addAll(checked);
        coverage.checked().removeAll(counts);
        Set<Integer> next = new TreeSet<>(prediction.failures(held));
        Set<Integer> misled = measured.subSet(
                conditions.realSizeUpTo(), false, state.conditions().realSizeUpTo(), true);
        optIn.drop(phase, misled);
        next.addAll(misled);
        return next;
    }

    /** The jobs that rules at these counts could harm. */
    private List<Shape> callers(Set<Integer> counts, Set<Integer> checked) {
        List<Integer> all = Stream.concat(counts.stream(), checked.stream()).toList();
        return Stream.of(
                        state.conditions().shapes(),
                        shapes(checked),
                        phase.underHan() ? List.<Shape>of() : state.steps().witnesses(all))
                .flatMap(List::stream)
                .toList();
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

    /**
     * Goes up from the smallest count with rules until one does as well at its real size. Returns the rules that did
     * not. Their counts are measured at their real size from now on.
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
                    state.loading(inner.with(inner.table().overlay(top).overlay(held))),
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
}
