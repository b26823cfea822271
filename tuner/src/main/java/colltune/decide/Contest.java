package colltune.decide;

import colltune.algorithms.Call;
import colltune.algorithms.Choice;
import colltune.algorithms.Collective;
import colltune.algorithms.Steps;
import colltune.model.Candidate;
import colltune.model.Conditions;
import colltune.model.Journal;
import colltune.model.Phase;
import colltune.model.Point;
import colltune.model.Series;
import colltune.model.Shape;
import colltune.model.Style;
import colltune.model.Workload;
import colltune.rules.McaSet;
import colltune.rules.RuleTable;
import colltune.stats.Estimate;
import colltune.stats.Thresholds;
import colltune.stats.Verdict;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Sets new rules against released ones in one phase, at the sizes where they differ. The choices of both are forced, so all sets share launches. */
public final class Contest implements Experiment {
    /** Sizes in an octave. */
    private static final int DENSITY = 2;

    /** New rules and others, for the jobs of these shapes. */
    public record Match(RuleTable ours, RuleTable theirs, List<Shape> shapes) {}

    /** What a score means for a release. */
    public enum Outcome {
        BETTER,
        WORSE,
        /** It looks better, but the launches did not settle that. */
        OPEN,
        ALIKE
    }

    /** How the new rules do in one series, over the sizes at which they differ. */
    public record Score(Series series, Estimate gain, Outcome outcome) {}

    private record Spot(Point point, Candidate ours, Candidate theirs, double octaves) {}

    /** Where they differ in a series, and what the new rules must save there. */
    private record Dispute(Match match, Series series, List<Spot> spots, double price) {
        double octaves() {
            return spots.stream().mapToDouble(Spot::octaves).sum();
        }
    }

    private final String purpose;
    private final Conditions conditions;
    private final McaSet inner;
    private final EvidenceCache cache;
    private final List<Dispute> disputes = new ArrayList<>();

    /** {@code inner} loads the rules that the choices of this phase obey. */
    public Contest(Conditions conditions, Phase phase, McaSet inner, Collection<Match> matches) {
        this.conditions = conditions;
        this.inner = inner;
        purpose = "contest-" + phase;
        cache = new EvidenceCache(purpose);
        for (Match match : matches) {
            for (Collective collective : phase.collectives()) {
                conditions.series(collective, phase.underHan()).stream()
                        .filter(series -> match.shapes().contains(series.shape()))
                        .forEach(series -> dispute(match, series));
            }
        }
    }

    private void dispute(Match match, Series series) {
        Call call = conditions.call(series, 0);
        List<Spot> spots = new ArrayList<>();
        for (Steps.Step<List<Choice>> range : match.ours()
                .bySize(call)
                .zip(match.theirs().bySize(call), List::of)
                .steps()) {
            List<Long> sizes = conditions.grid().of(series.collective()).lattice(series.collective(), range, DENSITY);
            for (long size : sizes) {
                List<Candidate> both = range.value().stream()
                        .map(choice ->
                                conditions.isDefault(series, size, choice) ? Candidate.DEFAULT : Candidate.of(choice))
                        .toList();
                if (!both.getFirst().equals(both.getLast())) {
                    double octaves = size == 0
                            ? 1
                            : Math.log((double) (sizes.getLast()
                                                    + conditions.grid().type().bytes())
                                            / sizes.getFirst())
                                    / Math.log(2);
                    spots.add(new Spot(
                            Point.of(series, Style.PLAIN, size),
                            both.getFirst(),
                            both.getLast(),
                            conditions.grid().demand().weight(series, range.from(), range.to(), octaves)
                                    / sizes.size()));
                }
            }
        }
        if (!spots.isEmpty()) {
            // A series' first rules have paid their price in the fit.
            disputes.add(new Dispute(
                    match,
                    series,
                    spots,
                    match.theirs().block(call).equals(RuleTable.FENCE) ? 0 : Thresholds.RELEASE_PRICE));
        }
    }

    private Estimate gain(Journal journal, Dispute dispute) {
        return Estimate.of(cache.of(journal, Workload.plain(dispute.series())).stream()
                .flatMap(known -> dispute.spots().stream()
                        .flatMap(spot -> known
                                .terms(
                                        spot.point().bytes(),
                                        spot.ours(),
                                        spot.theirs(),
                                        spot.octaves() / dispute.octaves())
                                .stream()))
                .toList());
    }

    private List<Score> scores(Journal journal) {
        List<Estimate> gains =
                disputes.stream().map(dispute -> gain(journal, dispute)).toList();
        List<Verdict> verdicts = Verdict.ofFamily(gains);
        return IntStream.range(0, disputes.size())
                .mapToObj(i -> {
                    Dispute dispute = disputes.get(i);
                    Estimate gain = gains.get(i);
                    boolean timed = !gain.equals(Estimate.SAME) && gain.launches() >= Thresholds.LEAST_LAUNCHES;
                    boolean worth = Verdict.promises(gain) && -gain.value() * dispute.octaves() > dispute.price();
                    return new Score(
                            dispute.series(),
                            gain,
                            verdicts.get(i) == Verdict.LOSES && gain.value() * dispute.octaves() > dispute.price()
                                    ? Outcome.WORSE
                                    : worth && verdicts.get(i) == Verdict.WINS
                                            ? Outcome.BETTER
                                            : worth || !timed ? Outcome.OPEN : Outcome.ALIKE);
                })
                .toList();
    }

    @Override
    public List<Request> next(Journal journal) {
        List<Score> scores = scores(journal);
        return Request.of(
                purpose,
                inner,
                conditions,
                IntStream.range(0, disputes.size())
                        .filter(i -> scores.get(i).outcome() == Outcome.OPEN
                                && cache.hasLaunchesLeft(
                                        journal, disputes.get(i).series(), Thresholds.MOST_LAUNCHES))
                        .mapToObj(disputes::get)
                        .flatMap(dispute -> dispute.spots().stream())
                        .map(spot -> new Request.Timing(
                                spot.point(),
                                Stream.of(Candidate.DEFAULT, spot.ours(), spot.theirs())
                                        .distinct()
                                        .toList()))
                        .toList());
    }

    /** For the series in which the two sides of a match differ. */
    public List<Score> scores(Journal journal, Match match) {
        List<Score> all = scores(journal);
        return IntStream.range(0, all.size())
                .filter(i -> disputes.get(i).match().equals(match))
                .mapToObj(all::get)
                .toList();
    }
}
