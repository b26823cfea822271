package colltune.decide;

import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Term;
import colltune.stats.Thresholds;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Works out the speed-up of one rule table over another. The speed-ups appear in the summaries of {@code tune} and
 * {@code fit}, and in the record of a night's check of the deployed rules. {@code investigate} also uses them to decide
 * whether new rules are a fix for a spike.
 *
 * <p>A mean is taken over the logarithm of size, so each octave weighs the same. Sizes that were not timed count as no
 * gain.
 */
public final class Gains {
    /** How one table does against another at one size. */
    public record At(Series series, long bytes, Estimate estimate) {}

    /** A timed size at which two tables differ, with the terms of their log ratio at a weight of 1. */
    private record Share(Cell cell, List<Term> terms) {}

    private interface Source {
        List<Share> shares(RuleTable ours, RuleTable theirs, Series series);
    }

    private final Source source;
    private final Map<List<Object>, List<Share>> known = new HashMap<>();

    private Gains(Source source) {
        this.source = source;
    }

    /**
     * Returns the gains by the times of whole sets of rules. Each point takes its times from the first judge in the
     * list that has timed it.
     */
    static Gains timed(Lineup lineup, List<Judge> judges) {
        Map<RuleTable, Lineup.Whole> wholes = new HashMap<>();
        return new Gains((ours, theirs, series) -> lineup
                .plain(
                        series,
                        wholes.computeIfAbsent(ours, lineup::whole),
                        wholes.computeIfAbsent(theirs, lineup::whole))
                .pairings()
                .stream()
                .flatMap(pairing -> judges.stream()
                        .map(judge -> new Share(
                                pairing.cell(),
                                pairing.terms(judge.evidence(pairing.point().workload()), 1)))
                        .filter(share -> !share.terms().isEmpty())
                        .limit(1))
                .toList());
    }

    /**
     * Returns the gains by the search's times of forced algorithms, for {@code colltune fit}, which launches nothing.
     * The same times have chosen the rules, so they flatter the rules.
     */
    public static Gains fitted(FitData fit) {
        return new Gains((ours, theirs, series) ->
                fit.timesOf(series).map(times -> shares(times, ours, theirs)).orElse(List.of()));
    }

    private static List<Share> shares(SearchTimes times, RuleTable ours, RuleTable theirs) {
        Grid span = new Grid(times.sizes().first(), times.sizes().last(), times.type());
        List<Share> shares = new ArrayList<>();
        for (Steps.Step<List<Choice>> range : ours.bySize(times.call(0))
                .zip(theirs.bySize(times.call(0)), List::of)
                .steps()) {
            Choice first = range.value().getFirst();
            Choice second = range.value().getLast();
            if (first.equals(second) || span.first(range) > span.last(range)) {
                continue;
            }
            NavigableSet<Long> sizes =
                    new TreeSet<>(times.sizes().subSet(span.first(range), true, span.last(range), true));
            sizes.removeIf(size -> !times.gap(size, first, second).isKnown());
            for (Cell cell : Cell.of(sizes, span.type())) {
                // The first and last timed size also stand for the sizes up to the ends of the range.
                long size = cell.bytes();
                shares.add(new Share(
                        new Cell(
                                size,
                                size == sizes.first()
                                        ? Math.max(span.first(range), size / Thresholds.SPARSE)
                                        : cell.from(),
                                size == sizes.last()
                                        ? Math.min(span.last(range), size * Thresholds.SPARSE)
                                                + span.type().bytes()
                                        : cell.to()),
                        times.terms(size, first, second, 1)));
            }
        }
        return shares;
    }

    private List<Share> shares(RuleTable ours, RuleTable theirs, Series series) {
        return known.computeIfAbsent(List.of(ours, theirs, series), _ -> source.shares(ours, theirs, series));
    }

    /**
     * Returns the mean log ratio of our table's time over theirs, across the given span of sizes in each series. Every
     * series weighs the same.
     */
    public Estimate mean(RuleTable ours, RuleTable theirs, Map<Series, Grid> spans) {
        List<Term> terms = new ArrayList<>();
        spans.forEach((series, span) -> {
            long end = span.max() + span.type().bytes();
            for (Share share : shares(ours, theirs, series)) {
                double weight = Cell.octaves(
                                Math.max(span.min(), share.cell().from()),
                                Math.min(end, share.cell().to()))
                        / Cell.octaves(span.min(), end)
                        / spans.size();
                share.terms().stream().filter(_ -> weight > 0).forEach(term -> terms.add(term.times(weight)));
            }
        });
        return Estimate.of(terms);
    }

    /** Returns the log ratio of our table's time over theirs at each timed size at which the two tables differ. */
    public Stream<At> points(RuleTable ours, RuleTable theirs, Collection<Series> all) {
        return all.stream()
                .flatMap(series -> shares(ours, theirs, series).stream()
                        .map(share -> new At(series, share.cell().bytes(), Estimate.of(share.terms()))));
    }
}
