package colltune.decide;

import static java.util.stream.Collectors.toMap;

import colltune.algorithms.Choice;
import colltune.algorithms.Steps;
import colltune.model.Candidate;
import colltune.model.Grid;
import colltune.model.Series;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Term;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The speed-ups of rules, as means over the logarithm of size. What was not timed counts as no gain. */
public final class Gains {
    /** A timed size stands for at most this factor of sizes to each side. */
    private static final double REACH = Math.log(4);

    /** How one table does against another at one size. */
    public record At(Series series, long bytes, Estimate estimate) {}

    /** A timed size, and the logarithmic width that it stands for. */
    private record Share(Profile profile, long bytes, Choice ours, Choice theirs, double width) {
        List<Term> terms(double weight) {
            Choice first = profile.timedAs(bytes, ours);
            Choice second = profile.timedAs(bytes, theirs);
            return first.equals(second)
                    ? List.of()
                    : profile.plain().terms(bytes, Candidate.of(first), Candidate.of(second), weight);
        }
    }

    private final Map<Series, Profile> profiles;

    private final Map<Series, List<Term>> steps;

    public Gains(Collection<Profile> profiles) {
        this(profiles, Map.of());
    }

    /** With what the series under han gain through its steps; see {@link StepGains}. */
    public Gains(Collection<Profile> profiles, Map<Series, List<Term>> steps) {
        this.profiles = profiles.stream().collect(toMap(Profile::series, profile -> profile));
        this.steps = steps;
    }

    /** The top-level table against no rules at all: its own gain in each series, and that through han's steps. */
    public Estimate overall(RuleTable top, Map<Series, Grid> spans) {
        return Estimate.of(Stream.concat(terms(top, RuleTable.EMPTY, spans).stream(), stepTerms(spans.keySet()))
                .toList());
    }

    /** The part of that which comes through han's steps, if any of the series has steps with rules. */
    public Optional<Estimate> throughSteps(Set<Series> all) {
        return Optional.of(stepTerms(all).toList())
                .filter(terms -> !terms.isEmpty())
                .map(Estimate::of);
    }

    private Stream<Term> stepTerms(Set<Series> all) {
        return all.stream()
                .flatMap(series -> steps.getOrDefault(series, List.of()).stream())
                .map(term -> term.times(1.0 / all.size()));
    }

    /** One table against another over a span of sizes in each series. Every series weighs the same. */
    public Estimate mean(RuleTable ours, RuleTable theirs, Map<Series, Grid> spans) {
        return Estimate.of(terms(ours, theirs, spans));
    }

    private List<Term> terms(RuleTable ours, RuleTable theirs, Map<Series, Grid> spans) {
        List<Term> terms = new ArrayList<>();
        spans.forEach((series, span) -> shares(ours, theirs, series, span)
                .forEach(share -> terms.addAll(share.terms(share.width() / width(span) / spans.size()))));
        return terms;
    }

    /** The same at each timed size at which the two differ. */
    public Stream<At> points(RuleTable ours, RuleTable theirs, Map<Series, Grid> spans) {
        return spans.entrySet().stream()
                .flatMap(span -> shares(ours, theirs, span.getKey(), span.getValue()).stream())
                .filter(share -> !share.terms(1).isEmpty())
                .map(share -> new At(share.profile().series(), share.bytes(), Estimate.of(share.terms(1))));
    }

    private List<Share> shares(RuleTable ours, RuleTable theirs, Series series, Grid span) {
        Profile profile = profiles.get(series);
        if (profile == null) {
            return List.of();
        }
        List<Share> shares = new ArrayList<>();
        for (Steps.Step<List<Choice>> range : ours.bySize(profile.call(0))
                .zip(theirs.bySize(profile.call(0)), List::of)
                .steps()) {
            Choice first = range.value().getFirst();
            Choice second = range.value().getLast();
            if (first.equals(second) || span.first(range) > span.last(range)) {
                continue;
            }
            Grid piece = new Grid(span.first(range), span.last(range), span.type());
            double start = position(piece.min());
            double end = start + width(piece);
            // The default's times stand for a choice only where it is the same code, so such a size is a known tie.
            NavigableSet<Long> sizes = new TreeSet<>(profile.sizes().subSet(piece.min(), true, piece.max(), true));
            sizes.removeIf(size -> profile.measured(size, first).isEmpty()
                    || profile.measured(size, second).isEmpty());
            Stream.concat(
                            profile.switches().stream().flatMap(at -> Stream.of(at - 1, at)),
                            Stream.of(piece.min(), piece.max()))
                    .filter(size -> piece.min() <= size
                            && size <= piece.max()
                            && profile.isDefaultAt(size, first)
                            && profile.isDefaultAt(size, second))
                    .forEach(sizes::add);
            for (long size : sizes) {
                double at = position(size);
                Long lower = sizes.lower(size);
                Long higher = sizes.higher(size);
                double from = lower == null ? start : (position(lower) + at) / 2;
                double to = higher == null ? end : (position(higher) + at) / 2;
                shares.add(new Share(
                        profile,
                        size,
                        first,
                        second,
                        size == 0 ? to - from : Math.min(REACH, at - from) + Math.min(REACH, to - at)));
            }
        }
        return shares;
    }

    private static double position(long size) {
        return Math.log((double) Math.max(1, size));
    }

    private static double width(Grid span) {
        return position(span.max() + span.type().bytes() + (span.max() == 0 ? 1 : 0)) - position(span.min());
    }
}
