package colltune.decide;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Call;
import colltune.algorithms.Steps;
import colltune.decide.Curve.Piece;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.model.Series;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Sample;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Decides the rules of all sets of a tuning run, after the search. Each set builds on its parent. The
 * {@link #verification} judges the proposed rules in fresh launches. The {@link #closing} launches then time the
 * remaining rules for the summary's speed-ups, and take out any rule that they show to be slower. The run proves and
 * writes the {@link #outcome}.
 *
 * <p>No verdict is stored: each question works the sets out afresh from the journal. {@code colltune fit} verifies
 * nothing, and only borrows the records {@link Outcome} and {@link Worst}.
 */
public final class Selection {
    /**
     * What became of a rule that a set proposed. A night explains from these why it did or did not change the release.
     *
     * @param kept whether the rule won, and stands at all of its sizes
     * @param series the series in which the rule gained most
     */
    public record Decision(
            String folder, RuleChange rule, boolean kept, Verdict verdict, Estimate gain, Optional<Series> series) {}

    /**
     * The rules of all sets, by the times that the journal holds so far.
     *
     * @param tables the rules of each set by its subfolder, each set after its parent
     * @param failed the top-level rules that were taken out because they were slower somewhere, or were not timed
     */
    public record Outcome(
            Map<String, RuleTable> tables,
            RuleTable failed,
            List<Decision> decisions,
            Map<Series, List<Crossover>> crossovers) {
        public RuleTable top() {
            return requireNonNull(tables.get(SetPlan.TOP));
        }
    }

    /**
     * Where a set is slowest compared with the default.
     *
     * @param defaultUsec the default's median time at the point
     * @param rule a call that finds the rule which is to blame. If the rule steers a step of han, this call is the step
     *     and not the point's own call
     */
    public record Worst(Point point, Estimate estimate, double defaultUsec, Call rule) {}

    /** The label of the closing launches' times in the journal. */
    static final String FIGURES = "figures";

    private final Lineup lineup;
    private final Conditions conditions;
    private final Scope scope;
    private final FitData fit;
    private final List<SetSelection> sets;
    private final Judge verification;

    /** The judge of the closing launches. */
    private final Judge figures;

    private final MissingTimes forVerification;
    private final MissingTimes forFigures;

    /** Whether {@link #closing()} has been called. Only from then on can the closing launches' times remove a rule. */
    private boolean closing;

    public Selection(Lineup lineup, Scope scope, EvidenceCache cache, List<SetPlan> plans, Deployed deployed) {
        this.lineup = lineup;
        this.conditions = lineup.conditions();
        this.scope = scope;
        fit = new FitData(cache, conditions);
        sets = plans.stream()
                .map(plan -> new SetSelection(lineup, scope, fit, plan, deployed))
                .toList();
        verification = new Judge(conditions, cache, Observation.VERIFY);
        figures = new Judge(conditions, cache, FIGURES);
        forVerification = new MissingTimes(verification, Thresholds.LEAST_LAUNCHES, Thresholds.LEAST_LAUNCHES);
        forFigures = new MissingTimes(figures, Thresholds.FEW_LAUNCHES, Thresholds.LEAST_LAUNCHES);
    }

    public FitData fit() {
        return fit;
    }

    public Scope scope() {
        return scope;
    }

    public Lineup lineup() {
        return lineup;
    }

    /**
     * Works out each set from the journal, parents first. {@code open} is the judge that can still get launches, in the
     * round that began with launch {@code since}. It is empty for the final result.
     */
    private Map<String, SetSelection.Result> judged(Optional<MissingTimes> open, int since) {
        Map<String, SetSelection.Result> results = new LinkedHashMap<>();
        for (SetSelection set : sets) {
            results.put(
                    set.plan().folder(),
                    set.new Pass(parent(set, results))
                            .run(verification, Optional.of(figures).filter(_ -> closing), open, since));
        }
        return results;
    }

    private static RuleTable parent(SetSelection set, Map<String, SetSelection.Result> results) {
        return set.plan().isTop()
                ? RuleTable.EMPTY
                : requireNonNull(results.get(set.plan().parent())).table();
    }

    public Experiment verification() {
        return since -> judged(Optional.of(forVerification), since).values().stream()
                .flatMap(result -> result.wanted().stream())
                .toList();
    }

    /** The closing launches. They also time each set against its parent, and the calls of profiled programs. */
    public Experiment closing() {
        closing = true;
        return new Experiment() {
            @Override
            public int leastRounds() {
                return 1;
            }

            @Override
            public List<Timing> next(int since) {
                Map<String, SetSelection.Result> results = judged(Optional.of(forFigures), since);
                List<Timing> timings = new ArrayList<>();
                for (SetSelection set : sets) {
                    SetSelection.Result result =
                            requireNonNull(results.get(set.plan().folder()));
                    Lineup.Whole ours = lineup.whole(set.conform(result.table()));
                    Lineup.Whole parent = lineup.whole(set.conform(parent(set, results)));
                    List<Pairing> pairings =
                            new ArrayList<>(savings(ours.table()).pairings());
                    set.measured()
                            .forEach(series -> pairings.addAll(
                                    lineup.plain(series, ours, parent).pairings()));
                    pairings.removeIf(pairing -> figures.launches(pairing) > 0
                            && !forFigures.isUnderWay(pairing, Thresholds.FEW_LAUNCHES, since));
                    timings.addAll(result.wanted());
                    timings.addAll(forFigures.timings(pairings, Thresholds.FEW_LAUNCHES));
                }
                return timings;
            }
        };
    }

    public Outcome outcome() {
        Map<String, SetSelection.Result> results = judged(Optional.empty(), -1);
        Map<String, RuleTable> tables = new LinkedHashMap<>();
        List<Decision> decisions = new ArrayList<>();
        for (SetSelection set : sets) {
            String folder = set.plan().folder();
            SetSelection.Result result = requireNonNull(results.get(folder));
            tables.put(
                    folder,
                    set.conform(set.widen(
                            result,
                            parent(set, results),
                            tables.getOrDefault(set.plan().parent(), RuleTable.EMPTY))));
            result.decided()
                    .forEach((rule, finding) -> decisions.add(new Decision(
                            folder,
                            rule,
                            finding.verdict() == Verdict.WINS
                                    && rule.paint(result.table(), 0, Steps.END).equals(result.table()),
                            finding.verdict(),
                            finding.gain(),
                            finding.series())));
        }
        SetSelection.Result top = requireNonNull(results.get(SetPlan.TOP));
        return new Outcome(tables, top.failed(), decisions, top.crossovers());
    }

    /**
     * Returns the speed-ups by the closing launches. Where the budget left the closing launches no time, the
     * verification's times stand in.
     */
    public Gains gains() {
        return Gains.timed(lineup, List.of(figures, verification));
    }

    public Savings savings(RuleTable table) {
        return new Savings(lineup, figures, table);
    }

    /**
     * Returns the summary's worst point: the slowest piece of all curves of the top-level set against the default. A
     * curve takes its times from the closing launches if they have timed it, and otherwise from the verification.
     */
    public Optional<Worst> worst(RuleTable table) {
        Lineup.Whole ours = lineup.whole(table);
        Lineup.Whole none = lineup.whole(RuleTable.EMPTY);
        List<Worst> all = new ArrayList<>();
        new RuleTrials(lineup, UnaryOperator.identity(), _ -> true)
                .of(
                        RuleTrials.Match.against(ours, none),
                        scope.watched(sets.getFirst().plan(), conditions.collectives()),
                        false)
                .forEach((rule, trial) -> trial.curves().forEach(curve -> {
                    Judge judge = figures.pieces(curve).stream().anyMatch(Piece::isTimed) ? figures : verification;
                    judge.pieces(curve).stream()
                            .filter(piece -> piece.estimate().isKnown()
                                    && piece.pairings()
                                            .getFirst()
                                            .theirs()
                                            .name()
                                            .equals(Candidate.DEFAULT))
                            .forEach(piece -> {
                                Point point = judge.typical(piece).point();
                                Sample usual = judge.evidence(point.workload()).times(point.bytes(), Candidate.DEFAULT);
                                all.add(new Worst(
                                        point,
                                        piece.estimate(),
                                        Math.exp(usual.median()),
                                        rule.block().withBytes(rule.range().from())));
                            });
                }));
        return all.stream()
                .max(Comparator.comparingDouble(worst -> worst.estimate().value()));
    }
}
