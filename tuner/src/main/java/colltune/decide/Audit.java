package colltune.decide;

import colltune.algorithms.Catalog;
import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.decide.Curve.Piece;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Style;
import colltune.model.Texts;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Times existing rules against the default, to see whether they do harm. The rules need not win again.
 *
 * <p>A night audits the deployed rules, and withdraws a rule at the sizes where it keeps losing or breaking.
 * {@code check --live} reports such a rule as an error. A tuning run audits its new rules for few ranks in jobs of just
 * that many ranks, and tunes those rank counts again if a rule even looks slower there.
 */
public final class Audit implements Experiment {
    /**
     * How one rule did against the default.
     *
     * @param folder the subfolder of the set that holds the rule
     * @param series the series in which the rule did worst
     * @param gain the logarithm of the time with the rule over the time without it, in the rule's best use
     * @param worst the size and calling style at which the rule is slowest, or at which it broke
     * @param atWorst the estimate of the piece of a curve that holds that point
     * @param losing the ranges of the rule's sizes in which it loses or breaks
     */
    public record Finding(
            String folder,
            RuleChange rule,
            Verdict verdict,
            Series series,
            Estimate gain,
            Point worst,
            Estimate atWorst,
            List<Steps.Step<Choice>> losing) {
        public String name() {
            return series + ": " + (series.collective() == rule.collective() ? "" : rule.collective() + " ")
                    + Catalog.describe(rule.collective(), rule.choice()) + " from "
                    + Texts.size(rule.range().from());
        }

        public String loss() {
            Style style = worst.workload().style();
            return name()
                    + (verdict == Verdict.BROKEN
                            ? " hangs, crashes or is wrong"
                            : " loses to the default: it takes " + Texts.factor(1 / atWorst.speedup()) + " as long")
                    + " at " + Texts.size(worst.bytes()) + style.clause();
        }
    }

    /** A rule under audit. {@code sizes} maps a piece of the trial to the rule's sizes that the piece speaks for. */
    private record Entry(String folder, RuleChange rule, Trial trial, Function<Piece, Steps.Step<Choice>> sizes) {}

    private final Lineup lineup;
    private final EvidenceCache cache;
    private final Judge judge;
    private final MissingTimes missing;
    private final int launches;
    private final List<Entry> entries = new ArrayList<>();

    /**
     * Makes an audit that has no rules yet.
     *
     * @param purpose the label of the audit's times in the journal
     * @param launches how many launches a point usually gets. It gets more while it looks slower
     */
    public Audit(Lineup lineup, EvidenceCache cache, String purpose, int launches) {
        this.lineup = lineup;
        this.cache = cache;
        this.launches = launches;
        judge = new Judge(lineup.conditions(), cache, purpose);
        missing = new MissingTimes(judge, launches, Thresholds.MOST_LAUNCHES);
    }

    /**
     * Adds those rules of a set that the calls of the watched series can reach. A rule that several sets share is timed
     * only once.
     */
    public void add(String folder, RuleTable table, List<Series> watched, Predicate<Style> styles) {
        RuleTrials trials = new RuleTrials(lineup, UnaryOperator.identity(), styles);
        trials.of(RuleTrials.Match.against(lineup.whole(table), lineup.whole(RuleTable.EMPTY)), watched, false)
                .forEach((rule, trial) ->
                        entries.add(new Entry(folder, rule, trial, piece -> RuleTrials.sizes(rule, piece))));
    }

    /**
     * Returns a new audit that times only the pieces that have lost or broken, in fresh launches. A year of nights
     * times so many points that some lose by chance, so a loss must be confirmed.
     */
    public Audit again(String purpose) {
        Audit again = new Audit(lineup, cache, purpose, launches);
        for (Entry entry : entries) {
            for (Piece piece : find(entry).pieces()) {
                if (piece.verdict().showsHarm()) {
                    Steps.Step<Choice> sizes = entry.sizes().apply(piece);
                    again.entries.add(new Entry(
                            entry.folder(),
                            entry.rule(),
                            new Trial(List.of(), List.of(new Curve(piece.pairings())), false),
                            _ -> sizes));
                }
            }
        }
        return again;
    }

    /** Whether no rule applies to the rank counts and sizes that are watched. */
    public boolean isEmpty() {
        return entries.isEmpty();
    }

    private Judge.Finding find(Entry entry) {
        return judge.find(List.of(entry.trial())).getFirst();
    }

    @Override
    public int leastRounds() {
        return launches;
    }

    @Override
    public List<Timing> next(int since) {
        return entries.stream()
                .flatMap(entry -> missing.wanted(find(entry), since).stream())
                .toList();
    }

    /** Returns a finding for each rule that was timed. */
    public List<Finding> findings() {
        return entries.stream()
                .flatMap(entry -> {
                    Judge.Finding finding = find(entry);
                    return finding.worst().stream()
                            .map(worst -> new Finding(
                                    entry.folder(),
                                    entry.rule(),
                                    finding.verdict(),
                                    worst.curve().workload().series(),
                                    finding.gain(),
                                    judge.slowest(worst).point(),
                                    worst.estimate(),
                                    finding.pieces().stream()
                                            .filter(piece -> piece.verdict().showsHarm())
                                            .map(entry.sizes())
                                            .toList()));
                })
                .toList();
    }

    public List<Finding> losing() {
        return findings().stream()
                .filter(finding -> !finding.losing().isEmpty())
                .toList();
    }

    /** Returns the speed-ups that the audit's launches show. */
    public Gains gains() {
        return Gains.timed(lineup, List.of(judge));
    }
}
