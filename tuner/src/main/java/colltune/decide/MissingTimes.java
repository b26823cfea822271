package colltune.decide;

import colltune.decide.Curve.Piece;
import colltune.decide.Judge.Finding;
import colltune.model.Grid;
import colltune.model.Workload;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * Says what must still be timed before a {@link Judge} can give its verdicts, and whether that is worth another launch.
 * The verification of a tuning run, the audit of existing rules and the duel of two setups ask before each launch, and
 * stop when nothing is wanted.
 *
 * <p>For example, a rule that is 1.3x faster after two launches gets a third launch, and then no more. A rule that
 * looks slightly slower with a late rank is timed again in that calling style alone.
 *
 * <p>A {@link Pairing} is one comparison at one size. A <i>round</i> gives each side of a pairing one launch. The
 * parameter {@code since} is the number of the current round's first launch.
 */
final class MissingTimes {
    private final Judge judge;
    private final int usualLaunches;
    private final int launchesForALoss;

    /**
     * What the undecided trials together must promise to save, to get more than the usual launches. It is
     * {@link Thresholds#WORTH_A_LAUNCH} of the weight of all measured calls.
     */
    private final double worthALaunch;

    /**
     * Sets how many launches the judge's trials may get.
     *
     * @param usualLaunches the launches that a trial gets, unless it promises much and is still undecided
     * @param launchesForALoss the launches that a piece gets while it is slower, but not yet beyond doubt
     */
    MissingTimes(Judge judge, int usualLaunches, int launchesForALoss) {
        this.judge = judge;
        this.usualLaunches = usualLaunches;
        this.launchesForALoss = launchesForALoss;
        Grid grid = judge.conditions().grid();
        worthALaunch = Thresholds.WORTH_A_LAUNCH
                * judge.conditions().series().stream()
                        .mapToDouble(series -> Cell.of(new TreeSet<>(grid.sizes(series)), grid.type()).stream()
                                .mapToDouble(cell -> cell.weight(series, grid.demand()))
                                .sum())
                        .sum();
    }

    Judge judge() {
        return judge;
    }

    /**
     * Returns, for each finding, the timings that could still change its verdict. The other calling styles are timed
     * only for a trial that promises a gain or need not win. They are timed once, and again where a harmful slowdown is
     * not ruled out.
     */
    List<List<Timing>> wanted(List<Finding> findings, int since) {
        // A further launch serves all trials at once, so it is their sum that must be worth the launch.
        boolean worthMore = findings.stream().mapToDouble(this::atStake).sum() > worthALaunch;
        return findings.stream()
                .map(finding -> wanted(finding, worthMore, since))
                .toList();
    }

    List<Timing> wanted(Finding finding, int since) {
        return wanted(List.of(finding), since).getFirst();
    }

    /**
     * Returns how much of a trial's worth would be lost if the timing stopped now. A gain that has not been timed is
     * guessed to be {@link Thresholds#HARM}, about 10%.
     */
    private double atStake(Finding finding) {
        Trial trial = finding.trial();
        if (!trial.mustWin() || finding.verdict() == Verdict.BROKEN) {
            return 0;
        }
        if (!finding.gain().isKnown()) {
            return Thresholds.HARM
                    * trial.uses().stream()
                            .flatMap(List::stream)
                            .filter(this::canGoOn)
                            .mapToDouble(judge::weight)
                            .sum();
        }
        if (!finding.gainWins()) {
            return Verdict.promises(finding.gain()) ? finding.worth() : 0;
        }
        // The gain is sure, so only the doubtful pieces are at stake. Cutting out a piece of n pairings removes the
        // sizes up to the pairings on both sides of it, which are n + 1 intervals of the curve.
        Map<Curve, Double> doubtful = new HashMap<>();
        finding.pieces().stream()
                .filter(piece -> piece.verdict() == Verdict.UNKNOWN
                        && (piece.isSlower() || !piece.isTimed())
                        && piece.estimate().launches() < launchesForALoss)
                .forEach(piece -> doubtful.merge(
                        piece.curve(),
                        (piece.pairings().size() + 1.0)
                                / piece.curve().pairings().size(),
                        Double::sum));
        return finding.worth() * doubtful.values().stream().reduce(0.0, Math::max);
    }

    /**
     * Returns the timings for one trial: first the plain calls that show its gain, then the pieces in which harm is not
     * ruled out. {@code worthMore} says whether the undecided trials together are worth more than the usual launches.
     */
    private List<Timing> wanted(Finding finding, boolean worthMore, int since) {
        Trial trial = finding.trial();
        boolean hopeful = !trial.mustWin() || Verdict.promises(finding.gain());
        int launchesForAGain = !hopeful
                ? Thresholds.FEW_LAUNCHES
                : worthMore && trial.mustWin() && !finding.gainWins() ? Thresholds.MOST_LAUNCHES : usualLaunches;
        List<Timing> wanted = new ArrayList<>();
        if (finding.verdict() == Verdict.BROKEN) {
            return wanted;
        }
        for (List<Pairing> use : trial.uses()) {
            if (isUnderWay(use.getFirst(), worthMore ? Thresholds.MOST_LAUNCHES : usualLaunches, since)) {
                wanted.addAll(timings(use, launchesForAGain));
            }
        }
        for (Piece piece : hopeful ? finding.pieces() : List.<Piece>of()) {
            int most = piece.isSlower() ? launchesForALoss : usualLaunches;
            if (piece.verdict() != Verdict.LOSES) {
                Evidence evidence = judge.evidence(piece.curve().workload());
                List<Pairing> unsettled = piece.pairings().stream()
                        .filter(pairing ->
                                !piece.verdict().rulesOutHarm() || Verdict.isSlower(pairing.estimate(evidence)))
                        .toList();
                if (!unsettled.isEmpty()
                        && isUnderWay(unsettled.getFirst(), worthMore ? Thresholds.MOST_LAUNCHES : most, since)) {
                    wanted.addAll(timings(unsettled, most));
                }
            }
        }
        return wanted;
    }

    /**
     * Whether a pairing's series may still be timed: the current round has timed it already, or it has had fewer than
     * {@code rounds} rounds. All trials of a series share its rounds, so a rule that is proposed late gets no extra
     * rounds.
     */
    boolean isUnderWay(Pairing pairing, int rounds, int since) {
        Evidence plain = judge.evidence(Workload.plain(pairing.point().series()));
        return plain.hasLaunchFrom(since) || plain.launchesBefore(since) < rounds * launchesARound(pairing);
    }

    /** Returns 2 if the two sides need different MCA parameters, and so a launch each. Otherwise they share 1. */
    private static int launchesARound(Pairing pairing) {
        return pairing.ours().launch().equals(pairing.theirs().launch()) ? 1 : 2;
    }

    /**
     * Returns a timing for each pairing that has had fewer than {@code launches} launches, unless it has failed or used
     * up its attempts.
     */
    List<Timing> timings(List<Pairing> pairings, int launches) {
        return pairings.stream()
                .filter(pairing -> judge.launches(pairing) < launches && canGoOn(pairing))
                .flatMap(pairing -> Timing.of(
                        judge.conditions(),
                        judge.experiment(),
                        pairing.point(),
                        List.of(pairing.theirs(), pairing.ours()))
                        .stream())
                .toList();
    }

    private boolean canGoOn(Pairing pairing) {
        Evidence evidence = judge.evidence(pairing.point().workload());
        return evidence.curves().launches().size() < launchesARound(pairing) * Thresholds.MOST_ATTEMPTS
                && !evidence.failed(pairing.bytes(), pairing.ours().name())
                && !evidence.failed(pairing.bytes(), pairing.theirs().name());
    }
}
