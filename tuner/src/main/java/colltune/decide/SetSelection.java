package colltune.decide;

import static java.util.Objects.requireNonNull;

import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.decide.Curve.Piece;
import colltune.decide.Judge.Finding;
import colltune.decide.Proposer.Block;
import colltune.model.Conditions;
import colltune.model.Series;
import colltune.rules.RuleTable;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Works out the rules of one set of a tuning run from the journal, for {@link Selection}. It has rules proposed, and
 * then shortens and drops them by the judges' verdicts until all remaining rules pass. This is repeated after each
 * answer of the ranks in the verification and the closing launches, and says what to time next. A last pass gives the
 * rules that the run writes.
 */
final class SetSelection {
    /**
     * A set's rules at the measured and the checked rank counts. {@link SetSelection#widen} adds the other counts.
     *
     * @param table the rules that stand, or are still being timed
     * @param failed the rules that were taken out because they were slower somewhere, or were not timed
     * @param decided the last finding on each rule that the set has proposed
     * @param wanted the timings that the active judge still needs
     */
    record Result(
            RuleTable table,
            RuleTable failed,
            Map<RuleChange, Finding> decided,
            Map<Series, List<Crossover>> crossovers,
            List<Timing> wanted) {}

    private final Lineup lineup;
    private final Conditions conditions;
    private final FitData fit;
    private final SetPlan plan;
    private final Deployed deployed;
    private final Scope scope;
    private final PredictedBlocks prediction;
    private final Policy policy;
    private final RuleTrials inAllStyles;
    private final RuleTrials inPlainCalls;

    /** The blocks whose rules are judged: those of the measured rank counts, and of the checked predictions. */
    private final List<Block> blocks;

    SetSelection(Lineup lineup, Scope scope, FitData fit, SetPlan plan, Deployed deployed) {
        this.lineup = lineup;
        this.conditions = lineup.conditions();
        this.scope = scope;
        this.fit = fit;
        this.plan = plan;
        this.deployed = deployed;
        prediction = new PredictedBlocks(conditions, scope, fit, plan);
        policy = fit.policy(plan);
        inAllStyles = new RuleTrials(lineup, policy::conform, plan::uses);
        inPlainCalls = new RuleTrials(lineup, policy::conform, _ -> false);
        blocks = new ArrayList<>(
                new Proposer(fit, plan).measured(series -> conditions.fits().test(series.shape())));
        blocks.addAll(prediction.checked());
    }

    SetPlan plan() {
        return plan;
    }

    RuleTable conform(RuleTable table) {
        return policy.conform(table);
    }

    private RuleTable withoutBarred(RuleTable table) {
        return policy.withoutBarred(table);
    }

    /** One pass over the journal. Each pass works the set out afresh, from the times that the journal has by then. */
    final class Pass {
        /** The set before its own changes: its deployed rules, with this run's changes to its parent. */
        private final Lineup.Whole base;

        /** What a new rule must win against: the base, with any rules that an administrator has rolled back. */
        private final Lineup.Whole toBeat;

        /** The deployed rules that the set's jobs get. Outside a night there are none. */
        private final Lineup.Whole today;

        private final Map<RuleChange, Finding> decided = new LinkedHashMap<>();
        private final List<Timing> wanted = new ArrayList<>();
        private RuleTable failed = RuleTable.EMPTY;

        Pass(RuleTable parent) {
            inAllStyles.beginPass();
            inPlainCalls.beginPass();
            base = lineup.whole(withoutBarred(deployed.base(plan, parent)));
            toBeat = lineup.whole(base.table().overlay(withoutBarred(deployed.rolledBack(plan.folder()))));
            today = lineup.whole(withoutBarred(deployed.set(plan.folder())));
        }

        /**
         * Proposes the set's rules, and trims them until nothing changes. A rule for which the active judge still wants
         * times stays as it is for now.
         *
         * @param figures the judge of the closing launches, once those have begun
         * @param active asks for the times of the judge that can still get launches; empty for the final result
         */
        Result run(Judge verification, Optional<Judge> figures, Optional<MissingTimes> active, int since) {
            Proposer proposer = new Proposer(fit, plan);
            RuleTable table = proposer.propose(base.table(), toBeat.table(), blocks);
            if (active.isPresent() && active.get().judge().equals(verification)) {
                // Where the verification makes a choice look slower, the proposal has its runner-up already. Go on
                // timing the search's first choice too, in case that loss was noise.
                RuleTable firstProposal =
                        new Proposer(fit, plan, Proposer.SEARCHED).propose(base.table(), toBeat.table(), blocks);
                if (!firstProposal.equals(table)) {
                    active.get()
                            .wanted(
                                    verification.find(List.copyOf(inAllStyles
                                            .of(match(firstProposal), watched(), true)
                                            .values())),
                                    since)
                            .forEach(wanted::addAll);
                }
            }
            List<Timing> asked = new ArrayList<>();
            for (RuleTable before = null; !table.equals(before); ) {
                before = table;
                asked.clear();
                table = trim(before, verification, true, active, since, asked);
                if (table.equals(before) && figures.isPresent()) {
                    table = trim(before, figures.get(), false, active, since, asked);
                }
            }
            wanted.addAll(asked);
            return new Result(
                    table,
                    failed,
                    decided,
                    plan.isTop() && active.isEmpty() ? proposer.crossovers() : Map.of(),
                    wanted);
        }

        private RuleTrials.Match match(RuleTable table) {
            return new RuleTrials.Match(
                    lineup.whole(table),
                    base,
                    toBeat,
                    today,
                    !plan.isTop() && !deployed.set(plan.folder()).equals(deployed.set(plan.parent())));
        }

        /**
         * Returns the table with each rule cut where it is slower. If no rule had to be cut, it drops the rules that do
         * not pass instead.
         *
         * @param verifying true in the verification, where a rule must win and be timed everywhere. In the closing
         *     launches it only must not be seen to lose
         * @param since the first launch of the current round
         * @param asked receives the timings that the judge still needs, if it is the active judge
         */
        private RuleTable trim(
                RuleTable table,
                Judge judge,
                boolean verifying,
                Optional<MissingTimes> active,
                int since,
                List<Timing> asked) {
            RuleTrials trials = verifying ? inAllStyles : inPlainCalls;
            Map<RuleChange, Trial> all = trials.of(match(table), verifying ? watched() : measured(), verifying);
            List<Finding> found = judge.find(List.copyOf(all.values()));
            Iterator<Finding> findings = found.iterator();
            Iterator<List<Timing>> requests = active.filter(
                            missing -> missing.judge().equals(judge))
                    .map(missing -> missing.wanted(found, since))
                    .orElse(Collections.nCopies(found.size(), List.of()))
                    .iterator();
            RuleTable shortened = table;
            Set<RuleChange> passing = new HashSet<>();
            for (RuleChange change : all.keySet()) {
                Finding finding = findings.next();
                List<Timing> stillWanted = requests.next();
                asked.addAll(stillWanted);
                if (verifying && change.own()) {
                    decided.put(change, finding);
                }
                if (!stillWanted.isEmpty()
                        || (verifying
                                ? finding.verdict() == Verdict.WINS
                                : finding.gain().value() <= 0)) {
                    passing.add(change);
                }
                // A rule that does not win is not cut here, but dropped whole below. The sizes at which it was slower
                // still count as failed, so that no predicted rank count gets its choice there.
                boolean staysInPart = finding.gainWins()
                        || !finding.trial().mustWin()
                        || finding.verdict().showsHarm();
                for (Piece piece : stillWanted.isEmpty() ? finding.distinctPieces() : List.<Piece>of()) {
                    if (piece.isSlower() || (staysInPart && verifying && !piece.isTimed())) {
                        Steps.Step<Choice> sizes =
                                piece.verdict() == Verdict.BROKEN ? change.range() : RuleTrials.sizes(change, piece);
                        shortened = staysInPart
                                ? change.revert(
                                        shortened, (change.own() ? base : today).table(), sizes.from(), sizes.to())
                                : shortened;
                        failed = change.paint(failed, sizes.from(), sizes.to());
                    }
                }
            }
            if (!shortened.equals(table)) {
                return shortened;
            }
            RuleTable kept = table;
            for (Block block : blocks) {
                for (RuleChange change : RuleChange.in(block.call(), table, base.table(), today.table(), false)) {
                    if (Proposer.isSliver(block, change.range(), fit.demand())
                            || (!passing.contains(change) && (verifying || all.containsKey(change)))) {
                        kept = change.revert(kept, base.table(), 0, Steps.END);
                        failed = verifying
                                        && all.containsKey(change)
                                        && !requireNonNull(decided.get(change))
                                                .gain()
                                                .isKnown()
                                ? change.paint(failed, 0, Steps.END)
                                : failed;
                    }
                }
            }
            return kept;
        }
    }

    /** Returns every series that the set's rules can reach, also through a step of han or an inner call. */
    private List<Series> watched() {
        return scope.watched(plan, conditions.collectives());
    }

    /** The measured series of the set's jobs. */
    List<Series> measured() {
        return conditions.series().stream()
                .filter(series -> plan.uses(series.shape()))
                .toList();
    }

    /**
     * Returns the whole set: the judged blocks, and predicted blocks for the rank counts in between.
     *
     * @param judgedParent the parent's rules at the measured and the checked rank counts
     * @param wholeParent the parent's whole set, on top of which this set is built
     */
    RuleTable widen(Result judged, RuleTable judgedParent, RuleTable wholeParent) {
        RuleTable base = withoutBarred(deployed.base(plan, wholeParent));
        RuleTable table = base;
        for (Block block : blocks) {
            if (!judged.table().block(block.call()).equals(table.block(block.call()))) {
                table = table.withBySize(block.call(), judged.table().bySize(block.call()));
            }
        }
        if (judged.table().equals(withoutBarred(deployed.base(plan, judgedParent)))) {
            return table;
        }
        RuleTable toBeat = table.overlay(withoutBarred(deployed.rolledBack(plan.folder())));
        return new Proposer(fit, plan)
                .propose(table, toBeat, prediction.between(judged.table(), judged.failed(), toBeat));
    }
}
