package colltune.decide;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;

import colltune.decide.Curve.Piece;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Point;
import colltune.rules.McaSet;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Judges a challenger against an incumbent, where each is a whole set of MCA parameters. Such setups cannot share a
 * launch, so they take turns, with a launch each.
 *
 * <p>A duel decides whether {@code tune --explore} adopts other settings, whether tuned replaces a rival component,
 * whether a night's set with another transport replaces the release, and whether {@code investigate} offers a setting
 * as the fix for a spike. {@code check --live} uses a duel to see whether a file's entries for han's steps slow calls
 * down.
 */
public final class Duel implements Experiment {
    /**
     * How the challenger did.
     *
     * @param wins whether its mean gain is beyond doubt, even if it is slower at single points
     * @param worst where the challenger did worst; empty unless it is slower or broken somewhere
     */
    public record Outcome(Verdict verdict, Estimate gain, boolean wins, Optional<Worst> worst) {
        /** Whether it gains enough to be worth a change, and is shown to lose nowhere. */
        public boolean isWorthAChange() {
            return wins && !verdict.showsHarm() && gain.value() < -Thresholds.WORTH_A_CHANGE;
        }
    }

    /** A point at which the challenger is slower or broken, with the estimate of the piece that holds the point. */
    public record Worst(Point point, Estimate estimate) {}

    private final Judge judge;
    private final MissingTimes missing;
    private final Trial trial;

    /**
     * Sets up a duel that the challenger must win. Its gain is the mean over the {@code deciding} points. At the
     * {@code mustNotLose} points it need not gain, but must not be slower.
     */
    public Duel(
            Conditions conditions,
            Journal journal,
            String purpose,
            McaSet challenger,
            McaSet incumbent,
            List<Point> deciding,
            List<Point> mustNotLose) {
        this(conditions, journal, purpose, challenger, incumbent, deciding, mustNotLose, true);
    }

    /**
     * Sets up a duel for a setup that is in use already. The setup need not win, and is only watched for a loss at
     * these points.
     */
    public static Duel ofASetupInUse(
            Conditions conditions, Journal journal, String purpose, McaSet setup, McaSet without, List<Point> points) {
        return new Duel(conditions, journal, purpose, setup, without, List.of(), points, false);
    }

    private Duel(
            Conditions conditions,
            Journal journal,
            String purpose,
            McaSet challenger,
            McaSet incumbent,
            List<Point> deciding,
            List<Point> mustNotLose,
            boolean mustWin) {
        judge = new Judge(conditions, new EvidenceCache(journal), purpose);
        missing = new MissingTimes(judge, Thresholds.LEAST_LAUNCHES, Thresholds.MOST_LAUNCHES);
        Entrant ours = Entrant.launched(Candidate.LOADED, challenger);
        Entrant theirs = Entrant.launched(Candidate.DEFAULT, incumbent);
        List<Curve> counted = curves(conditions, deciding, ours, theirs);
        trial = new Trial(
                counted.isEmpty()
                        ? List.of()
                        : List.of(counted.stream()
                                .flatMap(curve -> curve.pairings().stream())
                                .toList()),
                Stream.concat(counted.stream(), curves(conditions, mustNotLose, ours, theirs).stream())
                        .toList(),
                mustWin);
    }

    /** Sorts the points into one curve for each series and calling style. */
    static List<Curve> curves(Conditions conditions, List<Point> points, Entrant ours, Entrant theirs) {
        return points.stream()
                .collect(groupingBy(
                        Point::workload, TreeMap::new, Collectors.mapping(Point::bytes, toCollection(TreeSet::new))))
                .entrySet()
                .stream()
                .map(own -> new Curve(Cell.of(own.getValue(), conditions.grid().type()).stream()
                        .map(cell -> new Pairing(new Point(own.getKey(), cell.bytes()), cell, ours, theirs, List.of()))
                        .toList()))
                .toList();
    }

    @Override
    public List<Timing> next(int since) {
        return missing.wanted(judge.find(List.of(trial)).getFirst(), since);
    }

    /** Returns an experiment that times only the deciding points, until each has had this many launches. */
    public Experiment look(int launches) {
        return _ -> trial.uses().stream()
                .flatMap(use -> missing.timings(use, launches).stream())
                .toList();
    }

    public Outcome outcome() {
        Judge.Finding finding = judge.find(List.of(trial)).getFirst();
        return new Outcome(
                finding.verdict(),
                judge.mean(trial.uses().stream()
                        .flatMap(List::stream)
                        .filter(pairing -> judge.launches(pairing) > 0)
                        .toList()),
                finding.gainWins(),
                finding.worst()
                        .filter(Piece::isSlower)
                        .map(piece -> new Worst(judge.slowest(piece).point(), piece.estimate())));
    }
}
