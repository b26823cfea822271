package colltune.decide;

import static java.util.stream.Collectors.toSet;

import colltune.decide.Curve.Piece;
import colltune.model.Conditions;
import colltune.model.Series;
import colltune.model.Style;
import colltune.model.Workload;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Gives each {@link Trial} of a rule or a setup one verdict. {@link MissingTimes} says what must still be timed for
 * that verdict. A trial wins if one of its uses wins and none of its curves is slower anywhere. A <i>use</i> is one way
 * in which calls reach a rule, such as directly or as a step of han.
 *
 * <p>The judge looks at pieces of a {@link Curve}, and not at single sizes. For example, basic_linear takes 0.78 of the
 * default's time in plain calls from 4 B to 8 KiB. With a late rank its single ratios scatter from 0.95 to 1.3. Those
 * ratios form one piece at 1.12, so the rule loses at all of these sizes, and not just at the unlucky ones.
 *
 * <p>All verdicts come from here: in a tuning run's verification and closing launches, in an {@link Audit} of existing
 * rules, and in a {@link Duel} of two setups. The judge changes no rule; its callers keep, shorten or drop the rules.
 * {@code compare} and the summary's speed-ups use only the judge's estimates. A {@link Pairing} is one comparison, at
 * one size.
 */
final class Judge {
    /**
     * What the times show about a trial.
     *
     * @param gain the mean log ratio of the trial's best use; below 0 is faster. For a trial that must win, it leaves
     *     out the pieces that are slower, unless all are
     * @param series the series of the best use's first pairing; empty if no use was timed
     * @param gainWins whether that gain is beyond doubt, even if some piece is slower
     * @param worth what the trial promises to save: each use's gain, less a share of its error, times the weight of the
     *     use's sizes, summed over the uses that gain
     * @param pieces the pieces of all of the trial's curves
     */
    record Finding(
            Trial trial,
            Verdict verdict,
            Estimate gain,
            Optional<Series> series,
            boolean gainWins,
            double worth,
            List<Piece> pieces) {
        /**
         * Returns the pieces by which a rule may be shortened. Where even the plain call has no time at a size, the
         * untimed pieces of the other calling styles at that size are left out.
         *
         * <p>Those styles are timed at fewer sizes, so their gaps would cut more from the rule than the plain call's
         * gap does. The wider cut would change what the rule for the call's next step is compared with, and the two
         * rules would go on shortening each other.
         */
        List<Piece> distinctPieces() {
            Set<Map.Entry<Series, Cell>> untimed = pieces.stream()
                    .filter(piece ->
                            !piece.isTimed() && piece.curve().workload().style() == Style.PLAIN)
                    .map(Finding::place)
                    .collect(toSet());
            return pieces.stream()
                    .filter(piece -> piece.isTimed()
                            || piece.curve().workload().style() == Style.PLAIN
                            || !untimed.contains(place(piece)))
                    .toList();
        }

        private static Map.Entry<Series, Cell> place(Piece piece) {
            return Map.entry(
                    piece.curve().workload().series(),
                    piece.pairings().getFirst().cell());
        }

        /**
         * Returns the piece that speaks most against the trial: a broken piece before a losing piece, and then the
         * slowest. Empty if nothing was timed.
         */
        Optional<Piece> worst() {
            return pieces.stream().filter(Piece::isTimed).max(Judge.BADNESS);
        }
    }

    static final Comparator<Piece> BADNESS = Comparator.comparing((Piece piece) -> piece.verdict() == Verdict.BROKEN)
            .thenComparing(piece -> piece.verdict() == Verdict.LOSES)
            .thenComparingDouble(piece -> piece.estimate().value());

    /** The mean log ratio of one use of a trial, and the total weight of the sizes that the mean covers. */
    private record Gain(Estimate estimate, double weight, Series series) {
        double worth() {
            return -estimate.bound(Thresholds.CAUTION) * weight;
        }
    }

    private final Conditions conditions;
    private final EvidenceCache cache;
    private final String experiment;

    /**
     * This map and the next cache results until the journal grows beyond {@code cachedAtRows} rows. Trimming a set asks
     * about the same trials many times.
     */
    private final Map<Workload, Evidence> evidenceOf = new HashMap<>();

    private final IdentityHashMap<List<Pairing>, Gain> gainOfUse = new IdentityHashMap<>();
    private int cachedAtRows;

    /** Makes a judge for the times that the journal keeps under the label {@code experiment}. */
    Judge(Conditions conditions, EvidenceCache cache, String experiment) {
        this.conditions = conditions;
        this.cache = cache;
        this.experiment = experiment;
    }

    Conditions conditions() {
        return conditions;
    }

    String experiment() {
        return experiment;
    }

    Evidence evidence(Workload workload) {
        forgetIfTheJournalHasGrown();
        return evidenceOf.computeIfAbsent(
                workload,
                _ -> cache.of(conditions.purpose(experiment, workload.series().shape()), workload));
    }

    private void forgetIfTheJournalHasGrown() {
        if (cachedAtRows != cache.journal().rows()) {
            cachedAtRows = cache.journal().rows();
            evidenceOf.clear();
            gainOfUse.clear();
        }
    }

    List<Piece> pieces(Curve curve) {
        return curve.pairings().isEmpty() ? List.of() : curve.pieces(evidence(curve.workload()));
    }

    /** Returns the pairing of a piece whose own time ratio is the worst. */
    Pairing slowest(Piece piece) {
        Evidence evidence = evidence(piece.curve().workload());
        return Collections.max(
                piece.pairings(),
                Comparator.comparingDouble(pairing -> pairing.estimate(evidence).value()));
    }

    /**
     * Returns a finding for each trial, in the same order. The trials are judged together: the more there are, the
     * higher the bar for a win, so that luck alone is unlikely to produce any winner.
     */
    List<Finding> find(List<Trial> trials) {
        List<List<Piece>> pieces = trials.stream()
                .map(trial -> trial.curves().stream()
                        .flatMap(curve -> pieces(curve).stream())
                        .toList())
                .toList();
        List<List<Gain>> gains = IntStream.range(0, trials.size())
                .mapToObj(i -> gains(trials.get(i), pieces.get(i)))
                .toList();
        Iterator<Verdict> verdicts = Verdict.ofFamily(
                        gains.stream().flatMap(List::stream).map(Gain::estimate).toList())
                .iterator();
        List<Finding> findings = new ArrayList<>();
        for (int i = 0; i < trials.size(); i++) {
            List<Gain> winners = new ArrayList<>();
            for (Gain gain : gains.get(i)) {
                if (verdicts.next() == Verdict.WINS) {
                    winners.add(gain);
                }
            }
            Optional<Gain> best = (winners.isEmpty() ? gains.get(i) : winners)
                    .stream()
                            .filter(gain -> gain.estimate().isKnown())
                            .min(Comparator.comparingDouble(
                                    gain -> gain.estimate().value()));
            findings.add(new Finding(
                    trials.get(i),
                    verdict(pieces.get(i), !winners.isEmpty()),
                    best.map(Gain::estimate).orElse(Estimate.UNKNOWN),
                    best.map(Gain::series),
                    !winners.isEmpty(),
                    gains.get(i).stream()
                            .mapToDouble(gain -> Math.max(0, gain.worth()))
                            .sum(),
                    pieces.get(i)));
        }
        return findings;
    }

    /** Returns the pairing of a piece whose own ratio is nearest to the ratio of the whole piece. */
    Pairing typical(Piece piece) {
        Evidence evidence = evidence(piece.curve().workload());
        return Collections.min(
                piece.pairings(),
                Comparator.comparing(
                                (Pairing pairing) -> !pairing.estimate(evidence).isKnown())
                        .thenComparingDouble(
                                pairing -> Math.abs(pairing.estimate(evidence).value()
                                        - piece.estimate().value())));
    }

    /**
     * Returns a trial's verdict. One broken or losing piece decides it. A piece that is untimed, or slower but still in
     * doubt, makes the verdict unknown, however large the gain.
     */
    private static Verdict verdict(List<Piece> pieces, boolean gainWins) {
        for (Verdict harm : List.of(Verdict.BROKEN, Verdict.LOSES)) {
            if (pieces.stream().anyMatch(piece -> piece.verdict() == harm)) {
                return harm;
            }
        }
        if (pieces.isEmpty() || pieces.stream().anyMatch(piece -> piece.isSlower() || !piece.isTimed())) {
            return Verdict.UNKNOWN;
        }
        return gainWins
                ? Verdict.WINS
                : pieces.stream().allMatch(piece -> piece.verdict().rulesOutHarm())
                        ? Verdict.HARMLESS
                        : Verdict.UNKNOWN;
    }

    /**
     * Returns the gain of each use of a trial. A new rule will be cut where it is slower, and what is left may still
     * win. So the slower pairings do not count against its other pairings.
     */
    private List<Gain> gains(Trial trial, List<Piece> pieces) {
        Set<Pairing> slower = Collections.newSetFromMap(new IdentityHashMap<>());
        pieces.stream().filter(Piece::isSlower).forEach(piece -> slower.addAll(piece.pairings()));
        forgetIfTheJournalHasGrown();
        return trial.uses().stream()
                .map(each -> gainOfUse.computeIfAbsent(each, use -> {
                    List<Pairing> timed = use.stream()
                            .filter(pairing -> launches(pairing) > 0)
                            .toList();
                    List<Pairing> rest = timed.stream()
                            .filter(pairing -> !slower.contains(pairing))
                            .toList();
                    List<Pairing> counted = rest.isEmpty() || !trial.mustWin() ? timed : rest;
                    return new Gain(
                            mean(counted),
                            counted.stream().mapToDouble(this::weight).sum(),
                            use.getFirst().point().series());
                }))
                .toList();
    }

    double weight(Pairing pairing) {
        return pairing.cell().weight(pairing.point().series(), conditions.grid().demand());
    }

    Estimate mean(List<Pairing> timed) {
        double total = timed.stream().mapToDouble(this::weight).sum();
        return Estimate.of(timed.stream()
                .flatMap(pairing ->
                        pairing.terms(evidence(pairing.point().workload()), weight(pairing) / total).stream())
                .toList());
    }

    int launches(Pairing pairing) {
        return pairing.estimate(evidence(pairing.point().workload())).launches();
    }
}
