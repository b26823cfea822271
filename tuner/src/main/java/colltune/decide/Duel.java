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

/** One setup against another, where they differ in more than rules: a transport, a component, or a forced algorithm. They take turns, a launch each. */
public final class Duel implements Experiment {
    /**
     * How the challenger did.
     *
     * @param wins whether its gain is beyond doubt, whatever happens at single points
     * @param worst where the times speak most against it, if they do anywhere
     */
    public record Outcome(Verdict verdict, Estimate gain, boolean wins, Optional<Worst> worst) {
        /** Whether it gains enough to be worth a change, and is shown to lose nowhere. */
        public boolean isWorthAChange() {
            return wins && !verdict.showsHarm() && gain.value() < -Thresholds.WORTH_A_CHANGE;
        }
    }

    /** A point that is slower or broken. */
    public record Worst(Point point, Estimate estimate) {}

    private final Judge judge;
    private final Trial trial;

    /** The gain is the mean over the {@code deciding} points. The {@code guarded} ones only must not be slower. */
    public Duel(
            Conditions conditions,
            Journal journal,
            String purpose,
            McaSet challenger,
            McaSet incumbent,
            List<Point> deciding,
            List<Point> guarded) {
        this(conditions, journal, purpose, challenger, incumbent, deciding, guarded, true);
    }

    /** For a setup that is in use already. It need not win, and is only watched for a loss at these points. */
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
            List<Point> guarded,
            boolean mustWin) {
        judge = new Judge(
                conditions, new EvidenceCache(journal), purpose, Thresholds.LEAST_LAUNCHES, Thresholds.MOST_LAUNCHES);
        Entrant ours = Entrant.launched(Candidate.LOADED, challenger);
        Entrant theirs = Entrant.launched(Candidate.DEFAULT, incumbent);
        List<Curve> counted = curves(conditions, deciding, ours, theirs);
        trial = new Trial(
                counted.isEmpty()
                        ? List.of()
                        : List.of(counted.stream()
                                .flatMap(curve -> curve.pairings().stream())
                                .toList()),
                Stream.concat(counted.stream(), curves(conditions, guarded, ours, theirs).stream())
                        .toList(),
                mustWin);
    }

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
        return judge.wanted(judge.find(List.of(trial)).getFirst(), since);
    }

    /** Times just the deciding points, so often. */
    public Experiment look(int launches) {
        return _ -> trial.uses().stream()
                .flatMap(use -> judge.timings(use, launches).stream())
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
