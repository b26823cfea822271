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

/** Times rules that already exist against the default. They need not win again, and go only where they are shown to lose. */
public final class Audit implements Experiment {
    /**
     * How one rule did.
     *
     * @param worst its slowest point, or one at which it broke
     * @param losing the sizes of the rule at which it loses or breaks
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
                    + " at " + Texts.size(worst.bytes()) + (style == Style.PLAIN ? "" : " in style " + style);
        }
    }

    /** {@code sizes} gives those of the rule for which a piece of its trial speaks. */
    private record Entry(String folder, RuleChange rule, Trial trial, Function<Piece, Steps.Step<Choice>> sizes) {}

    private final Lineup lineup;
    private final EvidenceCache cache;
    private final Judge judge;
    private final int launches;
    private final List<Entry> entries = new ArrayList<>();

    /** Each point gets so many launches, and more while it looks slower. */
    public Audit(Lineup lineup, EvidenceCache cache, String purpose, int launches) {
        this.lineup = lineup;
        this.cache = cache;
        this.launches = launches;
        judge = new Judge(lineup.conditions(), cache, purpose, launches, Thresholds.MOST_LAUNCHES);
    }

    /** Adds the rules of a set, as far as these series reach them. Sets share the times of the rules that they share. */
    public void add(String folder, RuleTable table, List<Series> watched, Predicate<Style> styles) {
        RuleTrials trials = new RuleTrials(lineup, UnaryOperator.identity(), styles);
        trials.of(RuleTrials.Match.against(lineup.whole(table), lineup.whole(RuleTable.EMPTY)), watched, false)
                .forEach((rule, trial) ->
                        entries.add(new Entry(folder, rule, trial, piece -> RuleTrials.sizes(rule, piece))));
    }

    /** A fresh look at just the pieces that have lost. Among many points on a year of nights, some lose by chance. */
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
                .flatMap(entry -> judge.wanted(find(entry), since).stream())
                .toList();
    }

    /** For each rule that was timed. */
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

    /** The speed-ups that these launches show. */
    public Gains gains() {
        return Gains.timed(lineup, List.of(judge));
    }
}
