package colltune.decide;

import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.rules.Deployment;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Times proposed rules against the default in fresh launches, at new sizes, and keeps what wins and loses nowhere. Their
 * choices are forced, so all sets share launches and are paired with the default, under han too.
 */
public final class Verification implements Experiment {
    /** Rules to add to a set, and the shapes in which to try them. */
    public record Proposal(Deployment rules, List<Shape> shapes) {}

    /** A claim of one proposal, and its times. */
    record Trial(Proposal proposal, Claim claim, PairedComparison comparison) {
        /** What the claims of one rule have in common across layouts. */
        List<Object> rule() {
            return List.of(claim.series().collective(), claim.series().shape().ranks(), claim.rule());
        }
    }

    private final Conditions conditions;
    private final McaSet inner;
    private final String purpose;
    private final List<Trial> trials = new ArrayList<>();
    private List<Trial> winners = List.of();
    private int judgedAt;

    /** {@code inner} loads the rules of the collectives that the proposed ones call. */
    public Verification(Conditions conditions, McaSet base, McaSet inner, List<Proposal> proposals, long seed) {
        this.conditions = conditions;
        this.inner = inner;
        purpose = "verify-"
                + Integer.toHexString(Objects.hash(
                        conditions.realSizeUpTo(),
                        proposals.stream()
                                .map(each -> each.rules().table().toString() + each.shapes())
                                .toList()));
        Random random = new Random(seed + purpose.hashCode());
        PairedComparison launches = new PairedComparison(purpose, conditions, base, inner);
        for (Proposal proposal : proposals) {
            Claim.of(conditions, proposal.rules(), proposal.shapes(), random)
                    .forEach(claim -> trials.add(new Trial(
                            proposal, claim, launches.forcing(claim.rule().value()))));
        }
    }

    @Override
    public int usualRounds() {
        return Thresholds.VERIFY_LAUNCHES;
    }

    @Override
    public List<Request> next(Journal journal) {
        List<List<Point>> counted = trials.stream()
                .map(trial -> trial.claim().plain(point -> !trial.comparison().looksSlower(journal, point)))
                .toList();
        List<Estimate> gains = IntStream.range(0, trials.size())
                .mapToObj(i -> worth(journal, trials.get(i), counted.get(i)))
                .toList();
        List<Verdict> verdicts = Verdict.ofFamily(gains);
        // A rule that has lost all hope in every layout needs no more launches in any.
        Set<List<Object>> alive = new HashSet<>();
        for (int i = 0; i < trials.size(); i++) {
            Trial trial = trials.get(i);
            if (Verdict.promises(gains.get(i))
                    || counted.get(i).stream()
                            .anyMatch(point -> trial.comparison().launches(journal, point) < 2)) {
                alive.add(trial.rule());
            }
        }
        List<Request.Timing> timings = new ArrayList<>();
        for (int i = 0; i < trials.size(); i++) {
            Trial trial = trials.get(i);
            PairedComparison comparison = trial.comparison();
            int launches = verdicts.get(i) == Verdict.UNDECIDED && isWorthALaunch(trial.claim(), gains.get(i))
                    ? Thresholds.MOST_LAUNCHES
                    : Thresholds.VERIFY_LAUNCHES;
            if (alive.contains(trial.rule())
                    && comparison.hasLaunchesLeft(journal, trial.claim().series(), launches)) {
                Stream<Point> open = trial.claim().stations().stream()
                        .filter(station -> station.points().stream()
                                .noneMatch(point -> comparison.judge(journal, point) == Verdict.LOSES))
                        .flatMap(station -> station.points().stream())
                        .filter(point -> comparison.isOpen(journal, point));
                timings.addAll(comparison.timings(
                        journal,
                        Stream.concat(verdicts.get(i) == Verdict.WINS ? Stream.empty() : counted.get(i).stream(), open)
                                .toList()));
            }
        }
        return Request.of(purpose, inner, conditions, timings);
    }

    /** Whether a rule's gain, taken with caution and spread over all sizes, pays for a launch as it would in the search. */
    private boolean isWorthALaunch(Claim claim, Estimate gain) {
        return -gain.bound(Thresholds.CAUTION) * claim.share(conditions.grid()) > Thresholds.WORTH_A_LAUNCH;
    }

    /** A trial's gain at some points, with what its rule is worth to han's steps. */
    private Estimate worth(Journal journal, Trial trial, List<Point> points) {
        Estimate own = trial.comparison().mean(journal, points);
        Steps<Double> credit =
                conditions.shared().credit(conditions.call(trial.claim().series(), 0));
        return new Estimate(
                own.value()
                        - points.stream()
                                .mapToDouble(point -> credit.at(point.bytes()))
                                .average()
                                .orElse(0),
                own.error(),
                own.freedom(),
                own.launches());
    }

    /** The winning rules that owe their win in every layout to han's steps. */
    public RuleTable tied(Journal journal) {
        RuleTable tied = RuleTable.EMPTY;
        for (List<Trial> layouts : winners(journal).stream()
                .collect(Collectors.groupingBy(Trial::rule))
                .values()) {
            if (layouts.stream().allMatch(trial -> {
                List<Point> points = proven(journal, trial);
                Estimate own = trial.comparison().mean(journal, points);
                return worth(journal, trial, points).value() < own.value() && Verdict.of(own) != Verdict.WINS;
            })) {
                Claim claim = layouts.getFirst().claim();
                tied = claim.paint(conditions, tied, claim.rule(), claim.rule().value());
            }
        }
        return tied;
    }

    /** The plain points of a trial that count towards its win. */
    static List<Point> proven(Journal journal, Trial trial) {
        return trial.claim()
                .plain(point -> trial.comparison().holds(journal, point)
                        && (point.workload().style() != Style.PLAIN
                                || trial.comparison().launches(journal, point) >= Thresholds.LEAST_LAUNCHES));
    }

    /** The trials that won, judged together for all proposals. */
    List<Trial> winners(Journal journal) {
        if (judgedAt == journal.nextLaunch()) {
            return winners;
        }
        List<Verdict> verdicts = Verdict.ofFamily(trials.stream()
                .map(trial -> worth(journal, trial, proven(journal, trial)))
                .toList());
        judgedAt = journal.nextLaunch();
        winners = IntStream.range(0, trials.size())
                .filter(i -> verdicts.get(i) == Verdict.WINS)
                .mapToObj(trials::get)
                .toList();
        return winners;
    }

    /** A rule must win in some layout. It is cut around each size that loses in any, or that the time did not reach. */
    public RuleTable kept(Journal journal, Proposal proposal) {
        return kept(journal, proposal, proposal.shapes());
    }

    /** The same for a set that serves only some of the shapes. */
    public RuleTable kept(Journal journal, Proposal proposal, List<Shape> served) {
        Predicate<Trial> counts = trial -> trial.proposal().equals(proposal)
                && served.contains(trial.claim().series().shape());
        RuleTable kept = RuleTable.EMPTY;
        for (Trial trial : winners(journal).stream().filter(counts).toList()) {
            kept = trial.claim()
                    .paint(
                            conditions,
                            kept,
                            trial.claim().rule(),
                            trial.claim().rule().value());
        }
        for (Trial trial : trials.stream().filter(counts).toList()) {
            for (Steps.Step<Choice> range : trial.claim()
                    .outside(
                            point -> trial.comparison().holds(journal, point),
                            conditions.platform().version())) {
                kept = trial.claim().paint(conditions, kept, range, Choice.DEFAULT);
            }
        }
        return kept;
    }

    /** The parts of a proposal that look slower in another calling style, or in another layout than their rule won in. */
    public RuleTable harmful(Journal journal, Proposal proposal) {
        Set<List<Object>> won = winners(journal).stream().map(Trial::rule).collect(Collectors.toSet());
        RuleTable harmful = RuleTable.EMPTY;
        for (Trial trial :
                trials.stream().filter(each -> each.proposal().equals(proposal)).toList()) {
            boolean onlyElsewhere =
                    won.contains(trial.rule()) && !winners(journal).contains(trial);
            for (Steps.Step<Choice> range : trial.claim()
                    .outside(
                            point -> !trial.comparison().looksSlower(journal, point)
                                    || (point.workload().style() == Style.PLAIN && !onlyElsewhere),
                            conditions.platform().version())) {
                harmful = trial.claim()
                        .paint(conditions, harmful, range, trial.claim().rule().value());
            }
        }
        return harmful;
    }

    /** How many points were timed. */
    public int points(Journal journal) {
        return trials.stream()
                .mapToInt(trial -> (int) trial.claim().points().stream()
                        .filter(point -> trial.comparison().launches(journal, point) > 0)
                        .count())
                .sum();
    }
}
