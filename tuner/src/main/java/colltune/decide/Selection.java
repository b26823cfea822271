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
 * Decides all sets of a run from one fit, each on top of its parent. The verification judges the proposed rules in fresh launches. The
 * closing launches then time what is left for the figures, and take out what they show to be slower.
 */
public final class Selection {
    /**
     * What became of a rule that a set proposed.
     *
     * @param series where it gained most
     */
    public record Decision(
            String folder, RuleChange rule, boolean kept, Verdict verdict, Estimate gain, Optional<Series> series) {}

    /**
     * The sets as the journal has them now.
     *
     * @param tables by subfolder, each after its parent
     * @param failed the top-level rules that were taken out because they were slower somewhere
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
     * @param rule a call that finds the rule which is to blame. For a step of han, that is the step and not the point's own call
     */
    public record Worst(Point point, Estimate estimate, double defaultUsec, Call rule) {}

    static final String FIGURES = "figures";

    private final Lineup lineup;
    private final Conditions conditions;
    private final Scope scope;
    private final Fit fit;
    private final List<SetSelection> sets;
    private final Judge verification;
    private final Judge figures;
    private boolean closing;

    public Selection(Lineup lineup, Scope scope, EvidenceCache cache, List<SetPlan> plans, Deployed deployed) {
        this.lineup = lineup;
        this.conditions = lineup.conditions();
        this.scope = scope;
        fit = new Fit(cache, conditions);
        sets = plans.stream()
                .map(plan -> new SetSelection(lineup, scope, fit, plan, deployed))
                .toList();
        verification =
                new Judge(conditions, cache, Observation.VERIFY, Thresholds.LEAST_LAUNCHES, Thresholds.LEAST_LAUNCHES);
        figures = new Judge(conditions, cache, FIGURES, Thresholds.FEW_LAUNCHES, Thresholds.LEAST_LAUNCHES);
    }

    public Fit fit() {
        return fit;
    }

    public Scope scope() {
        return scope;
    }

    public Lineup lineup() {
        return lineup;
    }

    private Map<String, SetSelection.Result> judged(Optional<Judge> open, int since) {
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
        return since -> judged(Optional.of(verification), since).values().stream()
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
                Map<String, SetSelection.Result> results = judged(Optional.of(figures), since);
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
                            && !figures.isUnderWay(pairing, Thresholds.FEW_LAUNCHES, since));
                    timings.addAll(result.wanted());
                    timings.addAll(figures.timings(pairings, Thresholds.FEW_LAUNCHES));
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

    /** By the closing launches. Where a budget left those no time, the verification's times stand in. */
    public Gains gains() {
        return Gains.timed(lineup, List.of(figures, verification));
    }

    public Savings savings(RuleTable table) {
        return new Savings(lineup, figures, table);
    }

    /** The slowest piece of all curves of the top-level set against the default: plain calls by the closing launches, and the other styles by the verification. */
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
