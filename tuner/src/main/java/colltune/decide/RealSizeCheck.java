package colltune.decide;

import static java.util.Objects.requireNonNull;

import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Observation;
import colltune.model.Point;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Term;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Times the verified rules of one rank count as a job would run them: from the real file, in a launch of just that size.
 * Inside a larger job, ranks may poll more peers, be bound otherwise or yield their cores.
 */
public final class RealSizeCheck implements Experiment {
    /** The launches that it usually takes, or pairs of them under han. */
    public static final int USUAL_LAUNCHES = 2;

    private final Conditions conditions;
    private final PairedComparison real;
    private final Map<Verification.Trial, List<Point>> points = new LinkedHashMap<>();

    /** {@code loading} loads the rules, which the verification has kept of a proposal. */
    public RealSizeCheck(
            Conditions conditions,
            McaSet base,
            McaSet loading,
            RuleTable rules,
            int ranks,
            Verification verification,
            Verification.Proposal proposal,
            Journal journal) {
        this.conditions = conditions;
        real = new PairedComparison(
                "real-size-" + Integer.toHexString(rules.toString().hashCode()),
                conditions.withRealSizeUpTo(ranks),
                base,
                loading);
        for (Verification.Trial trial : verification.winners(journal)) {
            if (trial.proposal().equals(proposal)
                    && trial.claim().series().shape().ranks() == ranks) {
                points.put(
                        trial,
                        Verification.proven(journal, trial).stream()
                                .filter(point -> rules.lookup(conditions.call(point.series(), point.bytes()))
                                        .equals(trial.claim().rule().value()))
                                .toList());
            }
        }
    }

    @Override
    public int usualRounds() {
        return USUAL_LAUNCHES;
    }

    @Override
    public List<Request> next(Journal journal) {
        List<Point> wanted = new ArrayList<>();
        points.forEach((trial, own) -> {
            boolean doubtful = looksWorse(journal, trial)
                    && estimates(journal, trial).noneMatch(estimate -> Verdict.of(estimate) == Verdict.LOSES);
            own.stream()
                    .filter(point ->
                            real.launches(journal, point) < (doubtful ? Thresholds.VERIFY_LAUNCHES : USUAL_LAUNCHES))
                    .forEach(wanted::add);
        });
        return real.requests(journal, wanted);
    }

    private boolean looksWorse(Journal journal, Verification.Trial trial) {
        return estimates(journal, trial)
                .anyMatch(estimate ->
                        estimate.bound(-1) > Thresholds.LEAST_LOSS || Verdict.of(estimate) == Verdict.LOSES);
    }

    /** A rule at its real size against the default, and against half the gain that it had in the verification. */
    private Stream<Estimate> estimates(Journal journal, Verification.Trial trial) {
        List<Point> timed = requireNonNull(points.get(trial)).stream()
                .filter(point -> real.launches(journal, point) > 0)
                .toList();
        List<Term> shortfall = new ArrayList<>();
        for (Point point : timed) {
            shortfall.addAll(real.terms(journal, point, 1.0 / timed.size()));
            shortfall.addAll(trial.comparison().terms(journal, point, -0.5 / timed.size()));
        }
        return Stream.of(real.mean(journal, timed), Estimate.of(shortfall));
    }

    /** Whether every point got its launches, and none broke. */
    public boolean isComplete(Journal journal) {
        return points.values().stream()
                .flatMap(List::stream)
                .allMatch(point -> real.launches(journal, point) >= USUAL_LAUNCHES
                        && real.judge(journal, point) != Verdict.BROKEN);
    }

    /** The rules that still look worse at their real size when the launches, or the time, are used up. */
    public RuleTable refuted(Journal journal) {
        RuleTable refuted = RuleTable.EMPTY;
        for (Verification.Trial trial : points.keySet()) {
            if (looksWorse(journal, trial)) {
                refuted = trial.claim()
                        .paint(
                                conditions,
                                refuted,
                                trial.claim().rule(),
                                trial.claim().rule().value());
            }
        }
        return refuted;
    }

    /** For the journal: each blames a choice for a hang, a crash or a wrong result. */
    public List<Observation> faults(Journal journal) {
        return points.entrySet().stream()
                .flatMap(own -> own.getValue().stream()
                        .filter(point -> real.judge(journal, point) == Verdict.BROKEN)
                        .map(point -> real.blame(
                                journal,
                                point,
                                point.series().collective(),
                                own.getKey().claim().rule().value())))
                .toList();
    }
}
